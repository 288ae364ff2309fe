"""Large content. It is written once, beside its request's row, which is rewritten at every change."""

import json
from collections.abc import Collection
from typing import get_args

from sqlalchemy import delete, select

from ..core.kinds import Content, Question
from ..core.request import Request
from ..core.wire import LARGE, exceeds
from . import stored_json
from .schema import contents
from .transaction import Tx

# Such a state has no `content`. So a replica that does not know of this table cannot take it for whole.
_MARK = '{"packed":'
_KINDS = {kind.model_fields["kind"].default: kind for kind in get_args(get_args(Content)[0])}
_STAND_IN = {"kind": "question", "prompt": "-"}


def remove(tx: Tx, request_ids: Collection[str]) -> None:
    tx.run(delete(contents).where(contents.c.request_id.in_(request_ids)))


def is_apart(state: str) -> bool:
    return state.startswith(_MARK)


def dump_state(tx: Tx, request: Request) -> str:
    """The JSON for the request's row. Large content is left out, and stored here if it is not yet."""
    content = request.content
    if content.has_card_for_each_revision or not exceeds(content, LARGE):  # A review's content changes.
        return stored_json.dump(request)
    if not tx.run(select(contents.c.request_id).where(contents.c.request_id == request.id)).first():
        tx.run(contents.insert(), request_id=request.id, content=stored_json.dump(content))
    rest = json.loads(stored_json.dump(request.model_copy(update={"content": Question(prompt="-")})))
    del rest["content"]
    return json.dumps({"packed": {"kind": content.kind}, **rest}, separators=(",", ":"))


def load_state(tx: Tx, request_id: str, state: str) -> Request:
    """Raises `ValidationError`."""
    if not is_apart(state) or (text := _text(tx, request_id)) is None:
        return stored_json.load(Request, state)
    try:
        fields = json.loads(state)
        content = _KINDS[fields.pop("packed")["kind"]].from_stored(text)
    except (ValueError, LookupError, TypeError):  # It is damaged, or is a kind from a newer hilbot.
        return stored_json.load(Request, state)
    request = stored_json.load(Request, json.dumps(fields | {"content": _STAND_IN}))
    request.content = content
    return request


def whole_state(tx: Tx, request_id: str, state: str) -> str:
    """The state's JSON with its content in it, for those who read it as text."""
    if is_apart(state) and (text := _text(tx, request_id)) is not None:
        return f'{{"content":{text},{state[1:]}'
    return state


def _text(tx: Tx, request_id: str) -> str | None:
    text: str | None = tx.run(select(contents.c.content).where(contents.c.request_id == request_id)).scalar()
    return text
