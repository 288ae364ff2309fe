"""Large content. It is written once, beside its request's row, which is rewritten at every change."""

import json
from collections.abc import Collection
from typing import get_args

from pydantic_core import to_json
from sqlalchemy import delete, select

from ..core.kinds import Content
from ..core.request import Request
from ..core.wire import LARGE, exceeds
from .schema import contents
from .transaction import Tx

_MARK = '{"packed":'  # How a state starts if its content is here.
_KINDS = {kind.model_fields["kind"].default: kind for kind in get_args(get_args(Content)[0])}
_STAND_IN = {"kind": "question", "prompt": "-"}


def remove(tx: Tx, request_ids: Collection[str]) -> None:
    tx.run(delete(contents).where(contents.c.request_id.in_(request_ids)))


def is_apart(state: str) -> bool:
    return state.startswith(_MARK)


def dump_state(tx: Tx, request: Request) -> str:
    """The JSON for the request's row. Large content is left out, and stored here if it is not yet."""
    # The content keeps its defaults, as its `kind` is one.
    content, rest = (
        request.content,
        request.model_dump(mode="json", exclude={"content"}, exclude_defaults=True),
    )
    if content.has_card_for_each_revision or not exceeds(content, LARGE):  # A review's content changes.
        return to_json({"content": content, **rest}).decode()
    if not tx.run(select(contents.c.request_id).where(contents.c.request_id == request.id)).first():
        tx.run(contents.insert(), request_id=request.id, content=content.model_dump_json())
    return to_json({"packed": {"kind": content.kind}, **rest}).decode()


def load_state(tx: Tx, request_id: str, state: str) -> Request:
    """Raises `ValidationError`."""
    if not is_apart(state) or (text := _text(tx, request_id)) is None:
        return Request.model_validate_json(state)
    try:
        fields = json.loads(state)
        content = _KINDS[fields.pop("packed")["kind"]].from_stored(text)
    except (ValueError, LookupError, TypeError):  # It is damaged, and this says how.
        return Request.model_validate_json(state)
    request = Request.model_validate_json(json.dumps(fields | {"content": _STAND_IN}))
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
