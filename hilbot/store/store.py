"""Blocking transactions on one connection."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from ..core.errors import SetupError, Unavailable
from . import migrations
from .dialects import Sqlite, dialect_for
from .last_hash import LastHash
from .transaction import SetAside, Tx

T = TypeVar("T")

_SETUP_FAULTS = (
    "not a database",
    "does not exist",
    "authentication failed",
    "permission denied",
    "readonly",
)


class Store:
    def __init__(self, url: str) -> None:
        self.dialect = dialect_for(url)
        self.unreadable: SetAside = {}
        self.last_hash: LastHash | None = None
        self._connection: Connection | None = None
        self._lock = threading.RLock()
        self._errors = (DBAPIError, self.dialect.engine.dialect.loaded_dbapi.Error)
        if isinstance(self.dialect, Sqlite):
            _sqlite_stores.add(self)

    def exists(self) -> bool:
        """Whether hilbot has used this database. Asking creates nothing."""
        if isinstance(self.dialect, Sqlite) and not self.dialect.path.exists():
            return False
        return self.read(lambda tx: inspect(tx.connection).has_table(migrations.VERSION_TABLE))

    def migrate(self) -> None:
        """Bring the tables up to date, or refuse a database from a newer release untouched."""
        try:
            current = self.read(lambda tx: migrations.is_current(tx.connection))
            self.read(lambda tx: self.dialect.prepare(tx.connection))
            if not current:
                self.write(lambda tx: migrations.upgrade(tx.connection))
        except Unavailable as error:
            if any(sign in str(error) for sign in _SETUP_FAULTS):
                raise SetupError(f"{error} Check HILBOT_DATABASE_URL.") from None
            raise

    def read(self, work: Callable[[Tx], T]) -> T:
        return self._run(work, begin=None)

    def write(self, work: Callable[[Tx], T], *, exclusive: bool = True) -> T:
        """Run `work` in a transaction. It may be run twice, so it must change nothing but the database."""
        return self._run(work, begin=exclusive)

    def write_each(self, works: Callable[[], Iterable[Callable[[Tx], T]]]) -> list[tuple[Tx, T] | Exception]:
        """Run several in one transaction, with one sync to disk. One that raises is undone alone."""

        def work_through(tx: Tx) -> list[tuple[Tx, T] | Exception]:
            results: list[tuple[Tx, T] | Exception] = []
            driver = tx.driver
            for work in works():
                if results:  # Or SQLite would keep the pages that each has changed, and soon in a file.
                    driver.execute("RELEASE work")
                driver.execute("SAVEPOINT work")
                try:
                    results.append((own := Tx(tx.connection, tx.unreadable, head=tx.head), work(own)))
                    tx.head = own.head
                except self._errors:
                    raise
                except Exception as error:
                    self.dialect.roll_back(tx.connection, "ROLLBACK TO work")
                    results.append(error)
            return results

        return self.write(work_through)

    def others_committed(self) -> bool:
        return self.read(lambda tx: self.dialect.others_committed(tx.connection))

    def tidy(self) -> None:
        """Do now what a later commit would otherwise have to do while someone waits for it."""
        if isinstance(dialect := self.dialect, Sqlite) and dialect.is_due_a_checkpoint and self._connection:
            self.read(lambda tx: dialect.checkpoint(tx.connection))

    def close(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
            if connection is not None:
                with suppress(*self._errors):
                    connection.invalidate()  # A plain close would first try to talk to a dead server.
                    connection.close()

    def _run(self, work: Callable[[Tx], T], begin: bool | None) -> T:
        with self._lock:
            # A kept connection may have died since its last use, which is worth one fresh try.
            may_retry = self._connection is not None and not isinstance(self.dialect, Sqlite)
            try:
                connection = self._connection = self._connection or self.dialect.connect()
                tx = Tx(connection, self.unreadable)
                if begin is None:
                    return work(tx)
                self.dialect.begin(connection, exclusive=begin)
                last_hash = self.last_hash if begin else None
                if last_hash and not last_hash.check(tx):  # What that did must stand even if `work` raises.
                    self.dialect.commit(connection, announce=True)
                    last_hash.keep(tx)
                    self.dialect.begin(connection, exclusive=True)
                    last_hash.check(tx)
                result = work(tx)
                may_retry = False  # A commit that fails may still have happened.
                self.dialect.commit(connection, announce=begin or tx.queued)
                if last_hash:
                    last_hash.keep(tx)
                return result
            except self._errors as error:
                self.close()
                if may_retry:
                    return self._run(work, begin)
                cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
                raise Unavailable(f"The database at {self.dialect.name} failed: {cause}.") from None
            except BaseException:
                if begin is not None:
                    self._roll_back()
                raise

    def _roll_back(self) -> None:
        try:
            if self._connection is not None:
                self.dialect.roll_back(self._connection)
        except self._errors:
            self.close()


# SQLite tracks its file locks in process memory. A child that inherited an open connection would
# think that it held its parent's locks, and could lose writes. So none is open across a fork.
_sqlite_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    _forking.stores = sorted(_sqlite_stores, key=id)
    for store in _forking.stores:
        store._lock.acquire()
        store.close()


def _after_fork() -> None:
    for store in _forking.stores:
        store._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
