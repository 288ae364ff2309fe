"""A temporary SQLite database, for data that may not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..core.errors import SetupError


@contextmanager
def temporary_database(schema: str) -> Iterator[sqlite3.Connection]:
    """With an empty name, SQLite makes a private file that is gone once it is closed."""
    with closing(sqlite3.connect("")) as database:
        try:
            database.executescript(f"PRAGMA journal_mode=OFF; {schema}")
            yield database
        except sqlite3.OperationalError as error:
            raise SetupError(f"A temporary file failed: {error}. Set TMPDIR to a folder with room.") from None
