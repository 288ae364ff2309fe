"""Masking the parts of what an agent sends, so that each is still valid in its place."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from pydantic import JsonValue
from pydantic_core import to_json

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


# Telling whether two calls have the same real values, when only masked ones may be stored.


def needs_digest(shown: Mapping[str, JsonValue]) -> bool:
    """Whether these arguments could stand for more than one call. A `SecretStr` does not count."""
    return MASK.encode() in to_json(shown)


def slow_digest(arguments: Mapping[str, JsonValue], run_id: str, key: str) -> str:
    """It takes tens of milliseconds and 16 MB on purpose, so call it off the event loop."""
    values, salt = (canonical(part).encode() for part in (dict(arguments), ["hilbot", run_id, key]))
    return hashlib.scrypt(hashlib.sha256(values).digest(), salt=salt, n=2**14, r=8, p=1, dklen=32).hex()


def peppered(digest: str, pepper: bytes) -> str:
    """What is stored. The pepper is not in the database, so a copy of that cannot even test a guess."""
    return hmac.new(pepper, f"hilbot arguments {digest}".encode(), "sha256").hexdigest()
