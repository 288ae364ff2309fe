"""Queries on tallies."""

from pydantic import ValidationError
from sqlalchemy import bindparam, insert, select, update

from ..core.tally import Tally
from ..core.wire import describe
from . import stored_json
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
        try:
            return stored_json.load(Tally, state)
        except ValidationError as error:
            tx.set_aside(tallies, tally_id, describe(error))
    return None


def save(tx: Tx, tally: Tally) -> None:
    state = stored_json.dump(tally)
    if not tx.direct(_SAVE, tally_id=tally.id, state=state).rowcount:
        tx.direct(_INSERT, id=tally.id, state=state)


def is_queued(tx: Tx, tally: Tally) -> bool:
    return bool(tx.direct(_QUEUED, thread_id=tally.thread_id, id=tally.id).fetchall())
