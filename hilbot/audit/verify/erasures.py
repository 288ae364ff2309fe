"""Checking that each blank record is one that a later erasure record lists."""

import hashlib
from array import array
from collections.abc import Iterator

from ...core.audit import AuditEvent
from ...core.erasure import is_erasure, remains


class Blanks:
    """The blank records that name one erasure record."""

    def __init__(self) -> None:
        self._bounds = array("q")  # The first and last of each stretch.
        self._hash = hashlib.sha256()

    def add(self, event: AuditEvent) -> None:
        if self._bounds and self._bounds[-1] == event.seq - 1:
            self._bounds[-1] = event.seq
        else:
            self._bounds.extend((event.seq, event.seq))
        self._hash.update(remains(event.seq, event.at, event.type, event.kind))

    @property
    def first(self) -> int:
        return self._bounds[0]

    def fault(self, erasure: AuditEvent | None, *, are_all: bool) -> str | None:
        """`are_all` is false if a filter may have left some out."""
        listed = _ranges(erasure)
        for seq in self._seqs():
            while listed and listed[-1].stop <= seq:
                listed.pop()
            if not listed or seq not in listed[-1]:
                return f"Record {seq} was blanked, and no erasure record accounts for it."
        assert erasure is not None
        is_whole = are_all or sum(map(len, _ranges(erasure))) == sum(1 for _ in self._seqs())
        if is_whole and self._hash.hexdigest() != erasure.data.get("sha256"):
            return f"Record {self.first} or another that record {erasure.seq} erased was changed afterwards."
        return None

    def _seqs(self) -> Iterator[int]:
        for first, last in zip(self._bounds[::2], self._bounds[1::2], strict=True):
            yield from range(first, last + 1)


def _ranges(erasure: AuditEvent | None) -> list[range]:
    """Highest first."""
    pairs = erasure.data["records"] if erasure and is_erasure(erasure) else None
    found = []
    for pair in pairs if isinstance(pairs, list) else ():
        match pair:
            case [int(first), int(last)]:
                found.append(range(first, last + 1))
    return found[::-1]
