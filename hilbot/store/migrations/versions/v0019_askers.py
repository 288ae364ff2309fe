"""A token's name is its `asker` everywhere, as in the audit record."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_COLUMNS = ("runs", "requests", "tokens", "stops", "notes", "files", "grants", "agent_posts", "cut_offs")
_JSON = {  # Each table's key, and its column of JSON.
    "requests": (["id"], "state"),
    "grants": (["id"], "state"),
    "tallies": (["id"], "state"),
    "stops": (["asker", "run_id"], "state"),
    "outbox": (["id"], "payload"),
}


def upgrade() -> None:
    for table in _COLUMNS:
        op.execute(f"ALTER TABLE hilbot_{table} RENAME COLUMN owner TO asker")
    for table, (key, column) in _JSON.items():
        _rewrite(sa.table(f"hilbot_{table}", *map(sa.column, [*key, column])), key, column)


def _rewrite(table: sa.TableClause, key: list[str], column: str) -> None:
    """A page at a time, as a state can take megabytes."""
    database, keys = op.get_bind(), [table.c[name] for name in key]
    query = sa.select(table).order_by(*keys).limit(100)
    page = database.execute(query).all()
    while page:
        for *place, text in page:
            with suppress(ValueError, TypeError, AttributeError):  # A damaged row is left as it is.
                value = json.loads(text)
                for holder in (value, value.get("superseded", {})):
                    if "owner" in holder:
                        holder["asker"] = holder.pop("owner")
                text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
                database.execute(
                    table.update().where(sa.tuple_(*keys) == tuple(place)).values({column: text})
                )
        page = database.execute(query.where(sa.tuple_(*keys) > tuple(page[-1][:-1]))).all()
