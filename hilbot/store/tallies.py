"""Queries on tallies."""

from contextlib import suppress

from pydantic import ValidationError
from sqlalchemy import bindparam, insert, select, update

from ..core.tallies import Tally
from .schema import outbox, tallies
from .transaction import Tx

_STATE = select(tallies.c.state).where(tallies.c.id == bindparam("id"))
_INSERT = insert(tallies)
_SAVE = update(tallies).where(tallies.c.id == bindparam("tally_id"))
_QUEUED = select(outbox.c.id).where(
    outbox.c.thread_id == bindparam("thread_id"), outbox.c.request_id == bindparam("id")
)


def get(tx: Tx, tally_id: str) -> Tally | None:
    """One that cannot be read counts as missing, since no call may fail for the sake of a count."""
    for (state,) in tx.direct(_STATE, id=tally_id).fetchall():
        with suppress(ValidationError):
            return Tally.model_validate_json(state)
    return None


def save(tx: Tx, tally: Tally) -> None:
    state = tally.model_dump_json()
    if not tx.direct(_SAVE, tally_id=tally.id, state=state).rowcount:
        tx.direct(_INSERT, id=tally.id, state=state)


def is_queued(tx: Tx, tally: Tally) -> bool:
    return bool(tx.direct(_QUEUED, thread_id=tally.thread_id, id=tally.id).fetchall())
