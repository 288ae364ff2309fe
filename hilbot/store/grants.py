"""Queries on grants. A damaged one is left out, so it covers nothing and holds up no stop."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlalchemy import func, select

from ..core.grants import Grant
from .schema import grants
from .transaction import Tx

_FIRST_EXPIRY = select(func.min(grants.c.due_at))


def get(tx: Tx, grant_id: str) -> Grant | None:
    return next(iter(_where(tx, grants.c.id == grant_id)), None)


def given_with(tx: Tx, request_id: str) -> Grant | None:
    return next(iter(_where(tx, grants.c.request_id == request_id)), None)


def unended(tx: Tx, asker: str | None = None, run_id: str | None = None) -> list[Grant]:
    """Soonest to expire first. An empty asker or run id is any."""
    scope = [column == name for column, name in ((grants.c.asker, asker), (grants.c.run_id, run_id)) if name]
    return _where(tx, grants.c.due_at.is_not(None), *scope)


def expired(tx: Tx, now: float) -> list[Grant]:
    return _where(tx, grants.c.due_at <= now)


def first_expiry(tx: Tx) -> float | None:
    return tx.run(tx.skip_set_aside(_FIRST_EXPIRY, grants)).scalar()


def save(tx: Tx, grant: Grant) -> None:
    values = {"due_at": None if grant.ended else grant.expires_at, "state": grant.model_dump_json()}
    names = grant.model_dump(include={"id", "request_id", "asker", "run_id"})
    statement = tx.upsert(grants).values(**names, **values)
    tx.run(statement.on_conflict_do_update(index_elements=["id"], set_=values))


def _where(tx: Tx, *conditions: Any) -> list[Grant]:
    query = select(grants.c.state).where(*conditions).order_by(grants.c.due_at, grants.c.id)
    found = []
    for state in tx.run(query).scalars():
        with suppress(ValidationError):
            found.append(Grant.model_validate_json(state))
    return found
