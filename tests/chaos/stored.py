"""Reading the bots' database. Triggers keep what an erasure takes, so that all of it can still be judged."""

import json
import re
from collections.abc import Iterator

from sqlalchemy import select, text

from hilbot.core.request import Request
from hilbot.store import audit_rows, schema
from tests.harness import opened_store

_ORIGINALS = {
    "requests": ("DELETE", schema.requests),
    "records": ("UPDATE OF rest", schema.audit),
}
_BACKLOG = """SELECT
    (SELECT count(*) FROM hilbot_requests WHERE closed IS NULL) AS "open requests",
    (SELECT count(*) FROM hilbot_outbox) AS "calls to Slack",
    (SELECT count(*) FROM hilbot_webhook_outbox) + (SELECT max(seq) FROM hilbot_audit)
        - (SELECT min(seq) FROM hilbot_cursors WHERE substr(name, 1, 8) = 'webhook:')
        AS "records for webhooks",
    (SELECT count(*) FROM hilbot_unlisted) + (SELECT coalesce(max(seq), 0) FROM hilbot_audit)
        - (SELECT seq FROM hilbot_cursors WHERE name = 'tallies')
        AS "calls to list"
"""


def _spelt_out(state: str) -> dict:
    return Request.model_validate_json(state).model_dump(mode="json")


class Stored:
    def __init__(self, url: str) -> None:
        self._url = url

    def keep_originals(self) -> None:
        statements = []
        for name, (change, table) in _ORIGINALS.items():
            columns, values = (", ".join(f"{row}{each.name}" for each in table.c) for row in ("", "OLD."))
            keep = f"BEGIN INSERT INTO erased_{name} VALUES ({values});"
            statements.append(f"CREATE TABLE erased_{name} AS SELECT {columns} FROM {table} LIMIT 0")
            if self._url.startswith("sqlite"):
                action = f"{keep} END"
            else:
                function = f"$$ {keep} RETURN NULL; END $$ LANGUAGE plpgsql"
                statements.append(f"CREATE FUNCTION keep_{name}() RETURNS trigger AS {function}")
                action = f"EXECUTE FUNCTION keep_{name}()"
            statements.append(f"CREATE TRIGGER keep_{name} AFTER {change} ON {table} FOR EACH ROW {action}")
        with opened_store(self._url) as store:
            store.write(lambda tx: [tx.run(text(statement)) for statement in statements])

    def requests(self) -> dict[str, dict]:
        """Each as it last was. One that is gone has `erased`."""
        rows = self._query("SELECT id, state FROM hilbot_requests")
        return {row.id: _spelt_out(row.state) for row in rows} | self.erased_requests()

    def erased_requests(self) -> dict[str, dict]:
        rows = self._query("SELECT * FROM erased_requests")
        return {row.id: _spelt_out(row.state) | {"erased": True} for row in rows}

    def events(self) -> list[dict]:
        """Each as it was written. One that is now blank has `erased`."""
        erased = {row.seq: json.loads(row.body) | {"erased": True} for row in self._records("erased_records")}
        rows = self._records("hilbot_audit")
        return [(erased.get(row.seq) or json.loads(row.body)) | {"hash": row.hash} for row in rows]

    def _records(self, table: str) -> list[audit_rows.Row]:
        columns = ", ".join(audit_rows.WHOLE.selected_columns.keys())
        return [audit_rows.read(row) for row in self._query(f"SELECT {columns} FROM {table} ORDER BY seq")]

    def guarded_runs(self) -> set[str]:
        return {row.id for row in self._query("SELECT id FROM hilbot_runs WHERE deciders IS NOT NULL")}

    def rejections(self) -> set[str]:
        return {row.request_id for row in self._query("SELECT request_id FROM hilbot_rejections")}

    def backlog(self) -> dict[str, int]:
        """In one statement, so that no work can slip from one count to another unseen."""
        return self._query(_BACKLOG)[0]._asdict()

    def matches(self, pattern: re.Pattern) -> Iterator[tuple[str, str]]:
        """Each match in any of hilbot's tables, with its place."""
        with opened_store(self._url) as store:
            for table in schema.metadata.sorted_tables:
                for row in store.read(lambda tx, table=table: tx.run(select(table)).all()):
                    for found in pattern.findall(" ".join(map(str, row))):
                        yield found, f"{table.name} {row[0]}"

    def _query(self, sql: str) -> list:
        with opened_store(self._url) as store:
            return store.read(lambda tx: tx.run(text(sql)).all())
