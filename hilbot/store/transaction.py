"""The handle that queries run on."""

from dataclasses import dataclass, field
from typing import Any, cast

from sqlalchemy import ClauseElement, Connection, CursorResult, Executable, Table
from sqlalchemy.sql.compiler import SQLCompiler

from ..core.audit import AuditEvent
from ..core.request import Request

_compiled: dict[tuple[object, ...], tuple[str, dict[str, Any], list[str] | None]] = {}


@dataclass
class Tx:
    connection: Connection
    # What the process must be told of once this commits.
    changed: list[Request] = field(default_factory=list)
    events: list[AuditEvent] = field(default_factory=list)
    queued: bool = False

    def run(self, statement: Executable, /, **parameters: Any) -> CursorResult[Any]:
        return self.connection.execute(statement, parameters)

    def direct(self, statement: ClauseElement, /, **parameters: Any) -> Any:
        """The driver's own cursor, for the few constant statements between a click and its agent.

        It skips SQLAlchemy's execution layer, which costs more than they do, and so converts no types.
        """
        dialect = self.connection.dialect
        key = (statement, dialect.name, *parameters)
        if key not in _compiled:
            compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=list(parameters)))
            constants = {name: bind.value for bind, name in compiled.bind_names.items()}
            _compiled[key] = compiled.string, constants, compiled.positiontup
        sql, constants, order = _compiled[key]
        values = constants | parameters
        driver: Any = self.connection.connection.driver_connection
        return driver.execute(sql, values if order is None else [values[name] for name in order])

    def upsert(self, table: Table) -> Any:
        """An INSERT that has the `on_conflict_…` methods."""
        if self.connection.dialect.name == "sqlite":
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
