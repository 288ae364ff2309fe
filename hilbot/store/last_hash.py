"""The audit chain's last hash, kept in a file so that it outlives a restore of the database.

The file is written after the commit and never synced. So it may lag, but it is never ahead by mistake.
"""

import hashlib
import logging
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..this_machine import state_folder
from . import audit_write
from .dialects import Postgres, Sqlite
from .transaction import Tx

log = logging.getLogger("hilbot")

_LINE_BYTES = 116


class Seen(NamedTuple):
    """An audit record that was in the database at that time."""

    seq: int
    hash: str  # Or the start of it.
    at: float

    def is_in_chain(self, tx: Tx) -> bool:
        return (audit_write.hash_of(tx, self.seq) or "").startswith(self.hash)


class LastHash:
    def __init__(self, dialect: Sqlite | Postgres, on_lost: Callable[[Tx, Seen], None]) -> None:
        self._folder = dialect.path.resolve().parent if isinstance(dialect, Sqlite) else state_folder()
        self._address = hashlib.sha256(os.fsencode(dialect.name)).hexdigest()[:8]
        self._on_lost = on_lost
        self._path: Path | None = None
        self._kept: Seen | None = None
        self._checked_at = 0.0
        self._warned = False

    def check(self, tx: Tx) -> bool:
        """Call this once the writers' lock is held. False if it has called `on_lost`."""
        tx.head = audit_write.head(tx)  # No extra query, as a transaction that appends needs it anyway.
        self._checked_at = time.time()
        self._kept = _read(self._path) if self._path else None
        if self._kept and self._kept[:2] == tx.head:
            return True
        if (chain := audit_write.chain_name(tx)) is None:
            self._path = None
            return True
        # Named for the chain, so that a new database neither trips over an old one's hash nor wipes it.
        # And for the address, so that a trial restore elsewhere cannot stop the real database.
        self._path = self._folder / f".last-hash-{chain}-{self._address}"
        self._kept = _read(self._path)
        # At a new address, it may be a backup of the database at an old one.
        found = (
            [self._kept]
            if os.path.exists(self._path)
            else map(_read, self._folder.glob(f".last-hash-{chain}-*"))
        )
        lost = [seen for seen in found if seen and not seen.is_in_chain(tx)]
        for seen in lost:
            self._on_lost(tx, seen)
        return not lost

    def keep(self, tx: Tx) -> None:
        """Call this after the commit of a transaction that was checked."""
        if self._path is None or tx.head is None or (self._kept and self._kept[:2] == tx.head):
            return
        seq, hash = tx.head
        line = f"{seq:020} {hash} {self._checked_at:020.6f}".encode()  # Of one width, to overwrite in place.
        try:
            if self._kept is None:
                self._folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600)
            try:
                os.write(descriptor, b"%s %08x\n" % (line, zlib.crc32(line)))
            finally:
                os.close(descriptor)
        except OSError as error:
            if not self._warned:
                log.warning(
                    "Cannot write %s: %s. Until this user can, a restored backup is noticed only from "
                    "Slack's threads. With PostgreSQL, XDG_STATE_HOME chooses another folder.",
                    self._path,
                    error.strerror,
                )
            self._warned = True


def _read(path: Path) -> Seen | None:
    """None if it is missing or damaged. Another process may be halfway through writing it."""
    with suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            line, _, checksum = os.read(descriptor, _LINE_BYTES).rpartition(b" ")
        finally:
            os.close(descriptor)
        if zlib.crc32(line) == int(checksum, 16):
            seq, hash, at = line.decode().split()
            return Seen(int(seq), hash, float(at))
    return None
