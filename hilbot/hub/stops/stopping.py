"""Stopping and resuming, whoever asks for it. Each function is part of its caller's transaction."""

from ...core.admin_events import Actor
from ...core.change import Change
from ...core.request import Request
from ...core.stops import Stop, end_open, scope_words
from ...store import grants, requests, runs, stops, threads
from ...store.transaction import Tx
from .. import admin_events, commit, tallies
from ..grants import end as end_grant

_PART = 50  # Requests that end in one transaction. A click waits behind it.


def stop(tx: Tx, now: float, owner: str, run_id: str, by: Actor, reason: str | None, at: float) -> Stop:
    """Stop a run. `ALL` in place of `run_id` stops all of the owner's, and in place of both, everything.

    It is in force at once, but ends only the first of many open requests. `end_part` ends the rest.
    """
    own_threads = [run.thread_id for run in runs.named(tx, run_id, owner)] if run_id else []
    thread_ids = list(dict.fromkeys([*own_threads, *requests.waiting_threads(tx, owner, run_id)]))
    seq = _announce(tx, now, "stopped", by, owner, run_id, thread_ids, reason)
    new = Stop(owner=owner, run_id=run_id, seq=seq, at=at, by=by, reason=reason, thread_ids=thread_ids)
    _save(tx, new)
    _end_part_of(tx, now, new)
    for grant in grants.unended(tx, owner, run_id):
        end_grant(tx, now, grant, "stop", by)
    return new


def end_part(tx: Tx, now: float) -> bool:
    """End more of the open requests that a stop has yet to reach. False if no stop had any left."""
    if stop := stops.first_unfinished(tx):
        _end_part_of(tx, now, stop)
    return stop is not None


def end_if_stopped(tx: Tx, now: float, request: Request) -> Request:
    """Call this before anything acts on a stored request, as a stop may have yet to reach it."""
    if request.is_open and (stop := stops.in_force(tx, request.owner, request.run_id)):
        _end(tx, now, request, stop)
    return request


def _end_part_of(tx: Tx, now: float, stop: Stop) -> bool:
    """Returns whether any may be left."""
    ids = requests.some_open_ids(tx, stop.owner, stop.run_id, _PART)
    for request in sorted(requests.among(tx, ids), key=lambda request: request.opened_seq):
        _end(tx, now, request, stop)
    stops.set_unfinished(tx, stop, is_unfinished := len(ids) == _PART)
    return is_unfinished


def _end(tx: Tx, now: float, request: Request, stop: Stop) -> None:
    change = Change(request, now)
    end_open(change, stop)
    commit.commit(tx, change)


def repeat(tx: Tx, stop: Stop, by: Actor, at: float) -> None:
    """Someone has asked again for a stop that is in force."""
    stops.save(
        tx, stop.model_copy(update={"at": max(at, stop.at), "seconded": not stop.is_only_by(by.person)})
    )


def resume(tx: Tx, now: float, stop: Stop, by: Actor) -> None:
    while _end_part_of(tx, now, stop):  # Nothing that was open at the stop may outlast it.
        pass
    _announce(tx, now, "resumed", by, stop.owner, stop.run_id, stop.thread_ids)
    _save(tx, stop.model_copy(update={"lifted": True}))


def _save(tx: Tx, stop: Stop) -> None:
    stops.save(tx, stop)
    for run in runs.named(tx, stop.run_id, stop.owner) if stop.run_id else []:
        tallies.note_stopped(tx, run.channel, run.owner, run.id, stopped=not stop.lifted)


def _announce(
    tx: Tx,
    now: float,
    kind: str,
    by: Actor,
    owner: str,
    run_id: str,
    thread_ids: list[str],
    reason: str | None = None,
) -> int:
    places = [threads.get(tx, thread_id) for thread_id in thread_ids]
    scope = scope_words(owner, run_id)
    return admin_events.record(
        tx, now, kind, by, asker=owner, run_id=run_id, post_in=places, scope=scope, reason=reason
    ).seq
