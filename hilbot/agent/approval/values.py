"""Python values as JSON and as text, for a person to read."""

import dataclasses
import json
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

from pydantic import BaseModel, JsonValue

from ...core.errors import InvalidRequest
from ...core.masking import MASK, mask, mask_text
from ...core.wire import MAX_DEPTH, MAX_TEXT_BYTES
from .contexts import is_context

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
