"""The rules that records must keep, whether they come from the database or from an export."""

import json
from typing import NamedTuple

from ...core.audit import GENESIS, AuditEvent, link
from ...core.erasure import erased_by
from ...core.errors import SetupError
from ..record import Record
from .erasures import Blanks

_KNOWN_VERSION = 1


class Broken(Exception):
    """A finding: the record is not as it was written. The message names the first place."""


class Link(NamedTuple):
    """A checked place in the chain. It has no event if a filter left that out."""

    seq: int
    hash: str
    event: AuditEvent | None = None


class Chain:
    """Takes records in order, and raises `Broken` at the first that does not fit."""

    def __init__(self) -> None:
        self.seq, self.hash = 0, GENESIS
        self.erased = 0
        self.unaccounted: dict[int, Blanks] = {}  # By the erasure record that is still to come.
        self._has_omitted = False

    def add(self, record: Record) -> None:
        seq = record.seq
        self._expect(seq)
        if record.is_altered:
            raise Broken(f"Record {seq} was changed: its content does not match its digest.")
        if link(record.previous, record.digest) != record.hash:
            raise Broken(f"Record {seq} was changed: its hash does not match its digest and the hash before.")
        if record.event is None or record.event.version != _KNOWN_VERSION:
            _refuse_newer(record)
            raise Broken(f"Record {seq} was replaced: its content is not an audit event.")
        self._expect(record.event.seq)
        if record.previous != self.hash:
            raise Broken(
                f"Record {self.seq} is not the one that record {seq} follows. One of them was replaced."
                if self.seq
                else "Record 1 is not the start of the chain. It was replaced."
            )
        self.seq, self.hash = seq, record.hash
        if seq in self.unaccounted:
            self.account(seq, record.event, are_all=not self._has_omitted)
        if record.is_erased:
            self.unaccounted.setdefault(erased_by(record.event) or 0, Blanks()).add(record.event)
            self.erased += 1

    def account(self, seq: int, erasure: AuditEvent | None, *, are_all: bool = False) -> None:
        if fault := self.unaccounted.pop(seq).fault(erasure, are_all=are_all):
            raise Broken(fault)

    def finish(self) -> None:
        """There are no more records, so none can account for a blank one."""
        for seq in list(self.unaccounted):
            self.account(seq, None)

    def add_omitted(self, seq: int, digest: str) -> None:
        self._expect(seq)
        self.seq, self.hash = seq, link(self.hash, digest)
        self._has_omitted = True

    def _expect(self, seq: int) -> None:
        if seq > self.seq + 1:
            raise Broken(f"Record {self.seq + 1} is missing: record {seq} is in its place.")
        if seq <= self.seq:
            raise Broken(f"Record {seq} was inserted or repeated: record {self.seq + 1} should come next.")


def _refuse_newer(record: Record) -> None:
    try:
        is_newer = json.loads(record.body)["version"] > _KNOWN_VERSION
    except (ValueError, TypeError, KeyError, RecursionError):
        return
    if is_newer:
        raise SetupError(
            f"Record {record.seq} is from a newer hilbot, so it was not checked. Upgrade hilbot."
        )
