"""Large content, held as JSON text. A vote, a claim or a wait never reads it, and so never parses it."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .giving_way import then_give_way
from .kinds.base import Kind
from .sizes import LARGE, exceeds
from .slow_work import outside_transaction

K = TypeVar("K", bound=Kind)

_LONGEST_AT_HAND = 2000
_QUICKLY_PARSED = 20_000  # Values. Long strings take little time.


class Packed:
    """Mixed into a kind. It has the kind's small fields, and parses its text when another is read."""

    if TYPE_CHECKING:  # Pydantic would take them for fields.
        packed_text: str
        _kind: type[Kind]

    def __getattr__(self, name: str) -> Any:
        if name not in self._kind.model_fields:
            raise AttributeError(name)
        return getattr(self.unpacked(), name)

    def __eq__(self, other: object) -> bool:
        return self.unpacked() == (other.unpacked() if isinstance(other, Packed) else other)

    def model_copy(self, **options: Any) -> Kind:
        return self.unpacked().model_copy(**options)

    def model_dump(self, **options: Any) -> dict[str, Any]:
        return self.unpacked().model_dump(**options)

    def model_dump_json(self, **options: Any) -> str:
        return self.unpacked().model_dump_json(**options)

    @property
    def small_fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self._kind.model_fields}

    def unpacked(self) -> Kind:
        text, kind = self.packed_text, self._kind
        kept = vars(self) if _this.latest is None else _this.latest
        if kept.get("_unpacked_from") is not text:
            kept.update(_unpacked_from=None, _unpacked=None)  # Or there would be two in memory.
            if sum(map(text.count, ",[{")) < _QUICKLY_PARSED:
                whole = kind.from_stored(text)
            else:
                whole = outside_transaction(text, lambda: then_give_way(kind.from_stored, text), text)
            kept.update(_unpacked_from=text, _unpacked=whole)
        return cast(Kind, kept["_unpacked"])


class _Thread(threading.local):
    latest: dict[str, Any] | None = None


_this = _Thread()


@contextmanager
def unpacking_one_at_a_time() -> Iterator[None]:
    """Parsed JSON can take 40 times the room of its text. Here only the latest is kept, and not for long."""
    _this.latest = {}
    try:
        yield
    finally:
        _this.latest = None


def packed(content: K) -> K:
    """The same content, packed if it is large. A review's changes with each output, so it never is."""
    if isinstance(content, Packed) or content.has_card_for_each_revision or not exceeds(content, LARGE):
        return content
    small = {name for name, value in content if not exceeds(value, _LONGEST_AT_HAND)}
    dumped = json.loads(content.model_dump_json(include=small))
    plain = {name: value for name, value in dumped.items() if value == getattr(content, name)}  # No models.
    return restored(type(content), plain, then_give_way(content.model_dump_json))


def unpacked(content: K) -> K:
    return cast(K, content.unpacked()) if isinstance(content, Packed) else content


def restored(kind: type[K], small_fields: Mapping[str, Any], text: str) -> K:
    content = _packed_kind(kind).model_construct()
    vars(content).clear()  # A default must not stand in for a field that is in the text.
    vars(content).update(small_fields, packed_text=text, _kind=kind)
    return cast(K, content)


@cache
def _packed_kind(kind: type[Kind]) -> type[Kind]:
    return type(f"Packed{kind.__name__}", (Packed, kind), {"__module__": __name__})
