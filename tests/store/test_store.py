"""One suite, on SQLite and on PostgreSQL."""

import asyncio
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from hilbot import SetupError, SlackHandler, connect
from hilbot.core.admin_events import Actor
from hilbot.core.protocol import Run
from hilbot.core.stops import Stop
from hilbot.hub import commit
from hilbot.hub.delivery.jobs import LEASE_SECONDS, Job, next_job
from hilbot.slack.outbound.payloads import part_size
from hilbot.store import audit_write, migrations, outbox, rate_limits, runs, schema, stops
from hilbot.store.database import Database
from hilbot.store.dialects import Postgres, Sqlite
from hilbot.store.outbox import Item
from tests.harness import ServerInThread, audit, opened_store


@pytest.fixture
def store(database_url):
    with opened_store(database_url) as opened:
        opened.migrate()
        yield opened


claim = partial(next_job, paced=False, part_size=part_size)


def append(tx):
    return commit.append(
        tx, 0, type="HIL_NOTE", kind="reminded", asker="a", run_id="r", channel="C1", data={}
    )


def owe(tx, run_id):
    thread, _ = runs.thread_of(tx, "agent", Run(id=run_id), "C1")
    outbox.add(tx, thread.id, "C1", Item("remark", payload={"text": run_id}))


def on_own_connections(url, work, count):
    together = threading.Barrier(count)

    def run(_):
        with opened_store(url) as store:
            together.wait()
            return work(store)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_the_migrations_make_the_schema_that_the_code_expects(database_url):
    def differences(tx):
        migrations.run_migrations(tx.connection)
        assert migrations.is_current(tx.connection)
        context = MigrationContext.configure(tx.connection, opts={"version_table": "hilbot_version"})
        return compare_metadata(context, schema.metadata)

    with opened_store(database_url) as store:
        assert store.write(differences) == []


@pytest.mark.parametrize("make", [migrations.upgrade, migrations.run_migrations])
def test_partial_indexes_have_their_conditions(database_url, make):
    with opened_store(database_url) as store:
        store.write(lambda tx: make(tx.connection))
        tables = store.read(lambda tx: inspect(tx.connection).get_multi_indexes())

    assert {
        index["name"]: str(where).strip("()").replace("::text", "")
        for index in itertools.chain(*tables.values())
        for name, where in index.get("dialect_options", {}).items()
        if "where" in name
    } == {
        index.name: index.info["where"]
        for table in schema.metadata.tables.values()
        for index in table.indexes
        if index.info
    }


def test_processes_that_start_together_all_migrate(database_url):
    def start(store):
        store.migrate()
        return store.write(append).seq

    assert sorted(on_own_connections(database_url, start, 6)) == [1, 2, 3, 4, 5, 6]


def test_a_database_from_a_newer_release_is_refused_untouched(store, database_url):
    store.write(lambda tx: tx.run(text("UPDATE hilbot_version SET version_num = '9999'")))
    store.write(lambda tx: tx.run(text("DROP TABLE hilbot_paces")))

    with opened_store(database_url) as newer, pytest.raises(SetupError, match="newer hilbot"):
        newer.migrate()

    assert not store.read(lambda tx: inspect(tx.connection).has_table("hilbot_paces"))


def test_a_transaction_that_fails_leaves_nothing(store):
    def fail(tx):
        append(tx)
        owe(tx, "run")
        raise KeyError

    with pytest.raises(KeyError):
        store.write(fail)

    assert store.read(audit_write.head)[0] == 0 and store.read(outbox.is_empty)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_postgresql_keeps_its_prepared_statements_after_a_rollback(store):
    def prepared(tx):
        return set(tx.run(text("SELECT name FROM pg_prepared_statements")).scalars())

    def fail(tx):
        append(tx)
        raise KeyError

    for _ in range(10):
        store.write(append)
    before = store.read(prepared)

    store.write_each(lambda: [fail])
    with pytest.raises(KeyError):
        store.write(fail)

    assert before and before <= store.read(prepared)
    assert store.read(audit_write.head)[0] == 10


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_postgresql_wakes_no_replica_for_a_transaction_that_wrote_nothing(store, database_url):
    with opened_store(database_url) as other, opened_store(database_url) as third:
        listener = other.read(lambda tx: tx.driver)
        listener.execute("LISTEN hilbot")

        store.write(audit_write.head)
        third.write(append)

        writer = third.read(lambda tx: tx.driver.info.backend_pid)
        assert [notice.pid for notice in listener.notifies(stop_after=1)] == [writer]


def test_writers_keep_one_chain(store, database_url):
    on_own_connections(database_url, lambda own: [own.write(append) for _ in range(20)], 4)

    rows = store.read(lambda tx: tx.run(schema.audit.select().order_by("seq")).all())
    assert [row.seq for row in rows] == list(range(1, 81))
    assert [row.previous for row in rows[1:]] == [row.hash for row in rows[:-1]]


def test_each_job_goes_to_one_sender_until_its_claim_expires(store, database_url, monkeypatch):
    for number in range(20):
        store.write(partial(owe, run_id=f"run-{number}"))

    def claim_all(own):
        jobs = []
        while isinstance(job := own.write(claim, exclusive=False), Job):
            jobs.append(job)
        return jobs

    claimed = [job for jobs in on_own_connections(database_url, claim_all, 4) for job in jobs]
    assert len(claimed) == len({job.thread.id for job in claimed}) == 20

    later = time.time() + LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    again = claim_all(store)
    assert {job.tag for job in again} == {job.tag for job in claimed}
    assert all(job.first.tried_at for job in again)


def test_a_rate_limit_gives_its_burst_and_then_one_an_interval(store):
    spent = [
        store.write(partial(rate_limits.spend, limit="b", now=now, interval=1, burst=3))
        for now in [100] * 4 + [101] * 2
    ]

    assert spent == [True, True, True, False, True, False]


async def test_a_commit_wakes_another_connection(store, database_url):
    database, hinted = Database(database_url), asyncio.Event()
    database.on_hint.append(hinted.set)
    await database.start()
    await hinted.wait()  # One comes at the start, for whatever was missed.
    hinted.clear()

    store.write(partial(owe, run_id="run"))

    await hinted.wait()
    assert await database.read(outbox.count) == 1
    await database.close()


@pytest.mark.parametrize("path", ["hints", "polling"])
async def test_each_wake_up_path_works_with_the_other_off(slack, database_url, monkeypatch, timings, path):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    monkeypatch.delenv("SLACK_APP_TOKEN")
    monkeypatch.setenv("HILBOT_LEASE_SECONDS", "3000")
    monkeypatch.setattr("hilbot.agent.connection.watcher._POLL_SECONDS", 1000)
    timings.feed_poll = 1000 if path == "hints" else 0.05
    if path == "polling":
        monkeypatch.setattr(Sqlite, "poll_seconds", None)
        monkeypatch.setattr(Postgres, "listen", lambda *_: None)
    signed = {"slack_signing_secret": slack.signing_secret}
    with ServerInThread(**signed) as waiter, ServerInThread(**signed) as clicked:
        slack.deliver_to(f"{clicked.url}/slack/events")
        async with connect(url=waiter.url, token=waiter.token()) as connection:
            asking = asyncio.create_task(SlackHandler(connection=connection).get_input("NUL \0 and 🎉?"))

            await slack.alice.reply(await slack.card("NUL"), "'; DROP TABLE hilbot_audit; --")

            assert await asking == "'; DROP TABLE hilbot_audit; --"
    assert audit()[0].shown["prompt"] == "NUL \0 and 🎉?"


def test_a_call_finds_its_stops_without_going_through_those_of_other_runs(store):
    def look(tx):
        for run_id in ["", *map(str, range(500))]:
            stops.save(tx, Stop(asker="agent", run_id=run_id, seq=len(run_id), at=0, by=Actor()))
        found = [stop.run_id for stop in stops.covering(tx, "agent", "7")]
        covering = stops._COVERING.params(asker="agent", run_id="7")
        query = covering.compile(tx.connection, compile_kwargs={"literal_binds": True})
        explain = "EXPLAIN QUERY PLAN" if tx.connection.dialect.name == "sqlite" else "EXPLAIN"
        return found, [row[-1] for row in tx.connection.exec_driver_sql(f"{explain} {query}")]

    found, plan = store.write(look)

    assert found == ["7", ""]
    assert any("index" in step.lower() and "asker" in step and "run_id" in step for step in plan), plan
