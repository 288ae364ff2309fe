"""Following the audit chain by a named cursor.

What a follower queues is thus as durable as the record itself, and adds nothing to a click's transaction.
"""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import bindparam, select, update

from . import audit_write
from .schema import audit, cursors
from .transaction import Tx

PAGE = 64  # A click may wait behind one.

_CURSOR = select(cursors.c.seq).where(cursors.c.name == bindparam("follower"))
_MOVE = update(cursors).where(cursors.c.name == bindparam("follower"))
_RECORDS_AFTER = (
    select(audit.c.seq, audit.c.at, audit.c.type, audit.c.kind, audit.c.request_id, audit.c.permalink)
    .where(audit.c.seq > bindparam("cursor"))
    .order_by(audit.c.seq)
    .limit(bindparam("most"))
)


def start(tx: Tx, name: str, *, from_first: bool = False) -> None:
    """A new follower begins with the next record, or the first. A known one keeps its place."""
    seq = 0 if from_first else audit_write.head(tx)[0]
    tx.run(tx.upsert(cursors).values(name=name, seq=seq).on_conflict_do_nothing())


def behind(tx: Tx, name: str) -> int:
    """How many records it has yet to take."""
    return max(audit_write.head(tx)[0] - _cursor(tx, name), 0)


def follow(tx: Tx, name: str, take: Callable[[Any], bool]) -> bool:
    """Offer it the next page of records, up to one that it does not take. Returns whether more may wait."""
    page, reached = _page_after(tx, _cursor(tx, name)), None
    for record in page:
        if not take(record):
            break
        reached = record.seq
    if reached is not None:
        tx.run(_MOVE, follower=name, seq=reached)
    return len(page) >= PAGE and reached == page[-1].seq


def _cursor(tx: Tx, name: str) -> int:
    return int(tx.run(_CURSOR, follower=name).scalar_one())


def _page_after(tx: Tx, cursor: int) -> Sequence[Any]:
    """It never ends among records of one time, since those may be one ending, to be announced once."""
    page = list(tx.run(_RECORDS_AFTER, cursor=cursor, most=PAGE))
    while len(page) >= PAGE:
        following = tx.run(_RECORDS_AFTER, cursor=page[-1].seq, most=1).first()
        if following is None or following.at != page[-1].at:
            break
        page.append(following)
    return page
