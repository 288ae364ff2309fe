"""Masking the parts of what an agent sends, so that each is still valid in its place."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeVar

from pydantic import JsonValue

from .audit import canonical
from .errors import InvalidRequest
from .masking import MASK, is_secret_name, mask, mask_text
from .wire import Input, checked

Sent = TypeVar("Sent", bound=Input)

_LONGEST_LINE = 255
_SAMPLES = ("default", "example", "examples")
_SYNTAX = ("pattern", "$ref")


def with_parts(sent: Sent, **masked: Any) -> Sent:
    """A mask can be longer than its secret, and what is over a limit could not be read back once stored."""
    if all(getattr(sent, name) == value for name, value in masked.items()):
        return sent
    try:
        return checked(type(sent), **dict(sent) | masked)
    except InvalidRequest as error:
        raise InvalidRequest(f"With its secrets masked, {error}") from None


def mask_line(line: str) -> str:
    """For a title or a label."""
    return mask_text(line)[:_LONGEST_LINE]


def mask_options(options: Sequence[JsonValue]) -> list[JsonValue]:
    """Those that hold a secret become text, numbered if need be, so that each still names one option."""
    shown = [mask(option) for option in options]
    taken = {option for option in options if isinstance(option, str)}
    for position, (option, masked) in enumerate(zip(options, shown, strict=True)):
        if masked != option:
            text = stem = masked if isinstance(masked, str) else canonical(masked)
            numbers = count(2)
            while text in taken:
                text = f"{stem} ({next(numbers)})"
            taken.add(text)
            shown[position] = text
    return shown


def mask_schema(schema: JsonValue, name: str = "") -> JsonValue:
    """A JSON Schema that allows no more than it did. `name` is that of the property which it describes."""
    if isinstance(schema, list):
        return [mask_schema(part, name) for part in schema]
    if not isinstance(schema, dict):
        return mask_text(schema) if isinstance(schema, str) else schema
    masked: dict[str, JsonValue] = {}
    for keyword, part in schema.items():
        if keyword == "properties" and isinstance(part, dict):
            masked[keyword] = {inner: mask_schema(entry, inner) for inner, entry in part.items()}
        elif keyword == "enum" and isinstance(part, list):  # An edit must not be able to choose a mask.
            masked[keyword] = [option for option in part if mask(option) == option]
        elif keyword == "const" and mask(part) != part:
            masked["not"] = {}
        elif keyword in _SAMPLES:
            masked[keyword] = MASK if part and is_secret_name(name) else mask(part)
        else:
            masked[keyword] = part if keyword in _SYNTAX else mask_schema(part, name)
    return masked
