"""A request's card as a value of its own, and columns for what requests are searched by."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_CARD = {
    "card_ts": "ts",
    "permalink": "permalink",
    "first_shown": "first_shown",
    "revision_shown": "revision_shown",
    "attached_revision": "attached_revision",
    "shown_attachments": "shown_attachments",
    "file_messages": "file_messages",
    "lost_revision": "lost_revision",
    "outdated_version": "outdated_version",
    "first_card": "first",
    "gathers": "gathers",
    "batch_id": "batch_id",
    "shared_card": "shared",
}
_DAMAGED = (ValueError, LookupError, TypeError, AttributeError)  # Such a row is left as it is.
_SAVE_REQUEST = sa.text(
    "UPDATE hilbot_requests SET state = :state, opened_at = :opened_at, deadline = :deadline, "
    "unused = :unused, audience = :audience WHERE id = :id"
)
_SAVE_PAYLOAD = sa.text("UPDATE hilbot_outbox SET payload = :payload WHERE id = :id")


def upgrade() -> None:
    op.add_column("hilbot_requests", sa.Column("opened_at", sa.Double))
    op.add_column("hilbot_requests", sa.Column("deadline", sa.Double))
    op.add_column("hilbot_requests", sa.Column("unused", sa.Boolean))
    op.add_column("hilbot_requests", sa.Column("audience", sa.Text))
    for row_id, text in _rows("hilbot_requests", "state"):
        with suppress(*_DAMAGED):
            state = _with_card(json.loads(text))
            op.get_bind().execute(_SAVE_REQUEST, {"id": row_id, "state": _dump(state), **_columns(state)})
    for row_id, text in _rows("hilbot_outbox", "payload"):
        with suppress(*_DAMAGED):
            if "superseded" in (payload := json.loads(text)):
                payload["superseded"] = _with_card(payload["superseded"])
                op.get_bind().execute(_SAVE_PAYLOAD, {"id": row_id, "payload": _dump(payload)})
    op.create_index("hilbot_requests_by_age", "hilbot_requests", ["closed", "opened_at"])
    op.create_index("hilbot_requests_by_unused", "hilbot_requests", ["unused"])


def _rows(table: str, column: str) -> Iterator[Any]:
    """A page at a time, as a state can take megabytes."""
    rows = sa.table(table, sa.column("id"), sa.column(column))
    query = sa.select(rows).order_by(rows.c.id).limit(100)
    page = op.get_bind().execute(query).all()
    while page:
        yield from page
        page = op.get_bind().execute(query.where(rows.c.id > page[-1].id)).all()


def _with_card(state: dict[str, Any]) -> dict[str, Any]:
    state["card"] = {new: state.pop(old) for old, new in _CARD.items() if old in state}
    last_editor = state.pop("edited_by", None)
    if state.get("patch") and not state.get("edits"):
        # 0.1.0 kept only the last editor, who is known to have made every change only if there was one edit.
        state["edits"] = [{"by": last_editor if state["revision"] <= 2 else None, "patch": state["patch"]}]
    return state


def _columns(state: dict[str, Any]) -> dict[str, Any]:
    is_approved = (state["ending"] or {}).get("outcome") == "approved"
    awaits_claim = is_approved and state["use"] is None and state.get("claim_grace") is not None
    return {
        "opened_at": float(state["opened_at"]),
        "deadline": state["deadline"] and float(state["deadline"]),
        "unused": awaits_claim or None,
        "audience": None if state["ending"] or state["card"].get("first_shown") is None else _audience(state),
    }


def _audience(state: dict[str, Any]) -> str:
    kind, votes = (state.get("content") or state["packed"])["kind"], state["votes"]
    is_split = len({vote["choice"] for vote in votes}) > 1
    deciders = {name: state[name] for name in ("policies", "escalated")}
    return _dump(
        {
            "channel": state["channel"],
            "deciders": deciders | {"bars_requester": kind == "approval"},
            "requester": state["requester"],
            "done": [] if is_split else sorted(vote["by"]["id"] for vote in votes),
        }
    )


def _dump(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
