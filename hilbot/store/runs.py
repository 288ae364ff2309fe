"""Runs, and the thread that each has in a channel."""

import hashlib
import json
import re
import time
from dataclasses import dataclass, fields

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, bindparam, insert, select, update

from ..core.access import Deciders
from ..core.protocol import Run
from . import erased_names, threads
from .schema import notes, runs, stops
from .threads import Thread
from .transaction import Tx

_OF_ASKER = (runs.c.asker == bindparam("asker")) & (runs.c.id == bindparam("id"))
_IN_CHANNEL = select(runs.c.thread_id, runs.c.title, runs.c.requester).where(
    _OF_ASKER, runs.c.channel == bindparam("channel")
)
_REQUESTER = select(runs.c.requester).where(_OF_ASKER, runs.c.requester.is_not(None))
_DECIDERS = select(runs.c.deciders).where(_OF_ASKER, runs.c.deciders.is_not(None))
_DECIDERS_JSON = TypeAdapter(list[Deciders])
_ALIAS = re.compile(r"erased-[0-9a-f]{32}")


@dataclass(frozen=True)
class StoredRun:
    """A run in one channel."""

    asker: str
    id: str
    channel: str
    thread_id: str
    title: str | None
    requester: str | None
    started_at: float  # 0 if it is not known.
    by_policy: bool | None  # A policy's `ask_in` chose the channel.


def thread_of(tx: Tx, asker: str, run: Run, channel: str, *, by_policy: bool = False) -> tuple[Thread, Run]:
    """The run's thread, made if need be, and the run with what earlier calls said of it."""
    for thread_id, title, requester in tx.direct(
        _IN_CHANNEL, asker=asker, id=run.id, channel=channel
    ).fetchall():
        details = {"title": run.title or title, "requester": run.requester or requester}
        if details != {"title": title, "requester": requester}:
            tx.run(update(runs).where(_is_run(asker, run, channel)).values(details))
        return threads.get(tx, thread_id), run.model_copy(update=details)
    if restore_id(tx, asker, run.id):
        return thread_of(tx, asker, run, channel, by_policy=by_policy)
    thread = threads.at(tx, channel, run.thread_ts) if run.thread_ts else None
    if thread is None:
        thread = threads.add(tx, channel, run.thread_ts)
    details = {"title": run.title, "requester": run.requester, "started_at": time.time()}
    tx.run(
        insert(runs),
        asker=asker,
        id=run.id,
        channel=channel,
        thread_id=thread.id,
        by_policy=by_policy,
        **details,
    )
    return thread, run


def is_known(tx: Tx, asker: str, run: Run, channel: str) -> bool:
    """Whether `thread_of` would find a thread that is stored already."""
    this_run = _is_run(asker, run, channel)
    return bool(
        tx.run(select(runs.c.id).where(this_run)).first() or threads.at(tx, channel, run.thread_ts or "")
    )


def requester(tx: Tx, asker: str, run_id: str) -> str | None:
    """Named once, a requester holds for the whole run."""
    return next((name for (name,) in tx.direct(_REQUESTER, asker=asker, id=run_id).fetchall()), None)


def erased_deciders(tx: Tx, asker: str, run_id: str) -> list[Deciders]:
    return read_deciders(tx.run(_DECIDERS, asker=asker, id=run_id).scalar())


def read_deciders(stored: str | None) -> list[Deciders]:
    return _DECIDERS_JSON.validate_json(stored) if stored else []


def save_erased_deciders(tx: Tx, asker: str, run_id: str, deciders: list[Deciders]) -> None:
    this = runs.c.asker == asker, runs.c.id == run_id
    tx.run(update(runs).where(*this).values(deciders=_DECIDERS_JSON.dump_json(deciders).decode()))


def alias_of(run_id: str) -> str:
    return "erased-" + hashlib.sha256(run_id.encode()).hexdigest()[:32]


def is_alias(run_id: str) -> bool:
    return _ALIAS.fullmatch(run_id) is not None


def hide_id(tx: Tx, asker: str, run_id: str) -> None:
    """The run goes by an alias, so its id can be erased while its requester, thread and stop stay."""
    _rename(tx, asker, run_id, alias_of(run_id))
    erased_names.add(tx, [erased_names.of_run(asker, run_id)], pruned=False)


def restore_id(tx: Tx, asker: str, run_id: str) -> bool:
    """Call this before looking for a run by an id from outside. False if the id was not hidden."""
    if is_hidden := erased_names.has(tx, name := erased_names.of_run(asker, run_id)):
        _rename(tx, asker, alias_of(run_id), run_id)
        erased_names.remove(tx, name)
    return is_hidden


def _rename(tx: Tx, asker: str, old: str, new: str) -> None:
    tx.run(update(runs).where(runs.c.asker == asker, runs.c.id == old).values(id=new))
    tx.run(update(notes).where(notes.c.asker == asker, notes.c.run_id == old).values(run_id=new))
    its = stops.c.asker == asker, stops.c.run_id == old
    if state := tx.run(select(stops.c.state).where(*its)).scalar():
        renamed = json.dumps(json.loads(state) | {"run_id": new})
        tx.run(update(stops).where(*its).values(run_id=new, state=renamed))


def in_thread(tx: Tx, thread_id: str) -> list[StoredRun]:
    return _where(tx, runs.c.thread_id == thread_id)


def named(tx: Tx, run_id: str, asker: str | None) -> list[StoredRun]:
    """With no `asker`, those of every asker."""
    return _where(tx, runs.c.id == run_id, *([runs.c.asker == asker] if asker else []))


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[StoredRun]:
    query = select(*(runs.c[field.name] for field in fields(StoredRun))).where(*conditions)
    return [StoredRun(**row._asdict()) for row in tx.run(query.order_by(runs.c.id))]


def _is_run(asker: str, run: Run, channel: str) -> ColumnElement[bool]:
    return (runs.c.asker == asker) & (runs.c.id == run.id) & (runs.c.channel == channel)
