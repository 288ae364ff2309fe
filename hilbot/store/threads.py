"""Queries on Slack threads, and on which of them must be read back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from ..core.wire import new_id
from .schema import facts, requests, threads
from .transaction import Tx


@dataclass
class Thread:
    id: str
    channel: str
    ts: str | None
    cards: int = 0
    cursor: str | None = None
    gap: float | None = None
    active_at: float = 0
    claim: str | None = None
    busy_until: float = 0
    failures: int = 0
    broken: bool = False
    read_failed_at: float | None = None
    last_gap: str | None = None


# Those that could not be read go last, where a channel that the bot has left holds up no other.
_BUSIEST_FIRST = (threads.c.read_failed_at.nulls_first(), threads.c.active_at.desc())
_BY_ID = select(threads).where(threads.c.id == bindparam("id"))
_CHANGE = update(threads).where(threads.c.id == bindparam("thread_id"))
_LAST_GAP = select(facts.c.value).where(facts.c.name == "last_gap")
IS_UNMARKED = threads.c.last_gap.is_distinct_from(_LAST_GAP.scalar_subquery())


def get(tx: Tx, thread_id: str) -> Thread:
    return Thread(**tx.run(_BY_ID, id=thread_id).one()._asdict())


def at(tx: Tx, channel: str, ts: str) -> Thread | None:
    return _first(tx, (threads.c.channel == channel) & (threads.c.ts == ts))


def add(tx: Tx, channel: str, ts: str | None) -> Thread:
    thread = Thread(new_id(), channel, ts, active_at=time.time(), last_gap=tx.run(_LAST_GAP).scalar())
    tx.run(insert(threads), **vars(thread))
    return thread


def change(tx: Tx, thread_id: str, **values: Any) -> None:
    tx.run(_CHANGE, thread_id=thread_id, **values)


def mark_gaps(tx: Tx) -> None:
    """Events may have been missed, so every thread with an open request must be read back."""
    waiting = select(requests.c.thread_id).where(requests.c.closed.is_(None))
    tx.run(update(threads).where(threads.c.id.in_(waiting)).values(gap=time.time()))


def busiest_with_gap(tx: Tx) -> Thread | None:
    return _first(tx, threads.c.gap > 0)


def next_with_gap(tx: Tx, after: str) -> Thread | None:
    """In the order of their ids, round and round."""
    return _first(tx, threads.c.gap > 0, order=(threads.c.id <= after, threads.c.id))


def close_gap(tx: Tx, thread: Thread, cursor: str | None) -> None:
    """A gap that opened after `thread` was read stays open."""
    unchanged = (threads.c.id == thread.id) & threads.c.gap.is_not_distinct_from(thread.gap)
    tx.run(update(threads).where(unchanged).values(gap=None, cursor=cursor, read_failed_at=None))


def _first(
    tx: Tx, condition: ColumnElement[bool], order: Sequence[ColumnElement[Any]] = _BUSIEST_FIRST
) -> Thread | None:
    row = tx.run(select(threads).where(condition).order_by(*order).limit(1)).first()
    return Thread(**row._asdict()) if row else None
