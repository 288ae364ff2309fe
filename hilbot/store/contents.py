"""Large content. It is written once, beside its request's row, which is rewritten at every change."""

import json
from collections.abc import Collection
from typing import get_args

from sqlalchemy import delete, select

from ..core.kinds import Content, Question
from ..core.packing import Packed, restored
from ..core.request import Request
from . import stored_json
from .schema import contents
from .transaction import Tx

# Such a state has no `content`. So a replica that does not know of this table cannot take it for whole.
_MARK = '{"packed":'
_KINDS = {kind.model_fields["kind"].default: kind for kind in get_args(get_args(Content)[0])}
_STAND_IN = {"kind": "question", "prompt": "-"}


def add(tx: Tx, request: Request) -> None:
    if isinstance(request.content, Packed):
        tx.run(contents.insert(), request_id=request.id, content=request.content.packed_text)


def remove(tx: Tx, request_ids: Collection[str]) -> None:
    tx.run(delete(contents).where(contents.c.request_id.in_(request_ids)))


def is_apart(state: str) -> bool:
    return state.startswith(_MARK)


def dump_state(request: Request) -> str:
    if not isinstance(content := request.content, Packed):
        return stored_json.dump(request)
    rest = json.loads(stored_json.dump(request.model_copy(update={"content": Question(prompt="-")})))
    del rest["content"]
    return json.dumps({"packed": content.small_fields, **rest}, separators=(",", ":"))


def load_state(tx: Tx, request_id: str, state: str, *, whole: bool = True) -> Request:
    """Raises `ValidationError`. Unless it is `whole`, reading a large field is an error."""
    if not is_apart(state) or (text := _text(tx, request_id) if whole else "") is None:
        return stored_json.load(Request, state)
    try:
        fields = json.loads(state)
        small = fields.pop("packed")
        content = restored(_KINDS[small["kind"]], small, text)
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
