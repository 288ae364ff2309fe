"""Agents' writes share commits, and give way to people's."""

import asyncio
import threading
from itertools import groupby

import pytest

from hilbot.hub import commit
from hilbot.store import audit_write
from hilbot.store.database import Database


@pytest.fixture
async def database(database_url):
    opened = Database(database_url)
    await opened.start()
    yield opened
    await opened.close()


def note(kind):
    def work(tx):
        event = commit.append(tx, 0, type="HIL_NOTE", kind=kind, asker="a", run_id="r", channel="C1", data={})
        if kind == "fails":
            raise KeyError(kind)
        return event.seq

    return work


async def test_one_that_fails_is_undone_alone_and_a_click_goes_first(database, monkeypatch):
    announced, commits, busy = [], [], threading.Event()
    database.on_commit.append(lambda tx: announced.extend(event.kind for event in tx.events))
    dialect, real = database.store.dialect, database.store.dialect.commit
    monkeypatch.setattr(dialect, "commit", lambda *args, **options: commits.append(real(*args, **options)))

    waiting = asyncio.gather(
        database.read(lambda tx: busy.wait()),
        *(database.write_in_group(note(kind)) for kind in ("first", "fails", "third")),
        database.write(note("click")),
        return_exceptions=True,
    )
    await asyncio.sleep(0)  # All five are queued.
    busy.set()
    _, first, failed, third, click = await waiting

    assert (click, first, third) == (1, 2, 3) and isinstance(failed, KeyError)
    assert announced == ["click", "first", "third"]
    assert (len(commits), (await database.read(audit_write.head))[0]) == (2, 3)


async def test_calls_wait_for_a_click_that_has_yet_to_write(database, monkeypatch):
    monkeypatch.setattr("hilbot.store.database._RIGHT_OF_WAY_SECONDS", 60)

    with database.right_of_way():
        call = asyncio.create_task(database.write_in_group(note("call")))
        await database.read(lambda tx: None)
        click = await database.write(note("click"))

    assert (click, await call) == (1, 2)


async def test_calls_do_not_wait_for_a_click_that_waits_for_slack(database):
    with database.right_of_way():
        assert await asyncio.wait_for(database.write_in_group(note("call")), 30) == 1


@pytest.mark.parametrize("other_work", ["read", "write"])
async def test_agents_get_their_share_of_a_worker_that_is_never_idle(database, other_work):
    order, busy, other = [], threading.Event(), getattr(database, other_work)

    waiting = asyncio.gather(
        database.read(lambda tx: busy.wait()),
        *(database.write_in_group(lambda tx: order.append("agent")) for _ in range(64)),
        *(other(lambda tx: order.append("other")) for _ in range(100)),
    )
    await asyncio.sleep(0)  # All are queued.
    busy.set()
    await waiting

    turns = [(whose, len(list(turn))) for whose, turn in groupby(order)]
    assert turns[0][0] == "other"
    assert turns[1:-1] == [("agent", 16), ("other", 16)] * 3 + [("agent", 16)]


async def test_people_and_the_sender_pass_the_queue_and_take_turns_with_it(database):
    order, began, busy = [], threading.Event(), threading.Event()
    blocking = asyncio.ensure_future(database.read(lambda tx: (began.set(), busy.wait())))
    await asyncio.to_thread(began.wait)

    waiting = asyncio.gather(
        *(database.write(lambda tx, name=name: order.append(name)) for name in "abc"),
        *(database.write(lambda tx, name=name: order.append(name), lane="people") for name in "12345"),
        *(database.write(lambda tx, name=name: order.append(name), lane="sender") for name in "VWXYZ"),
        database.close(),
    )
    await asyncio.sleep(0)  # All are queued.
    busy.set()
    await asyncio.gather(blocking, waiting)

    assert "".join(order) == "1V2a3W4b5XcYZ"
