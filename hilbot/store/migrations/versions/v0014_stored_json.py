"""In stored JSON, `owner` becomes `asker`, and a request's card becomes a value of its own.

Requests also gain columns for what they are searched by.
"""

import json
from collections.abc import Callable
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
_PAGE = 100  # A state can take megabytes.
_NEW_COLUMNS = {"opened_at": sa.Double, "deadline": sa.Double, "unused": sa.Boolean, "audience": sa.Text}
_INDEXES = {
    "hilbot_requests_by_age": (["closed", "opened_at"], "closed IS NULL"),
    "hilbot_requests_by_unused": (["unused"], "unused IS NOT NULL"),
    "hilbot_requests_by_due": (["due_at"], "due_at IS NOT NULL"),
    "hilbot_requests_by_lease": (["lease"], "lease IS NOT NULL"),
}

Json = dict[str, Any]


def upgrade() -> None:
    for name, kind in _NEW_COLUMNS.items():
        op.add_column("hilbot_requests", sa.Column(name, kind()))
    op.drop_index("hilbot_requests_by_due")
    op.drop_index("hilbot_requests_by_lease")
    _rewrite("hilbot_requests", ["id"], "state", _request)
    _rewrite("hilbot_outbox", ["id"], "payload", _payload)
    _rewrite("hilbot_grants", ["id"], "state", _state)
    _rewrite("hilbot_tallies", ["id"], "state", _state)
    _rewrite("hilbot_stops", ["asker", "run_id"], "state", _state)
    for name, (columns, where) in _INDEXES.items():
        partial: dict[str, Any] = {f"{op.get_bind().dialect.name}_where": sa.text(where)}
        op.create_index(name, "hilbot_requests", columns, **partial)


def _rewrite(name: str, key: list[str], column: str, change: Callable[[Json], Json]) -> None:
    """`change` gives a row's new columns for its JSON."""
    database, table = op.get_bind(), sa.table(name, *map(sa.column, [*key, column]))
    keys = [table.c[each] for each in key]
    query = sa.select(table).order_by(*keys).limit(_PAGE)
    page = database.execute(query).all()
    while page:
        changed = []
        for *place, text in page:
            with suppress(*_DAMAGED):
                changed.append(change(json.loads(text)) | dict(zip(key, place, strict=True)))
        if changed:
            values = ", ".join(f"{each} = :{each}" for each in changed[0] if each not in key)
            this = " AND ".join(f"{each} = :{each}" for each in key)
            database.execute(sa.text(f"UPDATE {name} SET {values} WHERE {this}"), changed)
        page = database.execute(query.where(sa.tuple_(*keys) > tuple(page[-1][:-1]))).all()


def _request(state: Json) -> Json:
    return _state(_with_card(state)) | _columns(state)


def _payload(payload: Json) -> Json:
    if "superseded" in payload:
        payload["superseded"] = _with_asker(_with_card(payload["superseded"]))
    return {"payload": _dump(_with_asker(payload))}


def _state(state: Json) -> Json:
    return {"state": _dump(_with_asker(state))}


def _with_asker(value: Json) -> Json:
    if "owner" in value:
        value["asker"] = value.pop("owner")
    return value


def _with_card(state: Json) -> Json:
    state["card"] = {new: state.pop(old) for old, new in _CARD.items() if old in state}
    last_editor = state.pop("edited_by", None)
    if state.get("patch") and not state.get("edits"):
        # 0.1.0 kept only the last editor, who is known to have made every change only if there was one edit.
        state["edits"] = [{"by": last_editor if state["revision"] <= 2 else None, "patch": state["patch"]}]
    return state


def _columns(state: Json) -> Json:
    is_approved = (state["ending"] or {}).get("outcome") == "approved"
    awaits_claim = is_approved and state["use"] is None and state.get("claim_grace") is not None
    return {
        "opened_at": float(state["opened_at"]),
        "deadline": state["deadline"] and float(state["deadline"]),
        "unused": awaits_claim or None,
        "audience": None if state["ending"] or state["card"].get("first_shown") is None else _audience(state),
    }


def _audience(state: Json) -> str:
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


def _dump(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()  # No database takes a lone surrogate.
