"""All that differs between SQLite and PostgreSQL: connecting, locking and hearing of others' commits."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from ..core.errors import SetupError
from ..core.wire import new_id

_LOCK_SECONDS = 10
LOG_BYTES = 4 * 2**20  # With a longer write-ahead log, a commit does not leave its checkpoint for later.
_COMMITS_A_CHECKPOINT = 60  # Fewer than fill that.
_PREPARED_STATEMENTS = 400  # A busy bot uses more than the default 100.
_ADVISORY_LOCK = int.from_bytes(b"hilbot")


class Sqlite:
    poll_seconds: float | None = 0.05

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise SetupError("A database in memory would lose decisions. Use sqlite:///path/to/hilbot.db.")
        if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
            raise SetupError(
                f"hilbot needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
                "Use a newer build of Python, or set HILBOT_DATABASE_URL to a PostgreSQL database."
            )
        self.path = Path(str(url.database)).expanduser().absolute()
        self.name = str(self.path)
        self.engine = create_engine(
            url.set(database=self.name),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            connect_args={"timeout": _LOCK_SECONDS, "check_same_thread": False},
        )
        self._data_version: int | None = None
        self._commits = 0
        self.log = Path(f"{self.path.resolve()}-wal")

    def connect(self) -> Connection:
        if not self.path.exists():
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))  # It holds prompts.
            except OSError as error:
                fix = "Set HILBOT_DATABASE_URL to a place that this user can write."
                raise SetupError(f"Cannot create {self.path}: {error.strerror}. {fix}") from None
        connection = self.engine.connect()
        connection.exec_driver_sql("PRAGMA synchronous=FULL")
        connection.exec_driver_sql("PRAGMA wal_autocheckpoint=0")  # See `checkpoint`.
        connection.exec_driver_sql(f"PRAGMA journal_size_limit={LOG_BYTES}")
        connection.exec_driver_sql(
            "PRAGMA secure_delete=ON"
        )  # Or a removed secret would stay in a free page.
        return connection

    def prepare(self, connection: Connection) -> None:
        # Changing the journal mode ignores the busy time-out, and processes may start together.
        give_up = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                _driver(connection).execute("PRAGMA journal_mode=WAL").fetchall()
                return
            except sqlite3.OperationalError:
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.02)

    def begin(self, connection: Connection, *, exclusive: bool) -> None:
        _driver(connection).execute("BEGIN IMMEDIATE")

    def commit(self, connection: Connection, *, announce: bool) -> None:
        _driver(connection).execute("COMMIT")
        self._commits += 1
        with suppress(OSError, sqlite3.Error):  # The commit stands, and the next one tries again.
            if self.log.stat().st_size > LOG_BYTES:
                self.checkpoint(connection)

    def roll_back(self, connection: Connection, statement: str = "ROLLBACK") -> None:
        _driver(connection).execute(statement)

    @property
    def is_due_a_checkpoint(self) -> bool:
        return self._commits >= _COMMITS_A_CHECKPOINT

    def checkpoint(self, connection: Connection, wait_seconds: float = 0) -> bool:
        """Copy the log into the file, and say whether all of it was.

        In most builds of SQLite, a checkpoint that meets another connection's write can corrupt the file
        (https://sqlite.org/wal.html#walresetbug). So a second connection holds the writers' lock meanwhile.
        """
        self._commits = 0
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", wait_seconds, uri=True)) as guard:
            try:
                guard.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:  # Someone is writing.
                return False
            [(busy, logged, copied)] = _driver(connection).execute("PRAGMA wal_checkpoint(PASSIVE)")
            return not busy and logged == copied

    def others_committed(self, connection: Connection) -> bool:
        before = self._data_version
        self._data_version = _driver(connection).execute("PRAGMA data_version").fetchone()[0]
        return bool(before != self._data_version)

    def listen(self, hint: Callable[[], None], stopped: threading.Event) -> None:
        """SQLite cannot call us, so `others_committed` is polled."""


class Postgres:
    poll_seconds: float | None = None

    def __init__(self, url: URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._sender = new_id()
        # These bound how long a dead server, or a frozen replica that holds the lock, can stall the rest.
        defaults = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
                poolclass=NullPool,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
            )
        except ImportError:
            raise SetupError("PostgreSQL needs psycopg. Install hilbot with its `postgres` extra.") from None

    def connect(self) -> Connection:
        connection = self.engine.connect()
        connection.exec_driver_sql(
            f"SET idle_in_transaction_session_timeout = '{_LOCK_SECONDS}s';"
            f"SET lock_timeout = '{_LOCK_SECONDS * 2}s';"
            "SET default_transaction_isolation = 'read committed'"
        )
        _driver(connection).prepared_max = _PREPARED_STATEMENTS
        return connection

    def prepare(self, connection: Connection) -> None:
        """PostgreSQL needs no lasting setting."""

    def begin(self, connection: Connection, *, exclusive: bool) -> None:
        # The audit chain needs writers in single file anyway, so one lock gives SQLite's simple model.
        lock = f"; SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})" if exclusive else ""
        _driver(connection).execute(f"BEGIN{lock}", prepare=False)

    def commit(self, connection: Connection, *, announce: bool) -> None:
        # A transaction that wrote nothing has no id. A notice would wake every replica, and cost a sync.
        notify = (
            f"SELECT pg_notify('hilbot', '{self._sender}') WHERE txid_current_if_assigned() IS NOT NULL; "
        )
        _driver(connection).execute(f"{notify if announce else ''}COMMIT", prepare=False)

    def roll_back(self, connection: Connection, statement: str = "ROLLBACK") -> None:
        """Out of psycopg's sight, as it would drop its prepared statements, and `Needs` rolls back often."""
        import psycopg

        result = _driver(connection).pgconn.exec_(statement.encode())
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)

    def others_committed(self, connection: Connection) -> bool:
        return False

    def listen(self, hint: Callable[[], None], stopped: threading.Event) -> None:
        threading.Thread(target=self._listen, args=(hint, stopped), name="hilbot-listen", daemon=True).start()

    def _listen(self, hint: Callable[[], None], stopped: threading.Event) -> None:
        while not stopped.is_set():
            try:
                with self.engine.connect() as connection:
                    connection.exec_driver_sql("LISTEN hilbot")
                    hint()  # For whatever was committed while nobody listened.
                    while not stopped.is_set():
                        for notice in _driver(connection).notifies(timeout=1):
                            if notice.payload != self._sender:
                                hint()
            except Exception:  # Wake-ups are only hints, and readers also poll.
                stopped.wait(0.5)


def dialect_for(text: str) -> Sqlite | Postgres:
    try:
        url = make_url(text)
        backend = url.get_backend_name()
    except (ArgumentError, ValueError):
        backend = ""
    if backend == "sqlite":
        return Sqlite(url)
    if backend in ("postgresql", "postgres"):
        return Postgres(url)
    raise SetupError("HILBOT_DATABASE_URL must look like sqlite:///hilbot.db or postgresql://user@host/name.")


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection
