"""The columns that repeat a record's request, action and asker."""

import tracemalloc
from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import text

from tests.audit.making import append, event, sql
from tests.audit.test_requests import APPROVE, call
from tests.harness import opened_store

COLUMNS = ("request_id", "action", "asker")
ERASE = ("erase", "--run", "deploy", "--reason", "Asked", "--yes")


def columns():
    query = text(f"SELECT {', '.join(COLUMNS)} FROM hilbot_audit ORDER BY seq")
    with opened_store() as store:
        return [tuple(row) for row in store.read(lambda tx: tx.run(query).all())]


def migrate_again():
    """Returns the most memory that it took."""
    sql(
        *(f"DROP INDEX hilbot_audit_{name}" for name in ("by_request", "by_action", "by_asker", "erased")),
        *(f"ALTER TABLE hilbot_audit DROP COLUMN {name}" for name in COLUMNS),
    )
    migration = import_module("hilbot.store.migrations.versions.v0015_audit_columns")

    def work(tx):
        with Operations.context(MigrationContext.configure(tx.connection)):
            tracemalloc.start()
            try:
                migration.upgrade()
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    with opened_store() as store:
        return store.write(work)


def test_the_migration_fills_them_as_the_writer_does(stored_anywhere, audit):
    append(
        *call("a", APPROVE),
        *call("b", action="nul\0"),
        event(type="HIL_NOTE", kind="cancelled", data={"request": "a"}),
        event(type="HIL_NOTE", kind="granted", data={"given_with": "b"}),
        event(type="HIL_NOTE", kind="rules_loaded", asker=""),
    )
    written = columns()

    migrate_again()

    assert columns() == written and audit("verify").code == 0
    assert written[7:] == [
        *(("a", "pay", "agent"), ("a", None, "agent"), ("b", "", "agent")),
        *(("a", None, "agent"), ("b", None, "agent"), (None, None, None)),
    ]


def test_the_migration_passes_a_damaged_record_and_holds_only_a_page(empty):
    size, count = 10_000, 600
    append(*(event(request_id="a", data={"comment": "x" * size}) for _ in range(count)))
    sql("UPDATE hilbot_audit SET body = CAST(x'ff7b' AS TEXT) WHERE seq = 1")

    assert migrate_again() < size * count / 2
    assert columns() == [(None, None, None)] + [("a", None, "agent")] * (count - 1)


def test_an_erasure_blanks_them_unless_that_would_hide_a_change(empty, audit):
    append(*call("a", APPROVE), *call("b", APPROVE))
    sql("UPDATE hilbot_audit SET request_id = NULL WHERE seq = 4")

    assert "Record 4 was tampered with" in audit(*ERASE).out

    assert columns()[:4] == [(None, None, None)] * 2 + [("b", "pay", "agent"), (None, None, "agent")]
    assert "Record 4 was changed" in audit("verify").out
