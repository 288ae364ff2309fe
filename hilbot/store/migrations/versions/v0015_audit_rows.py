"""Audit records in fewer bytes, with columns for their request, action and asker.

Each reads back as it was, so one that was tampered with is still found out. The table is copied, which
leaves no half-empty pages.
"""

import json
import re
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_PAGE = 100  # A body can take megabytes.
_FIELDS = (
    *("asker", "at", "card", "channel", "data", "kind", "person", "policies", "request_id", "requester"),
    *("revision", "run_id", "seq", "shown", "type", "version", "via"),
)
_IN_COLUMNS = ("asker", "at", "kind", "request_id", "run_id", "type")
_AS_THEY_ARE = "seq, at, type, kind, run_id, person_id, thread_ts, message_ts, permalink"
_READ = ("body", "salt", "digest", "previous", "hash", "at", "type", "kind", "run_id")
_MADE = ("rest", "salt", "digest", "previous", "hash", "request_id", "action", "asker")
_COPY = sa.text(
    f"INSERT INTO hilbot_audit ({_AS_THEY_ARE}, {', '.join(_MADE)}) "
    f"SELECT {_AS_THEY_ARE}, :{', :'.join(_MADE)} FROM hilbot_audit_old WHERE seq = :seq"
)
_INDEXES = {
    "hilbot_audit_by_request": (["request_id"], "request_id IS NOT NULL"),
    "hilbot_audit_by_action": (["action", "seq"], "action IS NOT NULL"),
    "hilbot_audit_by_asker": (["asker", "seq"], "asker IS NOT NULL"),
    "hilbot_audit_erased": (["seq"], "salt IS NULL"),
}
_STORABLE = re.compile(r"[^\x00\ud800-\udfff]+")
_HEX = re.compile(r"(?:[0-9a-f]{32})+")
_LONGEST_ACTION = 200
_DAMAGED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)  # `audit verify` reports it.

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def upgrade() -> None:
    database = op.get_bind()
    dialect = database.dialect.name
    op.drop_index("hilbot_audit_by_run")
    op.rename_table("hilbot_audit", "hilbot_audit_old")
    if dialect == "postgresql":
        op.execute("ALTER INDEX hilbot_audit_pkey RENAME TO hilbot_audit_old_pkey")
    _create_table()

    # In SQLite, damaged text may not be UTF-8.
    read = ", ".join(f"CAST({name} AS BLOB)" if dialect == "sqlite" else name for name in _READ)
    page = f"SELECT seq, {read} FROM hilbot_audit_old WHERE seq >= :first ORDER BY seq LIMIT {_PAGE}"
    first = database.scalar(sa.text("SELECT min(seq) FROM hilbot_audit_old"))
    while rows := [_converted(*row) for row in database.execute(sa.text(page), {"first": first})]:
        database.execute(_COPY, rows)
        first = rows[-1]["seq"] + 1
        if dialect == "sqlite":  # The copy takes the pages that this frees, so the file does not grow.
            database.execute(sa.text("DELETE FROM hilbot_audit_old WHERE seq < :first"), {"first": first})
    op.drop_table("hilbot_audit_old")

    op.create_index("hilbot_audit_by_run", "hilbot_audit", ["run_id", "seq"])
    for name, (columns, where) in _INDEXES.items():
        partial: dict[str, Any] = {f"{dialect}_where": sa.text(where)}
        op.create_index(name, "hilbot_audit", columns, **partial)


def _create_table() -> None:
    op.create_table(
        "hilbot_audit",
        sa.Column(
            "seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("at", "type", "kind", "run_id")),
        *(sa.Column(name, sa.Text) for name in ("person_id", "request_id", "action", "asker")),
        sa.Column("salt", sa.LargeBinary),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("digest", "previous", "hash")),
        *(sa.Column(name, sa.Text) for name in ("thread_ts", "message_ts", "permalink")),
        sa.Column("rest", sa.Text, nullable=False),
    )


def _converted(seq: int, *stored: str | bytes) -> dict[str, Any]:
    texts = (each if isinstance(each, str) else each.decode(errors="replace") for each in stored)
    old = dict(zip(_READ, texts, strict=True))
    new: dict[str, Any] = {name: _bytes(old[name]) for name in ("salt", "digest", "previous", "hash")}
    new |= {"seq": seq, "salt": new["salt"] or None, "rest": old["body"]}
    new |= {"request_id": None, "action": None, "asker": None}
    with suppress(*_DAMAGED):
        event = json.loads(old["body"])
        new |= _columns(event)
        values = {name: _canonical(event[name]) for name in _FIELDS}
        if "{" + ",".join([f'"{name}":{value}' for name, value in values.items()]) + "}" == old["body"]:
            columns = old | new
            values |= {name: "" for name in _IN_COLUMNS if event[name] and event[name] == columns[name]}
            new["rest"] = "\n".join(values.values())
    return new


def _bytes(text: str) -> bytes:
    return bytes.fromhex(text) if _HEX.fullmatch(text) else text.encode()


def _columns(event: dict[str, Any]) -> dict[str, Any]:
    data = event["data"] if event["type"] == "HIL_NOTE" else {}
    request = event["request_id"] or data.get("request") or data.get("given_with")
    if isinstance(action := (event.get("shown") or {}).get("action"), str):
        action = action if _text(action) and len(action) <= _LONGEST_ACTION else ""
    else:
        action = None
    return {"request_id": _text(request), "action": action, "asker": _text(event["asker"])}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and _STORABLE.fullmatch(value) else None
