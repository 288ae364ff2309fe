"""How a record lies in its row, and how the rows of earlier releases are rewritten."""

import json
import tracemalloc
from importlib import import_module

import pytest
from sqlalchemy import text

from hilbot.audit.stored import StoredChain
from hilbot.core.audit import AuditEvent, canonical
from hilbot.store import audit_read
from tests.audit.making import ALICE, append, event, sql
from tests.audit.test_requests import APPROVE, call
from tests.harness import opened_store
from tests.store.released import history
from tests.store.test_released import CONTROLS, DUMPS, chain, on_each, released_chain, restored  # noqa: F401

ERASE = ("erase", "--run", "deploy", "--reason", "Asked", "--yes")
ODD = 'a"\\\n\t\x7f é😀'
EVENTS = [
    *call("a", APPROVE),
    *call("b", action="nul\0"),
    event(type="HIL_NOTE", kind="cancelled", data={"request": "a"}),
    event(type="HIL_NOTE", kind="granted", data={"given_with": "b"}),
    event(type="HIL_NOTE", kind="rules_loaded", asker="", run_id="", channel=""),
    event(
        **dict.fromkeys(("kind", "asker", "run_id", "channel", "request_id", "requester"), ODD),
        card=0,
        revision=2,
        person=ALICE,
        via="reply",
        policies=[{"quorum": 2}],
        shown={ODD: [1.0, 1e22, 2**70, None, True]},
        data={"z": "\0\ud800", "a": {}},
    ),
]
ON_SQLITE = [dump for dump in DUMPS if dump.name == "format-12.sql"]


def rows():
    with opened_store() as store:
        return list(audit_read.rows(store, []))


def columns():
    return [(row.request_id, row.action, row.asker) for row in rows()]


def migrate():
    """Returns the first fault in the chain."""
    with opened_store() as store:
        store.migrate()
        stored = StoredChain(store)
        for _ in stored.records():
            pass
        return stored.fault and str(stored.fault)


def store_as_released(written):
    """In place of the dump's records."""
    names = ["seq", "body", "salt", "digest", "previous", "hash", "at", "type", "kind", "run_id", "person_id"]
    insert = text(f"INSERT INTO hilbot_audit ({', '.join(names)}) VALUES (:{', :'.join(names)})")
    sql("DELETE FROM hilbot_audit")
    with opened_store() as store:
        store.write(lambda tx: tx.connection.execute(insert, [row._asdict() for row in written]))


@pytest.fixture
def write_elsewhere(monkeypatch, tmp_path):
    def write(*events):
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("HILBOT_DATABASE_URL", f"sqlite:///{tmp_path / 'elsewhere.db'}")
            append(*events)
            return rows()

    return write


def test_a_body_reads_back_as_the_canonical_json_of_its_event(empty, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    append(*EVENTS)

    assert [row.body for row in rows()] == [
        canonical(AuditEvent(seq=seq, **fields).model_dump(mode="json"))
        for seq, fields in enumerate(EVENTS, 1)
    ]
    assert columns()[:-1] == [
        *(("a", "pay", "agent"), ("a", None, "agent"), ("b", "", "agent")),
        *(("a", None, "agent"), ("b", None, "agent"), (None, None, None)),
    ]


@on_each([*DUMPS, *CONTROLS])
def test_released_records_read_back_the_same_from_fewer_bytes(restored):  # noqa: F811
    before = released_chain()

    assert migrate() is None

    assert chain() == before
    rests = history.sql("SELECT rest FROM hilbot_audit ORDER BY seq")
    assert all(len(rest) < len(old.body) - 200 for (rest,), old in zip(rests, before, strict=True))


@on_each([dump for dump in DUMPS if dump.name.startswith("format-12.")])
def test_the_migration_makes_the_rows_that_the_writer_does(restored, write_elsewhere):  # noqa: F811
    store_as_released(written := write_elsewhere(*EVENTS))

    assert migrate() is None
    assert rows() == written


@on_each(ON_SQLITE)
@pytest.mark.parametrize(
    "change",
    [
        *(f"{name} = {name} || '0'" for name in ("at", "type", "kind", "run_id", "salt", "previous", "hash")),
        *("digest = upper(digest)", "salt = ''", "person_id = 'U1'", "run_id = CAST(x'ff' AS TEXT)"),
        *("body = body || ' '", "body = '[]'", "body = CAST(x'ff7b' AS TEXT)"),
        "body = replace(body, 'version', 'versioN')",
    ],
)
def test_the_migration_hides_no_tampering(restored, change):  # noqa: F811
    before = released_chain()
    sql(f"UPDATE hilbot_audit SET {change} WHERE seq = 2")

    assert migrate().startswith("Record 2 was changed")
    assert [row for row in chain() if row[0] != 2] == [row for row in before if row.seq != 2]


@on_each(ON_SQLITE)
def test_the_migration_keeps_a_row_that_was_slipped_in_before_the_first(restored):  # noqa: F811
    sql("UPDATE hilbot_audit SET seq = -5 WHERE seq = 2")

    assert migrate().startswith("Record -5 was inserted")


@on_each(ON_SQLITE)
def test_the_migration_holds_only_a_page(restored, write_elsewhere):  # noqa: F811
    size, count = 20_000, 1000
    store_as_released(write_elsewhere(*(event(data={"comment": "x" * size}) for _ in range(count))))
    import_module("alembic.op")  # It would count too.

    tracemalloc.start()
    try:
        with opened_store() as store:
            store.migrate()
        assert tracemalloc.get_traced_memory()[1] < size * count / 2
    finally:
        tracemalloc.stop()
    assert [json.loads(row.body)["seq"] for row in rows()] == list(range(1, count + 1))


def test_an_erasure_blanks_the_columns_unless_that_would_hide_a_change(empty, audit):
    append(*call("a", APPROVE), *call("b", APPROVE))
    sql("UPDATE hilbot_audit SET action = 'other' WHERE seq = 4")

    assert "Record 4 was tampered with" in audit(*ERASE).out

    assert columns()[:4] == [(None, None, None)] * 2 + [("b", "pay", "agent"), ("b", "other", "agent")]
    assert "Record 4 was changed" in audit("verify").out
