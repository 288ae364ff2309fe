"""SQLite's WAL-reset bug takes a checkpoint that runs while another connection writes."""

import sqlite3
from contextlib import closing

import pytest

from hilbot.store.dialects import LOG_BYTES
from hilbot.store.store import Store
from hilbot.store.vacuum import empty_log


@pytest.fixture
def store(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'a b#.db'}")) as store:
        store.migrate()
        run(store, "CREATE TABLE filler (data)")
        yield store


@pytest.fixture
def other(store):
    with closing(sqlite3.connect(store.dialect.path, timeout=0, isolation_level=None)) as other:
        yield other


def run(store, sql):
    store.write(lambda tx: tx.connection.exec_driver_sql(sql))


def write_much(store):
    run(store, f"INSERT INTO filler VALUES (zeroblob({LOG_BYTES}))")


def tidy(store):
    while not store.dialect.is_due_a_checkpoint:
        run(store, "DELETE FROM filler")
    store.tidy()


@pytest.mark.parametrize("cause", [write_much, tidy, empty_log])
def test_nobody_can_write_during_a_checkpoint(store, other, cause):
    attempts = []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            try:
                other.execute("INSERT INTO filler VALUES (1)")
                attempts.append("written")
            except sqlite3.OperationalError as error:
                attempts.append(str(error))

    store.read(lambda tx: tx.connection.connection.driver_connection.set_trace_callback(try_to_write))
    cause(store)

    assert attempts == ["database is locked"]
    other.execute("INSERT INTO filler VALUES (2)")


def test_nothing_is_copied_while_another_writes(store, other):
    size = store.dialect.path.stat().st_size
    other.execute("BEGIN IMMEDIATE")

    assert not store.read(lambda tx: store.dialect.checkpoint(tx.connection))
    assert store.dialect.path.stat().st_size == size


def test_the_log_stays_short_though_sqlite_makes_no_checkpoint_of_its_own(store):
    for _ in range(3):
        write_much(store)
    run(store, "INSERT INTO filler VALUES (1)")

    assert store.read(lambda tx: tx.connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar()) == 0
    assert store.dialect.log.stat().st_size <= LOG_BYTES


def test_the_log_is_emptied_only_once_its_readers_have_gone(store, other, monkeypatch):
    monkeypatch.setattr("hilbot.store.vacuum._LOG_SECONDS", 0)
    run(store, "INSERT INTO filler VALUES ('zoe@example.com')")
    run(store, "DELETE FROM filler")
    other.execute("BEGIN")
    other.execute("SELECT * FROM filler").fetchall()

    assert not empty_log(store) and b"zoe@" in store.dialect.log.read_bytes()
    other.execute("COMMIT")
    assert empty_log(store) and b"zoe@" not in store.dialect.log.read_bytes()
