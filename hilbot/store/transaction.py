"""The handle that queries run on."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, Table

from ..core.audit import AuditEvent
from ..core.request import Request


@dataclass
class Tx:
    connection: Connection
    # What the process must be told of once this commits.
    changed: list[Request] = field(default_factory=list)
    events: list[AuditEvent] = field(default_factory=list)
    queued: bool = False

    def run(self, statement: Executable, /, **parameters: Any) -> CursorResult[Any]:
        return self.connection.execute(statement, parameters)

    def upsert(self, table: Table) -> Any:
        """An INSERT that has the `on_conflict_…` methods."""
        if self.connection.dialect.name == "sqlite":
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)
