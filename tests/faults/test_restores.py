"""A restored backup is noticed, by the hash kept outside the database or by Slack, and nothing else is."""

import asyncio
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import inspect, make_url

from hilbot import ApprovalDenied, Policy, RunStopped, SetupError, SlackHandler, connect, require_approval
from hilbot.core.admin_events import Actor
from hilbot.hub import restores
from hilbot.hub.erasure import pruning
from hilbot.store import grants, leases, migrations, schema, threads
from hilbot.this_machine import state_folder
from tests.harness import (
    Clock,
    ServerInThread,
    audit,
    free_port,
    hilbot,
    make_token,
    opened_store,
    outbox_size,
)
from tests.postgres import find_programs
from tests.store.test_released import DUMPS, on_each, restored  # noqa: F401
from tests.store.test_store import append, on_own_connections


class Backups:
    """With the tools that the manual names."""

    def __init__(self, url, folder):
        self.url, self._file = url, folder / "backup"
        self._sqlite = url.startswith("sqlite") and make_url(url).database

    def take(self):
        if self._sqlite:
            return _copy(self._sqlite, self._file)
        subprocess.run([_program("pg_dump"), "-Fc", "-f", self._file, self.url], check=True)

    def restore(self, url=None):
        url = url or self.url
        if self._sqlite:
            return _copy(self._file, make_url(url).database)
        options = ["--clean", "--if-exists", "--single-transaction"]
        subprocess.run([_program("pg_restore"), *options, "-d", url, self._file], check=True)

    def hashes(self):
        return list((Path(self._sqlite).parent if self._sqlite else state_folder()).glob(".last-hash-*"))

    def restore_on_a_new_machine(self):
        self.restore()
        for file in self.hashes():
            file.unlink()


def _program(name):
    return (find_programs() / "initdb").resolve().with_name(name)


def _copy(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


@pytest.fixture
def backups(slack, database_url, monkeypatch, tmp_path):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    return Backups(database_url, tmp_path)


@pytest.fixture
def other_url(request, database_url, tmp_path):
    if database_url.startswith("sqlite"):
        return f"sqlite:///{tmp_path / 'other.db'}"
    return request.getfixturevalue("postgres").new_database()


either_sign = pytest.mark.parametrize("restore", [Backups.restore, Backups.restore_on_a_new_machine])


def handler(connection, **options):
    return SlackHandler("#approvals", run_id="job", connection=connection, **options)


def times_stopped(url=None):
    return sum(event.kind == "stopped" and not event.run_id for event in audit("HIL_NOTE", url))


def record(url, count=1):
    with opened_store(url) as store:
        store.migrate()
        restores.watch(store)
        for _ in range(count):
            store.write(append)


async def approve(slack, human, action):
    asking = asyncio.create_task(human.approve(action, key=action))
    await slack.alice.click(card := await slack.card(action), "Approve")
    assert await asking
    return card


async def take_when_quiet(slack, backups):
    """Or the backup may hold a sender's claim on the thread, which takes 15 seconds to run out."""
    await slack.until(lambda: not outbox_size())
    backups.take()


async def read_back(connection):
    with opened_store() as store:
        store.write(threads.mark_gaps)
    return await handler(connection).check()


@either_sign
async def test_an_approval_does_not_pay_twice(slack, backups, restore):
    paid = []

    def guarded(human):
        @require_approval(human, action="pay", key="pay")
        async def run():
            paid.append(1)

        return run

    async def pay(connection):
        await guarded(handler(connection))()

    async with connect() as connection:
        await approve(slack, handler(connection), "pay")
        await take_when_quiet(slack, backups)
        await pay(connection)
    restore(backups)

    async with connect() as connection:
        with pytest.raises(ApprovalDenied, match="restored backup"):
            await pay(connection)
        assert (await hilbot("resume", "--all"))[0] == 0
        assert await read_back(connection) == []
        again = asyncio.create_task(pay(connection))
        await slack.alice.click(await slack.card("may have run already"), "Reject")
        with pytest.raises(ApprovalDenied):
            await again

    assert (paid, times_stopped()) == ([1], 1)
    assert (await hilbot("audit", "verify"))[0] == 0


@either_sign
async def test_a_key_that_was_first_asked_in_the_lost_time_is_asked_again_with_a_warning(
    slack, backups, restore
):
    async with connect() as connection:
        await approve(slack, handler(connection), "earlier")
        await take_when_quiet(slack, backups)
        await approve(slack, handler(connection), "pay")
    restore(backups)

    clock = Clock()
    async with connect(clock=clock) as connection:
        assert (await handler(connection).approve("pay", key="pay")).source == "stop"
        assert (await hilbot("resume", "--all"))[0] == 0
        again = asyncio.create_task(handler(connection).approve("pay", key="pay"))
        await slack.alice.click(await slack.card("may have run already"), "Reject")
        assert not await again
        clock.skipped = 4 * 86_400
        assert "may have run" not in (await approve(slack, handler(connection), "later")).text
        assert audit("HIL_REQUEST")[-1].data["warning"] is None


async def test_what_a_rule_allowed_in_the_lost_time_is_not_allowed_again(
    slack, backups, tmp_path, monkeypatch
):
    budget = '[[budget]]\nname = "refunds"\naction = "refund"\nlimit = 1\nwindow = "1h"'
    (rules := tmp_path / "hilbot.toml").write_text(f'[[allow]]\naction = "*"\n{budget}')
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    record(backups.url)
    backups.take()
    async with connect() as connection:
        assert await handler(connection).approve("pay", key="pay")
        assert await handler(connection).approve("refund")
    backups.restore()

    clock, reads = Clock(), {"findings": [{"effect": "read"}], "folder": "/app"}
    async with connect(clock=clock) as connection:
        human = handler(connection)
        assert (await human.approve("pay")).source == "stop"
        assert (await hilbot("resume", "--all"))[0] == 0
        for action, key, words in (("pay", "pay", "may have run"), ("refund", None, "is not known")):
            again = asyncio.create_task(human.approve(action, key=key))
            await slack.alice.click(await slack.card(words), "Reject")
            assert not await again
        again = asyncio.create_task(human.approve("pay", {"to": "Zoe"}, key="other", effects=reads))
        await slack.alice.click(await slack.card("Zoe"), "Reject")
        assert not await again
        assert (await human.approve("Read", key="toolu_1", effects=reads)).source == "rule"
        clock.skipped = 3700
        assert (await human.approve("refund")).source == "rule"


@either_sign
async def test_a_yes_to_a_later_question_does_not_approve_a_rejected_call(slack, backups, restore):
    async with connect() as connection:
        dropping = asyncio.create_task(handler(connection).approve("drop_table", key="drop"))
        card = await slack.card("drop_table")
        await take_when_quiet(slack, backups)
        await slack.alice.click(card, "Reject")
        assert not await dropping
        asking = asyncio.create_task(handler(connection).ask("Send a report?"))
        await slack.alice.reply(await slack.card("Send a report?"), "yes")
        assert (await asking).value == "yes"
    restore(backups)

    async with connect() as connection:
        decision = await handler(connection).approve("drop_table", key="drop")

    assert (decision.outcome, decision.source) == ("rejected", "stop")
    assert "approve" not in [event.kind for event in audit()]


async def test_a_lost_card_is_a_sign_though_no_audit_line_followed_it(slack, backups):
    async with connect() as connection:
        human = handler(connection)
        waiting = [asyncio.create_task(human.approve("drop_table", key="drop"))]
        await slack.card("drop_table")
        await take_when_quiet(slack, backups)
        waiting.append(asyncio.create_task(human.ask("Send a report?", key="report")))
        question = await slack.card("Send a report?")
    await asyncio.gather(*waiting, return_exceptions=True)
    await slack.alice.reply(question, "yes")
    backups.restore_on_a_new_machine()

    async with connect() as connection:
        assert (await handler(connection).approve("drop_table", key="drop")).source == "stop"
        assert (await hilbot("resume", "--all"))[0] == 0
        again = asyncio.create_task(handler(connection).approve("drop_table", key="drop"))
        card = await slack.card("may have run already")
        assert card.text.startswith("#3 ")  # The lost #2 still shows.
        await slack.alice.click(card, "Reject")
        assert not await again


@either_sign
async def test_a_lost_reply_does_not_steer_and_a_new_one_does(slack, backups, restore):
    async with connect() as connection:
        card = await approve(slack, handler(connection), "pay")
        assert (await hilbot("stop", "job"))[0] == 0
        await take_when_quiet(slack, backups)
        await slack.alice.reply(card, "resume run")
        await slack.alice.reply(card, "tell: pay again")
        await slack.message("Left a note", thread=card)
    restore(backups)

    async with connect() as connection:
        with pytest.raises(RunStopped):
            await read_back(connection)
        assert "restored from a backup" in await slack.alice.private_notice()
        assert "Still stopped: run job" in (await hilbot("resume", "--all"))[2]
        await slack.alice.reply(card, "resume run")
        assert await read_back(connection) == []


async def test_a_revoked_grant_and_token_allow_nothing(slack, backups):
    port, token = free_port(), make_token()
    with ServerInThread(port) as server:
        async with connect(url=server.url, token=token) as connection:
            asking = asyncio.create_task(handler(connection, policy=Policy(grant_for=3600)).approve("pay"))
            card = await slack.card("pay")
            await slack.alice.click(card, "Allow for a while")
            await (await slack.alice.modal()).submit()
            assert await asking
    with opened_store() as store:
        assert len(store.read(grants.unended)) == 1
    backups.take()
    assert (await hilbot("token", "revoke", "agent"))[0] == 0  # Slack has no line for this.
    backups.restore()

    with ServerInThread(port) as server:
        async with connect(url=server.url, token=token) as connection:
            assert (await SlackHandler(connection=connection).approve("pay")).source == "stop"
    with opened_store() as store:
        assert store.read(grants.unended) == []


async def test_an_agent_that_waits_through_the_restore_hears_of_the_stop(slack, backups):
    port, token = free_port(), make_token()
    async with connect(url=f"http://127.0.0.1:{port}", token=token) as connection:
        with ServerInThread(port):
            waiting = asyncio.create_task(handler(connection).approve("wait", key="wait"))
            await slack.card("wait")
            await take_when_quiet(slack, backups)
            for action in ("first", "second", "third"):
                await approve(slack, handler(connection), action)
        backups.restore()
        assert "Then run `hilbot resume --all`" in (await hilbot("stop", "--list"))[2]
        with ServerInThread(port):
            assert (await asyncio.wait_for(waiting, 10)).source == "stop"


def test_a_restore_under_a_running_process_is_noticed_even_if_its_next_write_fails(backups):
    record(backups.url)
    backups.take()
    with opened_store() as store:
        restores.watch(store)
        store.write_each(lambda: [append, append])
        backups.restore()
        with pytest.raises(ZeroDivisionError):
            store.write(lambda _: 1 / 0)
    assert times_stopped() == 1


async def test_a_resume_does_not_lift_a_stop_that_nobody_has_seen(backups):
    record(backups.url)
    backups.take()
    record(backups.url)
    backups.restore()

    assert (await hilbot("audit", "verify"))[0] == 0 and times_stopped() == 0  # Reading changes nothing.
    code, _, err = await hilbot("resume", "--all")

    assert code != 0 and "Revoke again each token" in err
    assert "Revoke again" in "".join((await hilbot("doctor"))[1:])
    assert (await hilbot("resume", "--all"))[0] == 0


def test_each_restore_is_noticed_once_however_many_replicas_saw_the_lost_time(backups):
    record(backups.url)
    backups.take()
    record(backups.url, 5)
    [file] = backups.hashes()
    another_replicas = file.read_bytes()
    backups.restore()
    record(backups.url)
    file.write_bytes(another_replicas)
    record(backups.url)
    assert times_stopped() == 1

    backups.take()
    record(backups.url)
    backups.restore()
    record(backups.url)
    assert times_stopped() == 2


def test_a_backup_at_a_new_address_is_stopped_and_the_original_is_not(backups, other_url):
    record(backups.url)
    backups.take()
    record(backups.url)
    backups.restore(other_url)
    for url in (other_url, backups.url):
        record(url, 3)
    assert (times_stopped(other_url), times_stopped()) == (1, 0)


def test_a_new_database_at_the_same_address_is_no_restore_and_hides_none(backups, other_url):
    record(backups.url)
    backups.take()
    record(backups.url, 5)
    with opened_store() as store:
        store.write(lambda tx: migrations.metadata.drop_all(tx.connection))
        store.write(lambda tx: tx.connection.exec_driver_sql("DROP TABLE hilbot_version"))
    record(backups.url, 3)
    assert times_stopped() == 0

    backups.restore()
    record(backups.url)
    assert times_stopped() == 1


def test_replicas_that_run_ahead_of_each_other_are_not_behind(backups):
    def work(store):
        restores.watch(store)
        for _ in range(25):
            store.write(append)

    record(backups.url)
    on_own_connections(backups.url, work, 4)
    assert len(audit(None)) == 101


@pytest.mark.parametrize("damage", [lambda _: b"", lambda b: bytes(len(b)), lambda b: b"9" + b[1:]])
def test_a_damaged_hash_is_replaced(backups, damage):
    record(backups.url, 2)
    [file] = backups.hashes()
    file.write_bytes(damage(file.read_bytes()))
    backups.take()
    record(backups.url)
    assert times_stopped() == 0

    backups.restore()
    record(backups.url)
    assert times_stopped() == 1


def test_a_home_that_cannot_be_written_stops_nothing(backups, monkeypatch, caplog):
    monkeypatch.setenv("XDG_STATE_HOME", f"{os.devnull}/state")
    record(backups.url, 4)
    assert times_stopped() == 0
    assert caplog.text.count("Cannot write") == (0 if backups.url.startswith("sqlite") else 1)


async def test_another_databases_lines_and_imitations_in_the_thread_are_no_sign(slack, backups, other_url):
    async with connect() as connection:
        card = await approve(slack, handler(connection), "ours")
    async with connect(database_url=other_url) as connection:
        for action in ("theirs", "also theirs"):
            await approve(slack, handler(connection, thread_ts=card.ts), action)
    line = await slack.message("HIL_DECISION", thread=card)
    chain = line.metadata["event_payload"]["tag"].partition("-")[0]
    imitation = f"Audit record 99 · {'f' * 12} audit:99:{'f' * 64} post:{chain}-99-{'f' * 12}-1-f"
    await slack.bob.reply(card, imitation)

    async with connect() as connection:
        await handler(connection).say(imitation)
        await slack.message("Audit record 99", thread=card)
        assert await read_back(connection) == []
    assert (times_stopped(), times_stopped(other_url)) == (0, 0)


async def test_erased_and_pruned_records_are_no_sign(slack, backups):
    def track(items, *_, **__):
        return items

    async with connect() as connection:
        await approve(slack, handler(connection), "ian@corp.com")
        await approve(slack, handler(connection), "other")
    assert (await hilbot("audit", "erase", "--containing", "ian@corp.com", "--reason", "asked", "--yes"))[
        0
    ] == 0
    with opened_store() as store:
        eraser = pruning(store, 1, Actor(), lambda: time.time() + 9e6, track)
        eraser.erase(track)
        assert eraser.done["records"]
        store.write(lambda tx: tx.run(schema.posts.delete()))
        store.write(lambda tx: tx.run(schema.threads.update().values(cursor=None)))

    async with connect() as connection:
        assert await read_back(connection) == []
    assert times_stopped() == 0


@on_each(DUMPS)
def test_a_database_is_not_migrated_under_an_older_bot(restored, monkeypatch):  # noqa: F811
    monkeypatch.setattr(migrations, "is_current", lambda _: False)  # As when a release adds a migration.
    lease = partial(leases.renew, lease="bot:old")
    with opened_store() as store:
        tables = partial(store.read, lambda tx: inspect(tx.connection).get_table_names())
        before = tables()
        store.write(partial(lease, until=time.time() + 60))
        with pytest.raises(SetupError, match=r"older hilbot is running.* \d+ seconds"):
            store.migrate()
        assert tables() == before

        store.write(partial(lease, until=time.time()))  # As it does when it stops.
        store.write(partial(leases.renew, lease="agent:a:waiting", until=time.time() + 60))
        store.migrate()
        assert set(migrations.metadata.tables) < set(tables())
