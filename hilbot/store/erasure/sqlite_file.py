"""Getting erased bytes out of an SQLite file and its log, without holding up writers for long."""

import time
from collections.abc import Callable
from typing import Any

from ..dialects import Sqlite
from ..store import Store
from ..transaction import Tx

_REBUILT_UP_TO = 8 * 2**20  # A rebuild holds the lock throughout.
_FILLED_AT_ONCE = 2**20
_LOG_SECONDS = 10
_BRIEF_WAIT_MS = 100

NOT_REBUILT = (
    "Scraps that SQLite left between rows when it moved them. The file is too large to rebuild without "
    "holding up clicks. At a quiet time, run: sqlite3 {path} 'VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'"
)
LOG_IN_USE = "SQLite's log, {path}-wal, as another program keeps a read open. Close it, and run this again."


def scrub(store: Store, write: Callable[[Callable[[Tx], Any]], Any]) -> list[str]:
    """Returns what is left. `write` runs a transaction, and then lets other writers in."""
    assert isinstance(store.dialect, Sqlite)
    size = store.read(lambda tx: _pragma(tx, "page_count") * _pragma(tx, "page_size"))
    if size <= _REBUILT_UP_TO:
        store.read(lambda tx: tx.connection.exec_driver_sql("VACUUM"))
    else:
        _zero_free_pages(store, write)
    left = [NOT_REBUILT] * (size > _REBUILT_UP_TO) + [LOG_IN_USE] * (not empty_log(store))
    return [text.format(path=store.dialect.path) for text in left]


def empty_log(store: Store) -> bool:
    def attempt(tx: Tx) -> bool:
        usual = _pragma(tx, "busy_timeout")
        _pragma(tx, "wal_checkpoint(PASSIVE)")  # Does the copying with no lock.
        _pragma(tx, f"busy_timeout={_BRIEF_WAIT_MS}")
        try:
            return _pragma(tx, "wal_checkpoint(TRUNCATE)") == 0
        finally:
            _pragma(tx, f"busy_timeout={usual}")

    give_up = time.monotonic() + _LOG_SECONDS
    while not (is_empty := store.read(attempt)) and time.monotonic() < give_up:
        time.sleep(0.2)
    return is_empty


def _zero_free_pages(store: Store, write: Callable[[Callable[[Tx], Any]], Any]) -> None:
    """Pages are zeroed as they are freed, but 0.1.0 did not do that. So take them all, and free them anew."""

    def run(sql: str) -> int:
        return int(write(lambda tx: tx.connection.exec_driver_sql(sql).rowcount))

    page_size = store.read(lambda tx: _pragma(tx, "page_size"))
    while free := store.read(lambda tx: _pragma(tx, "freelist_count")):
        zeros = min(free * page_size, _FILLED_AT_ONCE)
        run(f"INSERT INTO hilbot_facts VALUES ('zeros:' || hex(randomblob(8)), zeroblob({zeros}))")
    while run(
        "DELETE FROM hilbot_facts WHERE name = (SELECT min(name) FROM hilbot_facts WHERE name GLOB 'zeros:*')"
    ):
        pass


def _pragma(tx: Tx, name: str) -> int:
    return int(tx.connection.exec_driver_sql(f"PRAGMA {name}").all()[0][0])
