"""Of the processes that share a SQLite file, one at a time holds the socket. Slack allows an app only ten."""

import os
import sys
from pathlib import Path
from weakref import WeakSet


class SocketLock:
    def __init__(self, database: Path | None) -> None:
        """With no file, every process holds a socket of its own."""
        self._path = None if database is None else Path(f"{database.resolve()}.socket-lock")
        self._descriptor: int | None = None
        _locks.add(self)

    def try_to_take(self) -> bool:
        if self._path is None or sys.platform == "win32":
            return True
        import fcntl

        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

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
