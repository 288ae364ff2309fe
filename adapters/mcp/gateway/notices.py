"""Putting people's edits and notes into a tool's result, where every client's model will read them."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from referencing import Registry

from .upstream import Json

_FIELD = "hilbot_notice"
_NO_ROOM = "The call succeeded, so do not repeat it. It is marked as an error only so that you see this."


def with_notice(result: Json, notice: str, schema: Json | None) -> Json:
    """Some clients read only `structuredContent` if there is one, and of an error only the first block."""
    if not notice:
        return result
    blocks, structured = list(result.get("content") or ()), result.get("structuredContent")
    texts = [block.get("text") for block in blocks]
    if structured is not None:
        is_bound = schema is not None and _fits(structured, schema)
        noted = (each for each in _noted(structured, notice, texts) if not is_bound or _fits(each, schema))
        if (found := next(noted, None)) is not None:
            result = result | {"structuredContent": found}
        else:  # Only an error may go without the structured part.
            if not result.get("isError"):
                notice = f"{_NO_ROOM}\n{notice}"
            notice += f"\nThe result: {json.dumps(structured, ensure_ascii=False)}"
            result = {key: result[key] for key in result if key != "structuredContent"} | {"isError": True}
    if result.get("isError") and texts and isinstance(texts[0], str):
        return result | {"content": [blocks[0] | {"text": f"{notice}\n{texts[0]}"}, *blocks[1:]]}
    added = {"type": "text", "text": notice}
    return result | {"content": [added, *blocks] if result.get("isError") else [*blocks, added]}


def _noted(structured: Any, notice: str, texts: list[Any]) -> Iterator[Any]:
    """A field of its own is best. Next is the end of the tool's own text, but never an id or a name."""
    if isinstance(structured, dict):
        yield {_FIELD: notice} | structured | {_FIELD: notice}  # First, as long results get cut.
        for name, value in structured.items():
            if isinstance(value, str) and value in texts:
                yield structured | {name: f"{value}\n\n{notice}"}
    elif isinstance(structured, str):
        yield f"{structured}\n\n{notice}"


def _fits(structured: Any, schema: Any) -> bool:
    try:
        # With an empty registry, a `$ref` is never fetched.
        return validator_for(schema, Draft202012Validator)(schema, registry=Registry()).is_valid(structured)
    except Exception:  # A broken schema can raise anything.
        return False
