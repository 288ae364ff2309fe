"""What the figures depend on: the machine, and above all its disk."""

import os
import platform
import sqlite3
import time
from pathlib import Path

import psutil

from .processes import MIB
from .race import Timings
from .report import milliseconds
from .timed_sandbox import QUIET_SECONDS

_PAGE = 4096
_SYNCS = 100


def describe(folder: Path) -> str:
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.resolve().is_relative_to(m.mountpoint)]
    disk = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / MIB / 1024:.0f} GiB, {disk}. "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}. "
        f"Writing and syncing 4 KiB takes {milliseconds(time_fsync(folder).median)}. "
        f"Load at the start: {os.getloadavg()[0]:.2f}."
    )


def time_fsync(folder: Path) -> Timings:
    """The least that a commit costs: one page written over in place, after a pause as before a click."""
    sync = getattr(os, "fdatasync", os.fsync)  # SQLite's and PostgreSQL's own choice.
    seconds = []
    with (folder / "fsync").open("wb", buffering=0) as file:
        file.write(bytes(_PAGE * _SYNCS))
        os.fsync(file.fileno())
        file.seek(0)
        for _ in range(_SYNCS):
            page = os.urandom(_PAGE)
            time.sleep(QUIET_SECONDS)
            began = time.monotonic()
            file.write(page)
            sync(file.fileno())
            seconds.append(time.monotonic() - began)
    return Timings(seconds)
