"""Which process holds Slack's socket, and whether Slack counts more sockets than there are bots."""

import logging
import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakSet

from ..core.errors import Unavailable
from ..core.timings import timings
from ..slack.client.socket_mode import UNEXPLAINED
from ..store import leases
from ..store.database import Database

log = logging.getLogger("hilbot")


# Of the processes that share a SQLite file, one at a time holds the socket. Slack allows an app only ten.

_PLACES = 5  # The holder's, and those of its stand-ins.


class SocketLock:
    """A suspended process keeps its lock. So holders touch theirs, and a stand-in takes the next one."""

    def __init__(self, database: Path | None) -> None:
        """With no file, every process holds a socket of its own."""
        self._path = None if database is None else Path(f"{database.resolve()}.socket-lock")
        self._descriptor: int | None = None
        self._touches: dict[int, tuple[int, float]] = {}  # Each place's last touch, and when it was seen.
        _locks.add(self)

    @property
    def is_shared(self) -> bool:
        return self._path is not None

    def try_to_take(self) -> bool:
        if self._path is None or sys.platform == "win32":
            return True
        import fcntl

        for place in range(_PLACES):
            self._descriptor = os.open(f"{self._path}{place or ''}", os.O_CREAT | os.O_RDWR, 0o600)
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                touched = os.fstat(self._descriptor).st_mtime_ns
                self.close()
                if not self._has_stalled(place, touched):
                    return False
            else:
                os.utime(self._descriptor)
                return True
        return False

    async def beat(self) -> None:
        if self._descriptor is not None:
            os.utime(self._descriptor)

    def _has_stalled(self, place: int, touched: int) -> bool:
        """By this process's own watch, as the file's time misleads after the machine has slept."""
        if place not in self._touches or self._touches[place][0] != touched:
            self._touches[place] = touched, time.monotonic()
        return time.monotonic() - self._touches[place][1] > timings.lock_stalled

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)


_locks: WeakSet[SocketLock] = WeakSet()


def _close_inherited() -> None:
    # A child's copy would keep the lock held after its parent had gone.
    for lock in _locks:
        lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)


# Comparing the sockets that Slack counts with the bots that are alive.


class SocketCount:
    def __init__(self, database: Database) -> None:
        self.unexplained = 0
        self._database = database

    async def compare(self, sockets: int) -> None:
        """Slack gives the number only when a socket opens."""
        with suppress(Unavailable):
            # This bot is alive, even if it has just woken and its lease has run out.
            bots = (
                await self._database.read(partial(leases.count, prefix=leases.BOT_LEASES, now=time.time()))
                or 1
            )
            before, self.unexplained = self.unexplained, max(sockets - bots, 0)
            if self.unexplained > before:
                log.warning(UNEXPLAINED.format(sockets=sockets, bots=bots))
