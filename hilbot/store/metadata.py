"""Named values about the database itself, and about the processes that use it."""

from sqlalchemy import insert, select

from ..core.errors import SetupError
from .schema import facts
from .transaction import Tx


def get(tx: Tx, name: str) -> str | None:
    return tx.run(select(facts.c.value).where(facts.c.name == name)).scalar()


def put(tx: Tx, name: str, value: str) -> None:
    statement = tx.upsert(facts).values(name=name, value=value)
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


LOST_UNTIL = "lost_until"


def lost_until(tx: Tx) -> float:
    """When a restored backup was last noticed. What happened shortly before may be forgotten."""
    return float(get(tx, LOST_UNTIL) or "-inf")


# Which Slack app a database belongs to.


def bound_app(tx: Tx) -> str | None:
    return tx.run(select(facts.c.value).where(facts.c.name == "slack_app")).scalar()


def bind_to_app(tx: Tx, app: str) -> None:
    """The first app to use a database keeps it, so that nothing made up enters a real record."""
    bound = bound_app(tx)
    if bound is None:
        tx.run(insert(facts), name="slack_app", value=app)
    elif bound != app:
        raise SetupError(
            f"This database belongs to another Slack app ({bound}), and these tokens are for {app}. "
            "Use that app's tokens, or point HILBOT_DATABASE_URL at another database."
        )
