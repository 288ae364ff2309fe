"""Queries on threads, the runs that own them, and the messages taken in from them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from ..core.protocol import Run, new_id
from .schema import inbox, requests, runs, threads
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


_BUSIEST_FIRST = (threads.c.active_at.desc(),)
_BY_ID = select(threads).where(threads.c.id == bindparam("id"))
_CHANGE = update(threads).where(threads.c.id == bindparam("thread_id"))


def get(tx: Tx, thread_id: str) -> Thread:
    return Thread(**tx.run(_BY_ID, id=thread_id).one()._asdict())


def at(tx: Tx, channel: str, ts: str) -> Thread | None:
    return _first(tx, (threads.c.channel == channel) & (threads.c.ts == ts))


def change(tx: Tx, thread_id: str, **values: Any) -> None:
    tx.run(_CHANGE, thread_id=thread_id, **values)


def of_run(tx: Tx, owner: str, run: Run, channel: str) -> tuple[Thread, Run]:
    """The run's thread, made if need be, and the run with what earlier calls said of it."""
    this_run = _is_run(owner, run, channel)
    if known := tx.run(select(runs).where(this_run)).first():
        facts = {"title": run.title or known.title, "requester": run.requester or known.requester}
        if facts != {"title": known.title, "requester": known.requester}:
            tx.run(update(runs).where(this_run).values(facts))
        return get(tx, known.thread_id), run.model_copy(update=facts)
    thread = at(tx, channel, run.thread_ts) if run.thread_ts else None
    if thread is None:
        thread = Thread(new_id(), channel, run.thread_ts, active_at=time.time())
        tx.run(insert(threads), **vars(thread))
    facts = {"title": run.title, "requester": run.requester}
    tx.run(insert(runs), owner=owner, id=run.id, channel=channel, thread_id=thread.id, **facts)
    return thread, run


def is_known(tx: Tx, owner: str, run: Run, channel: str) -> bool:
    """Whether `of_run` would find a thread that is stored already."""
    this_run = _is_run(owner, run, channel)
    return bool(tx.run(select(runs.c.id).where(this_run)).first() or at(tx, channel, run.thread_ts or ""))


def requester(tx: Tx, owner: str, run_id: str) -> str | None:
    """Named once, a requester holds for the whole run."""
    named = (runs.c.owner == owner) & (runs.c.id == run_id) & runs.c.requester.is_not(None)
    return tx.run(select(runs.c.requester).where(named).limit(1)).scalar()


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
    tx.run(update(threads).where(unchanged).values(gap=None, cursor=cursor))


def taken(tx: Tx, source: str, message_id: str) -> tuple[bool, str | None]:
    """Whether the message is in the inbox, and the request that it acted on."""
    row = tx.run(select(inbox.c.request_id).where(inbox.c.source == source, inbox.c.id == message_id)).first()
    return row is not None, row.request_id if row else None


def take(tx: Tx, source: str, message_id: str, request_id: str | None = None) -> bool:
    """Put a message in the inbox. False if it was there already."""
    if taken(tx, source, message_id)[0]:
        return False
    tx.run(insert(inbox), source=source, id=message_id, request_id=request_id)
    return True


def _is_run(owner: str, run: Run, channel: str) -> ColumnElement[bool]:
    return (runs.c.owner == owner) & (runs.c.id == run.id) & (runs.c.channel == channel)


def _first(
    tx: Tx, condition: ColumnElement[bool], order: Sequence[ColumnElement[Any]] = _BUSIEST_FIRST
) -> Thread | None:
    row = tx.run(select(threads).where(condition).order_by(*order).limit(1)).first()
    return Thread(**row._asdict()) if row else None
