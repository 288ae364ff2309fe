"""Getting erased bytes out of an SQLite file and its log, without holding up writers for long."""

import time
from collections.abc import Callable
from typing import Any

from .dialects import LOG_BYTES, Sqlite
from .store import Store
from .transaction import Tx

_REBUILT_UP_TO = 8 * 2**20  # A rebuild holds the lock throughout.
_FILLED_AT_ONCE = 2**20
_LOG_SECONDS = 10
_BRIEF_WAIT_SECONDS = 0.1

NOT_REBUILT = (
    "Scraps that SQLite left between rows when it moved them. The file is too large to rebuild without "
    "holding up clicks. Stop all that uses it, and run: "
    "sqlite3 {path} 'VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'"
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
    """A TRUNCATE checkpoint would run even beside a writer. A commit can start the log afresh as well."""
    dialect = store.dialect
    assert isinstance(dialect, Sqlite)

    def attempt(tx: Tx) -> bool:
        if not dialect.checkpoint(tx.connection, _BRIEF_WAIT_SECONDS):
            return False
        rewrite_first_page = f"PRAGMA user_version={_pragma(tx, 'user_version')}"
        _pragma(tx, "journal_size_limit=0")
        tx.connection.exec_driver_sql(rewrite_first_page)
        is_alone = dialect.log.stat().st_size < 2 * _pragma(tx, "page_size")
        _pragma(tx, f"journal_size_limit={LOG_BYTES}")
        return is_alone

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
