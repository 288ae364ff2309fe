"""Agents' writes share commits, and give way to people's."""

import asyncio
import threading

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
