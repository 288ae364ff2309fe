"""The handle that queries run on."""

import logging
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from sqlalchemy import ClauseElement, Connection, CursorResult, Executable, Select, Table
from sqlalchemy.sql.compiler import SQLCompiler

from ..core.audit import AuditEvent
from ..core.errors import Unavailable
from ..core.request import Request

log = logging.getLogger("hilbot")

Query = TypeVar("Query", bound="Select[*tuple[Any, ...]]")
SetAside = dict[str, set[str | int]]  # The ids of unreadable rows, by table.

_compiled: dict[tuple[object, ...], tuple[str, dict[str, Any], list[str] | None]] = {}


class UnreadableRow(Unavailable):
    """A row is damaged."""


@dataclass
class Tx:
    connection: Connection
    unreadable: SetAside = field(default_factory=dict)  # The store's own, so it outlives this transaction.
    # What the process must be told of once this commits.
    changed: list[Request] = field(default_factory=list)
    events: list[AuditEvent] = field(default_factory=list)
    queued: bool = False
    head: tuple[int, str] | None = None  # The number and hash of the last audit record, once it is known.
    driver: Any = field(init=False)  # The connection of sqlite3 or psycopg.

    def __post_init__(self) -> None:
        self.driver = self.connection.connection.driver_connection

    def run(self, statement: Executable, /, **parameters: Any) -> CursorResult[Any]:
        return self.connection.execute(statement, parameters)

    def direct(self, statement: ClauseElement, /, **parameters: Any) -> Any:
        """The driver's own cursor, for the few constant statements between a click and its agent.

        It skips SQLAlchemy's execution layer, and so converts no types. On SQLite that takes about a quarter
        off a click's transaction, disk sync included.
        """
        dialect = self.connection.dialect
        key = (statement, dialect.name, *parameters)
        if (known := _compiled.get(key)) is None:
            compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=list(parameters)))
            constants = {name: bind.value for bind, name in compiled.bind_names.items()}
            known = _compiled[key] = compiled.string, constants, compiled.positiontup
        sql, constants, order = known
        values = constants | parameters
        return self.driver.execute(sql, values if order is None else [values[name] for name in order])

    def set_aside(self, table: Table, row_id: str | int, why: str) -> UnreadableRow:
        """Have this process pass over a damaged request or outbox row. The next start tries it again."""
        message = f"Row {row_id} of {table.name} cannot be read, and is set aside: {why}"
        if row_id not in self.unreadable.get(table.name, ()):
            self.unreadable.setdefault(table.name, set()).add(row_id)
            log.error("%s", message)
        return UnreadableRow(message)

    def skip_set_aside(self, query: Query, table: Table) -> Query:
        ids = self.unreadable.get(table.name)
        return query.where(table.c.id.not_in(ids)) if ids else query

    def upsert(self, table: Table) -> Any:
        """An INSERT that has the `on_conflict_…` methods."""
        if self.connection.dialect.name == "sqlite":
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
