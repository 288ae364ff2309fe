"""Masks secrets in JSON values. Each part is visited once."""

from __future__ import annotations

import json
import operator
from collections.abc import Collection, Mapping
from itertools import count, pairwise
from typing import TYPE_CHECKING, cast

from .names import describes_a_secret, is_public, is_secret_name, is_secret_pair
from .shapes import MASK, mask_command_words
from .text import is_flag_value, mask_text

if TYPE_CHECKING:
    from pydantic import JsonValue

_ARGUMENT_PARTS = ("arguments", "before", "after")
_LABEL_KEYS = ("name", "Name", "key", "Key")
_VALUE_KEYS = ("value", "Value")
_HAS_NO_TEXT = frozenset([int, float, bool, type(None)])
_MOST_REMEMBERED = 4096


def mask(value: JsonValue) -> JsonValue:
    """A copy with secrets masked at any depth, both by their shape and by the name they are under.

    Args:
        value: Text, or any other JSON value.
    """
    return _Masker(copies=True).value(value, None)


def mask_arguments(
    arguments: Mapping[str, JsonValue], revealed: Collection[str] = ()
) -> dict[str, JsonValue]:
    """Like `mask`, but the `revealed` arguments stay as they are. Parts with no secret are not copied."""
    masked, spared = _Masker().members(arguments, None), set(revealed)
    if not spared:
        return masked
    pairs = zip(arguments.items(), masked.items(), strict=True)
    return dict(given if given[0] in spared else shown for given, shown in pairs)


def mask_edited(
    arguments: Mapping[str, JsonValue], edited: Collection[str], revealed: Collection[str]
) -> dict[str, JsonValue]:
    """For arguments that were masked before the `edited` ones changed. A label can make a value secret."""
    names = [name for name in (*edited, *_LABEL_KEYS, *_VALUE_KEYS) if name in arguments]
    return {**arguments, **mask_arguments({name: arguments[name] for name in names}, revealed)}


def mask_record(record: Mapping[str, JsonValue], revealed: Collection[str] = ()) -> dict[str, JsonValue]:
    """The parts of an audit record, each masked. Those that hold arguments keep the `revealed` ones."""
    masker = _Masker(copies=True)
    return {
        part: mask_arguments(value, revealed)
        if part in _ARGUMENT_PARTS and isinstance(value, dict)
        else masker.value(value, None)
        for part, value in record.items()
    }


def holds_mask(value: JsonValue) -> bool:
    """Whether some part is hidden, by a mask or as pydantic hides a `SecretStr`."""
    text = json.dumps(value)
    return MASK in text or "'**********')" in text


class _Masker:
    """In its methods, `under` is the secret's name that the value stands under, if there is one."""

    def __init__(self, *, copies: bool = False) -> None:
        self._copies = copies
        self._texts: dict[str, str] = {}  # Records repeat their names, and many of their values.

    def value(self, value: JsonValue, under: str | None) -> JsonValue:
        if isinstance(value, str):
            is_open = under is None or not value or is_public(under, value)
            return self._text(value) if is_open else MASK
        if isinstance(value, dict):
            masked = self.members(value, under)
            is_same = list(masked) == list(value) and all(map(operator.is_, masked.values(), value.values()))
            return value if is_same and not self._copies else masked
        if isinstance(value, list):
            items = self._items(value, under) if value else []
            return value if not self._copies and all(map(operator.is_, items, value)) else items
        return value if under is None or value is None or isinstance(value, bool) else MASK

    def members(self, members: Mapping[str, JsonValue], under: str | None) -> dict[str, JsonValue]:
        masked: dict[str, JsonValue] = {}
        numbers = count(2)
        for name, item in members.items():
            shown = stem = self._text(name)
            while shown != name and (shown in masked or shown in members):  # No member may displace another.
                shown = f"{stem} ({next(numbers)})"
            if under is not None and describes_a_secret(name, item):
                masked[shown] = self.value(item, None)
            else:
                masked[shown] = self.value(item, _secret_name(name, stem, members) or under)
        return masked

    def _items(self, items: list[JsonValue], under: str | None) -> list[JsonValue]:
        if under is None and _HAS_NO_TEXT.issuperset(map(type, items)):
            return [*items]
        if len(items) > 1 and all(isinstance(item, str) for item in items):
            items = [*mask_command_words(cast(list[str], items))]
        return [
            self.value(
                item, under or (before if isinstance(before, str) and is_flag_value(before, item) else None)
            )
            for before, item in pairwise([None, *items])
        ]

    def _text(self, text: str) -> str:
        if (masked := self._texts.get(text)) is None:
            if len(self._texts) == _MOST_REMEMBERED:
                self._texts.clear()
            masked = self._texts[text] = mask_text(text)
        return text if masked == text else masked


def _secret_name(name: str, masked_name: str, members: Mapping[str, JsonValue]) -> str | None:
    if is_secret_name(name) or (masked_name != name and is_secret_name(masked_name)):
        return name
    if name in _VALUE_KEYS:  # Environment variables and headers often come as {"name": …, "value": …}.
        labels = (members.get(key) for key in _LABEL_KEYS)
        return next((label for label in labels if isinstance(label, str) and is_secret_name(label)), None)
    item = members[name]
    return (
        name if isinstance(item, str | int) and len(name) == 3 and is_secret_pair(name, str(item)) else None
    )
