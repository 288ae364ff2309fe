"""Python values as JSON and as text, for a person to read, and edits of them as Python values again."""

import dataclasses
import json
import math
import re
import typing
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag
from functools import lru_cache
from pathlib import PurePath
from types import UnionType
from typing import Any, TypeGuard
from uuid import UUID

from pydantic import BaseModel, JsonValue
from pydantic_core import to_jsonable_python

from ..core.errors import InvalidRequest
from ..core.masking import MASK, mask, mask_text
from ..core.schemas import Schema, Shapes
from ..core.wire import MAX_DEPTH, MAX_TEXT_BYTES

# The objects through which frameworks give a tool its run. They are no part of what the model asked for.

# By package and name, so that no framework has to be imported.
_CONTEXTS = {
    ("agents", "RunContextWrapper"),
    ("langchain_core", "BaseRunManager"),
    ("langgraph", "BaseStore"),
    ("langgraph", "Runtime"),
    ("langgraph", "ToolRuntime"),
    ("mcp", "Context"),
    ("pydantic_ai", "RunContext"),
}


def is_context(kind: type) -> bool:
    return _is_context(kind)


@lru_cache(maxsize=1024)  # It is asked of every record in an argument.
def _is_context(kind: type) -> bool:
    return any(_name_of(base) in _CONTEXTS for base in kind.__mro__)


def declared_contexts(function: Callable[..., Any]) -> set[str]:
    """Parameters for LangChain's config, state or chat. These are plain data, so only annotations tell."""
    try:
        hints = typing.get_type_hints(function, include_extras=True)
    except (NameError, TypeError, AttributeError):  # LangChain cannot read these either, so passes none.
        return set()
    return {name for name, hint in hints.items() if _declares_context(hint)}


def _declares_context(hint: object) -> bool:
    if typing.get_origin(hint) in (typing.Union, UnionType):
        return any(map(_declares_context, typing.get_args(hint)))
    if typing.get_origin(hint) is typing.Annotated:
        kind, *marks = typing.get_args(hint)
        return _declares_context(kind) or any(map(_injects_chat, marks))
    return isinstance(hint, type) and _name_of(hint) == ("langchain_core", "RunnableConfig")


def _injects_chat(mark: object) -> bool:
    """Any other single field of the state, such as an account's id, may be what must be judged."""
    is_state = _name_of(mark if isinstance(mark, type) else type(mark)) == ("langgraph", "InjectedState")
    return is_state and getattr(mark, "field", None) in (None, "messages")


def _name_of(kind: type) -> tuple[str, str]:
    return str(kind.__module__).partition(".")[0], kind.__name__


# Python values as JSON and as text, for a person to read.

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_MODULES_OF_VALUES = {"fractions", "ipaddress", "pydantic.networks", "zoneinfo"}
_MOST_DIGITS = 4299  # Python and JSON parsers stop at 4,300 characters, of which one may be a sign.
_TOO_LARGE = 10**_MOST_DIGITS


def json_form(
    value: object, live: list[object] | None = None, depth: int = 0, *, with_hidden: bool = False
) -> JsonValue:
    """All of `value`, unmasked. Objects that are not data are shown by `repr`, and added to `live`.

    So is a record with private state, though its fields are shown.
    `with_hidden` includes the fields that are marked with `repr=False`.
    """
    if depth > MAX_DEPTH:
        raise InvalidRequest(f"holds itself, or is nested over {MAX_DEPTH} deep. Pass a flatter value")
    if type(value) is str:  # By far the commonest, so it is spared the other tests.
        return valid_unicode(value)

    def each(items: Iterable[object]) -> list[JsonValue]:
        return [json_form(item, live, depth + 1, with_hidden=with_hidden) for item in items]

    if type(value) is dict and all(type(key) is str and key.isascii() for key in value):  # And so is this.
        return dict(zip(value, each(value.values()), strict=True))
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        if abs(value) >= _TOO_LARGE:
            raise InvalidRequest(f"holds a number of over {_MOST_DIGITS:,} digits. Pass it as text")
        return int(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, str | Decimal | PurePath | UUID | timedelta):
        return valid_unicode(str(value))
    if isinstance(value, bytes | bytearray):
        return repr(bytes(value))
    if isinstance(value, list | tuple | deque):
        return each(value)
    if isinstance(value, set | frozenset):
        return sorted(each(value), key=repr)  # A set's own order differs between processes.
    if is_context(type(value)):
        if live is not None:
            live.append(value)
        return f"<{type(value).__name__}>"
    if (entries := _entries(value, with_hidden)) is not None:
        if live is not None and _has_private_state(value, entries):
            live.append(value)
        keys = [key if isinstance(key, str) else json.dumps(key) for key in each(entries)]
        if len(set(keys)) < len(keys):  # As 1 and "1" would: neither may hide the other.
            return each([{key: item} for key, item in entries.items()])
        return dict(zip(keys, each(entries.values()), strict=True))
    if live is not None:
        live.append(value)
    # With its address in it, a keyed request would have other content after a restart.
    return valid_unicode(_ADDRESS.sub("", repr(value)))


def described_in(value: object, place: str) -> Iterator[str]:
    """Where the JSON has text about a value, such as `Env.PROD` or `b'prod'`, and not the value's own.

    A place is an argument's name, then `.key` for a member and `.*` for any item.
    """
    if type(value) in (str, int):
        return
    if isinstance(value, Enum):
        yield place
    elif isinstance(value, list | tuple | deque | set | frozenset):
        for item in value:
            yield from described_in(item, f"{place}.*")
    elif not is_context(type(value)) and (entries := _entries(value)) is not None:
        for key, item in entries.items():
            if type(key) is str:
                yield from described_in(item, f"{place}.{valid_unicode(key)}")
            elif any(described_in([key, item], place)):
                yield place
    elif not isinstance(value, str | Decimal | PurePath | UUID | timedelta | date | time):
        yield from [place] * isinstance(json_form(value), str)


def _entries(value: object, with_hidden: bool = False) -> Mapping[object, object] | None:
    """A mapping's or a record's contents. `repr=False` is how a field is marked as secret."""
    if isinstance(value, dict):
        return value
    if isinstance(value, BaseModel):
        hidden = {name for name, field in type(value).model_fields.items() if not field.repr}
        return {name: MASK if name in hidden and not with_hidden else item for name, item in value}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = dataclasses.fields(value)
        return {f.name: getattr(value, f.name, None) if f.repr or with_hidden else MASK for f in fields}
    return None


def _has_private_state(record: object, entries: Mapping[object, object]) -> bool:
    if isinstance(record, dict):
        return False
    unlisted = getattr(record, "__dict__", {}).keys() - entries.keys()
    return bool(unlisted or (isinstance(record, BaseModel) and record.__pydantic_private__))


def is_record(value: object) -> bool:
    return _entries(value) is not None


def is_shown_whole(value: object) -> bool:
    """Whether its `repr` says all that there is to it."""
    return type(value) in (range, complex, timezone) or type(value).__module__ in _MODULES_OF_VALUES


def valid_unicode(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def as_text(value: object, *, masked: bool = False) -> str:
    """A result in words: JSON for containers and records, and `str` for the rest."""
    if isinstance(value, list | tuple | set | frozenset) or is_record(value):
        with suppress(InvalidRequest):  # One that holds itself has no JSON, and is still a result.
            form = json_form(value)
            return json.dumps(mask(form) if masked else form, indent=2, ensure_ascii=False)
    text = valid_unicode(str(value))
    return mask_text(text) if masked else text


def error_text(error: BaseException | str) -> str:
    if isinstance(error, str):
        return error
    with suppress(Exception):  # An error that cannot be printed must still be recorded.
        if words := str(error):
            return f"{type(error).__name__}: {words}"
    return type(error).__name__


def fit_for_record(text: str) -> str:
    """`text` masked, and within the size that a record takes. A cut is declared."""
    encoded = mask_text(valid_unicode(text)).encode()
    if len(encoded) <= MAX_TEXT_BYTES:
        return encoded.decode()
    notice = f"This is {len(encoded):,} bytes, and the limit is 1 MB. Only its start follows.\n\n"
    return notice + encoded[: MAX_TEXT_BYTES - len(notice)].decode(errors="ignore")


# An `Enum` argument is shown as `Env.PROD`, so an edit picks among its members in that form.


def is_member(value: object) -> TypeGuard[Enum]:
    return isinstance(value, Enum) and not isinstance(value, Flag)  # Flags combine, so no menu holds them.


def members_beside(member: Enum) -> dict[str, Enum]:
    """All of its enumeration's members, by how they are shown."""
    return {str(json_form(each)): each for each in type(member)}


def with_menus(schema: Schema, members: Mapping[str, Enum]) -> Schema:
    """`schema`, in which each of these arguments takes the members that it allowed by their values."""
    menus = {name: _menu(schema, name, member) for name, member in members.items()}
    return schema | {"properties": schema.get("properties", {}) | menus} if menus else schema


def _menu(schema: Schema, name: str, member: Enum) -> Schema:
    allowed, takes_none = None, False
    with suppress(AttributeError, LookupError, RecursionError, TypeError):  # Nothing usable is declared.
        shapes = Shapes(schema)
        entry = shapes.resolve(schema)["properties"][name]
        allowed, takes_none = (shapes.single(entry) or {}).get("enum"), shapes.takes_none(entry)
    labels = [
        label
        for label, each in members_beside(member).items()
        if allowed is None or each is member or to_jsonable_python(each, serialize_unknown=True) in allowed
    ]
    return {"enum": [*labels, *[None] * takes_none]}
