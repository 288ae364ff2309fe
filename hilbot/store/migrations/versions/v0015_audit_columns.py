"""Columns for each audit record's request, action and asker, filled from its body a page at a time."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_PAGE = 100
_STORABLE = re.compile(r"[^\x00\ud800-\udfff]+")
_LONGEST_ACTION = 200
_INDEXES = {
    "hilbot_audit_by_request": (["request_id"], "request_id IS NOT NULL"),
    "hilbot_audit_by_action": (["action", "seq"], "action IS NOT NULL"),
    "hilbot_audit_by_asker": (["asker", "seq"], "asker IS NOT NULL"),
    "hilbot_audit_erased": (["seq"], "salt = ''"),
}
_FILL = sa.text(
    "UPDATE hilbot_audit SET request_id = :request_id, action = :action, asker = :asker WHERE seq = :seq"
)


def upgrade() -> None:
    for name in ("request_id", "action", "asker"):
        op.add_column("hilbot_audit", sa.Column(name, sa.Text))
    connection = op.get_bind()
    dialect = connection.dialect.name
    body = "CAST(body AS BLOB)" if dialect == "sqlite" else "body"  # A damaged one may not be UTF-8.
    page = sa.text(
        f"SELECT seq, {body} FROM hilbot_audit WHERE seq > :after AND salt != '' ORDER BY seq LIMIT {_PAGE}"
    )
    after = 0
    while filled := [
        {"seq": seq, **_columns(text)} for seq, text in connection.execute(page, {"after": after})
    ]:
        connection.execute(_FILL, filled)
        after = filled[-1]["seq"]
    for name, (columns, where) in _INDEXES.items():
        partial: dict[str, Any] = {f"{dialect}_where": sa.text(where)}
        op.create_index(name, "hilbot_audit", columns, **partial)


def _columns(body: str | bytes) -> dict[str, Any]:
    try:
        event = json.loads(body)
        data = event["data"] if event["type"] == "HIL_NOTE" else {}
        request = event["request_id"] or data.get("request") or data.get("given_with")
        action, asker = (event.get("shown") or {}).get("action"), event["asker"]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        request = action = asker = None  # It is damaged, which `hilbot audit verify` reports.
    if isinstance(action, str):
        action = action if _text(action) and len(action) <= _LONGEST_ACTION else ""
    else:
        action = None
    return {"request_id": _text(request), "action": action, "asker": _text(asker)}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and _STORABLE.fullmatch(value) else None
