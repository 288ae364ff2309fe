"""Queries on Slack threads, and on which of them must be read back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, insert, or_, select, update

from ..core.timings import timings
from ..core.wire import new_id
from .schema import facts, left_roots, requests, runs, threads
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


_HAS_GAP = threads.c.gap > 0
_IS_TO_READ = _HAS_GAP & threads.c.read_failed_at.is_(None)
# Those that could not be read go last, where a channel that the bot has left holds up no other.
_BUSIEST_FIRST = (threads.c.read_failed_at.nulls_first(), threads.c.active_at.desc())
_BY_ID = select(threads).where(threads.c.id == bindparam("id"))
_IS_AT = threads.c.channel == bindparam("channel"), threads.c.ts == bindparam("ts")
_AT = select(threads).where(*_IS_AT).order_by(*_BUSIEST_FIRST).limit(1)
_CHANGE = update(threads).where(threads.c.id == bindparam("thread_id"))
_LAST_GAP = select(facts.c.value).where(facts.c.name == "last_gap")
_IS_UNMARKED = threads.c.last_gap.is_distinct_from(_LAST_GAP.scalar_subquery())
_BEHIND_IN_RUN = (
    select(threads.c.id)
    .join(runs, runs.c.thread_id == threads.c.id)
    .where(runs.c.asker == bindparam("asker"), runs.c.id == bindparam("run_id"))
    .where(threads.c.ts.is_not(None), ~threads.c.broken, or_(threads.c.gap.is_not(None), _IS_UNMARKED))
)
# Asked of each thread, or a search for the few with a gap would go through every open request.
_HAS_OPEN_REQUEST = (
    select(requests.c.id)
    .where(requests.c.thread_id == threads.c.id, func.coalesce(requests.c.closed, -1) == -1)
    .exists()
)


def get(tx: Tx, thread_id: str) -> Thread:
    (row,) = tx.direct(_BY_ID, id=thread_id).fetchall()
    thread = Thread(**dict(zip(threads.c.keys(), row, strict=True)))
    thread.broken = bool(thread.broken)  # SQLite has only 0 and 1.
    return thread


def at(tx: Tx, channel: str, ts: str) -> Thread | None:
    row = tx.run(_AT, channel=channel, ts=ts).first()
    return Thread(**row._asdict()) if row else None


def add(tx: Tx, channel: str, ts: str | None) -> Thread:
    thread = Thread(new_id(), channel, ts, active_at=time.time(), last_gap=tx.run(_LAST_GAP).scalar())
    tx.run(insert(threads), **vars(thread))
    return thread


def change(tx: Tx, thread_id: str, **values: Any) -> None:
    tx.run(_CHANGE, thread_id=thread_id, **values)


def mark_gaps(tx: Tx) -> None:
    """Events may have been missed. Threads in use are marked now, and the rest when they are next used."""
    now, name = time.time(), new_id()
    statement = tx.upsert(facts).values(name="last_gap", value=name)
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": name}))
    is_recent = threads.c.ts.is_not(None) & (threads.c.active_at > now - timings.recent_thread)
    is_waiting = threads.c.id.in_(select(requests.c.thread_id).where(requests.c.closed.is_(None)))
    tx.run(update(threads).where(is_waiting | is_recent).values(gap=now, last_gap=name))


def mark(tx: Tx, channel: str, ts: str) -> bool:
    """False if no such thread is known."""
    its = update(threads).where(threads.c.channel == channel, threads.c.ts == ts)
    return tx.run(its.values(gap=time.time())).rowcount > 0


def is_unmarked(tx: Tx, thread: Thread) -> bool:
    """Whether there has been a gap that the thread is yet to be marked for."""
    return bool(thread.last_gap != tx.run(_LAST_GAP).scalar())


def mark_if_behind(tx: Tx, thread_ids: Sequence[str]) -> None:
    marks = {"gap": time.time(), "last_gap": _LAST_GAP.scalar_subquery()}
    tx.run(update(threads).where(threads.c.id.in_(thread_ids), _IS_UNMARKED).values(marks))


def behind_in_run(tx: Tx, asker: str, run_id: str) -> list[str]:
    """The ids of the run's threads that may hold an unread reply."""
    return [thread_id for (thread_id,) in tx.direct(_BEHIND_IN_RUN, asker=asker, run_id=run_id).fetchall()]


def busiest_with_gap(tx: Tx) -> Thread | None:
    """One with no open request comes last and is tried once, since its run's next call reads it anyway."""
    waiting = _first(tx, _HAS_GAP & _HAS_OPEN_REQUEST)
    if waiting and waiting.read_failed_at is None:
        return waiting
    return _first(tx, _IS_TO_READ) or waiting


def has_open_one_to_read(tx: Tx) -> bool:
    return _first(tx, _IS_TO_READ & _HAS_OPEN_REQUEST) is not None


def next_with_gap(tx: Tx, after: str) -> Thread | None:
    """Of those with an open request, in the order of their ids, round and round."""
    return _first(tx, _HAS_GAP & _HAS_OPEN_REQUEST, order=(threads.c.id <= after, threads.c.id))


def close_gap(tx: Tx, thread: Thread, cursor: str | None) -> None:
    """A gap that opened after `thread` was read stays open."""
    unchanged = (threads.c.id == thread.id) & threads.c.gap.is_not_distinct_from(thread.gap)
    tx.run(update(threads).where(unchanged).values(gap=None, cursor=cursor, read_failed_at=None))


def _first(
    tx: Tx, condition: ColumnElement[bool], order: Sequence[ColumnElement[Any]] = _BUSIEST_FIRST
) -> Thread | None:
    row = tx.run(select(threads).where(condition).order_by(*order).limit(1)).first()
    return Thread(**row._asdict()) if row else None


def note_left(tx: Tx, thread_id: str, root: str) -> None:
    """It goes on under another root. An erasure must still find what stays under this one."""
    tx.run(tx.upsert(left_roots).values(thread_id=thread_id, ts=root).on_conflict_do_nothing())


def roots_left(tx: Tx, thread_id: str) -> list[str]:
    return list(tx.run(select(left_roots.c.ts).where(left_roots.c.thread_id == thread_id)).scalars())
