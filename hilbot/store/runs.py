"""Runs, and the thread that each has in a channel."""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from ..core.protocol import Run
from . import threads
from .schema import runs
from .threads import Thread
from .transaction import Tx

_OF_OWNER = (runs.c.owner == bindparam("owner")) & (runs.c.id == bindparam("id"))
_IN_CHANNEL = select(runs.c.thread_id, runs.c.title, runs.c.requester).where(
    _OF_OWNER, runs.c.channel == bindparam("channel")
)
_REQUESTER = select(runs.c.requester).where(_OF_OWNER, runs.c.requester.is_not(None))


@dataclass(frozen=True)
class StoredRun:
    """A run in one channel."""

    owner: str
    id: str
    channel: str
    thread_id: str
    title: str | None
    requester: str | None
    started_at: float | None  # Null for a run that 0.1.0 stored.


def thread_of(tx: Tx, owner: str, run: Run, channel: str) -> tuple[Thread, Run]:
    """The run's thread, made if need be, and the run with what earlier calls said of it."""
    for thread_id, title, requester in tx.direct(
        _IN_CHANNEL, owner=owner, id=run.id, channel=channel
    ).fetchall():
        details = {"title": run.title or title, "requester": run.requester or requester}
        if details != {"title": title, "requester": requester}:
            tx.run(update(runs).where(_is_run(owner, run, channel)).values(details))
        return threads.get(tx, thread_id), run.model_copy(update=details)
    thread = threads.at(tx, channel, run.thread_ts) if run.thread_ts else None
    if thread is None:
        thread = threads.add(tx, channel, run.thread_ts)
    details = {"title": run.title, "requester": run.requester, "started_at": time.time()}
    tx.run(insert(runs), owner=owner, id=run.id, channel=channel, thread_id=thread.id, **details)
    return thread, run


def is_known(tx: Tx, owner: str, run: Run, channel: str) -> bool:
    """Whether `thread_of` would find a thread that is stored already."""
    this_run = _is_run(owner, run, channel)
    return bool(
        tx.run(select(runs.c.id).where(this_run)).first() or threads.at(tx, channel, run.thread_ts or "")
    )


def requester(tx: Tx, owner: str, run_id: str) -> str | None:
    """Named once, a requester holds for the whole run."""
    return next((name for (name,) in tx.direct(_REQUESTER, owner=owner, id=run_id).fetchall()), None)


def in_thread(tx: Tx, thread_id: str) -> list[StoredRun]:
    return _where(tx, runs.c.thread_id == thread_id)


def named(tx: Tx, run_id: str, owner: str | None) -> list[StoredRun]:
    """With no `owner`, those of every owner."""
    return _where(tx, runs.c.id == run_id, *([runs.c.owner == owner] if owner else []))


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[StoredRun]:
    return [StoredRun(**row._asdict()) for row in tx.run(select(runs).where(*conditions).order_by(runs.c.id))]


def _is_run(owner: str, run: Run, channel: str) -> ColumnElement[bool]:
    return (runs.c.owner == owner) & (runs.c.id == run.id) & (runs.c.channel == channel)
