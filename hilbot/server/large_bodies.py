"""Reading a large request. Pydantic would hold its arguments twice, in a call that nothing interrupts."""

from contextlib import suppress

from pydantic_core import from_json, to_json

from ..core.giving_way import then_give_way
from ..core.packing import Packed
from ..core.protocol import MAX_REQUEST_BYTES, NewRequest
from ..core.wire import plain_json


def read_large_request(body: bytes) -> NewRequest:
    """Its content is packed. Raises `ValidationError`."""
    with suppress(ValueError):  # The usual way says what is wrong.
        if new := _read_approval(body):
            return new
    return then_give_way(NewRequest.model_validate_json, body).packed()


def _read_approval(body: bytes) -> NewRequest | None:
    match sent := then_give_way(from_json, body):
        case {"content": {"kind": "approval", "arguments": dict(arguments)} as content}:
            rest = NewRequest.model_validate_json(to_json(sent | {"content": content | {"arguments": {}}}))
            for value in arguments.values():
                plain_json(value)
            approval = rest.content.model_copy(update={"arguments": arguments})
            new = rest.model_copy(update={"content": approval}).packed()
            # As it is stored, which for a number such as 1e9 is longer than it was sent.
            if isinstance(new.content, Packed) and len(new.content.packed_text.encode()) <= MAX_REQUEST_BYTES:
                return new
    return None
