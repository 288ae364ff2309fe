"""Named values about the database itself, and about the processes that use it."""

from sqlalchemy import select

from .schema import facts
from .transaction import Tx


def get(tx: Tx, name: str) -> str | None:
    return tx.run(select(facts.c.value).where(facts.c.name == name)).scalar()


def put(tx: Tx, name: str, value: str) -> None:
    statement = tx.upsert(facts).values(name=name, value=value)
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))
