"""SQLite's WAL-reset bug: https://sqlite.org/wal.html#walresetbug

Rarely, a commit that meets another connection's checkpoint is lost, and the file is damaged.
"""

import sqlite3

_FIXED = (3, 51, 3)
_BACKPORTS = ((3, 44, 6), (3, 50, 7))


def has_bug(version: tuple[int, int, int]) -> bool:
    return version < _FIXED and not any(version[:2] == fix[:2] and version >= fix for fix in _BACKPORTS)


def warning_for_shared_file() -> str | None:
    if not has_bug(sqlite3.sqlite_version_info):
        return None
    return (
        f"Another process shares this database, and Python's SQLite ({sqlite3.sqlite_version}) has the "
        "WAL-reset bug, which in rare cases corrupts a file that several write to. Use a Python with SQLite "
        "3.51.3 or later, one `hilbot serve` for all agents, or PostgreSQL."
    )
