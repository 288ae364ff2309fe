"""Queries on tallies, and on the calls that their threads have yet to list."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from sqlalchemy import bindparam, delete, func, insert, select, text, update

from ..core.tallies import Tally
from .schema import outbox, requests, tallies, unlisted
from .transaction import Tx

_STATE = select(tallies.c.state).where(tallies.c.id == bindparam("id"))
_INSERT = insert(tallies)
_SAVE = update(tallies).where(tallies.c.id == bindparam("tally_id"))
_QUEUED = select(outbox.c.id).where(
    outbox.c.thread_id == bindparam("thread_id"), outbox.c.request_id == bindparam("id")
)
_MARK_UNLISTED = text(  # The same in both databases.
    f"INSERT INTO {unlisted.name} (request_id, tally_id, at) VALUES (:request_id, :tally_id, :at) "
    "ON CONFLICT (request_id) DO UPDATE SET tally_id = excluded.tally_id, at = excluded.at"
)
_BACKLOGS = (
    select(unlisted.c.tally_id, func.count(), func.min(unlisted.c.at), func.max(unlisted.c.at))
    .group_by(unlisted.c.tally_id)
    .order_by(func.min(unlisted.c.at))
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


def mark_unlisted(tx: Tx, tally_id: str, request_ids: Sequence[str], at: float) -> None:
    for request_id in request_ids:
        tx.direct(_MARK_UNLISTED, request_id=request_id, tally_id=tally_id, at=at)


def calls_of(tx: Tx, tally: Tally) -> list[str]:
    """The ids of its run's requests that have no card."""
    its = (
        requests.c.thread_id == tally.thread_id,
        requests.c.asker == tally.asker,
        requests.c.run_id == tally.run_id,
    )
    return list(tx.run(select(requests.c.id).where(*its, requests.c.number < 0)).scalars())


def backlogs(tx: Tx) -> Sequence[Any]:
    """Each tally with unlisted calls, their number, and the earliest and latest time. The oldest is first."""
    return tx.run(_BACKLOGS).all()


def take_unlisted(tx: Tx, tally_id: str, most: int) -> list[str]:
    """In the order in which they were made, and without those that have been erased."""
    query = select(unlisted.c.request_id, requests.c.id).outerjoin(
        requests, requests.c.id == unlisted.c.request_id
    )
    query = query.where(unlisted.c.tally_id == tally_id).order_by(requests.c.number.desc().nulls_last())
    rows = tx.run(query.limit(most)).all()
    tx.run(delete(unlisted).where(unlisted.c.request_id.in_([row.request_id for row in rows])))
    return [row.id for row in rows if row.id]
