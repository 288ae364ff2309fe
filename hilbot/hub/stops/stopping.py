"""Stopping and resuming, whoever asks for it. Each function is part of its caller's transaction."""

from ...core.admin_events import Actor
from ...core.change import Change
from ...core.request import Request
from ...core.stops import Stop, end_open, scope_words
from ...store import grants, requests, runs, stops, threads
from ...store.transaction import Tx
from .. import admin_events, commit, tallies
from ..grants import end as end_grant


def stop(tx: Tx, now: float, owner: str, run_id: str, by: Actor, reason: str | None, at: float) -> Stop:
    """Stop a run. `ALL` in place of `run_id` stops all of the owner's, and in place of both, everything."""
    waiting = requests.open_of(tx, owner, run_id)
    own_threads = [run.thread_id for run in runs.named(tx, run_id, owner)] if run_id else []
    thread_ids = list(dict.fromkeys([*own_threads, *(request.thread_id for request in waiting)]))
    seq = _announce(tx, now, "stopped", by, owner, run_id, thread_ids, reason)
    new = Stop(owner=owner, run_id=run_id, seq=seq, at=at, by=by, reason=reason, thread_ids=thread_ids)
    _save(tx, new)
    _end_what_was_allowed(tx, now, new, waiting)
    return new


def _end_what_was_allowed(tx: Tx, now: float, stop: Stop, waiting: list[Request]) -> None:
    """All that ends with a stop, and stays ended after a resume, ends here."""
    for request in waiting:
        change = Change(request, now)
        end_open(change, stop)
        commit.commit(tx, change)
    for grant in grants.unended(tx, stop.owner, stop.run_id):
        end_grant(tx, now, grant, "stop", stop.by)


def repeat(tx: Tx, stop: Stop, by: Actor, at: float) -> None:
    """Someone has asked again for a stop that is in force."""
    stops.save(
        tx, stop.model_copy(update={"at": max(at, stop.at), "seconded": not stop.is_only_by(by.person)})
    )


def resume(tx: Tx, now: float, stop: Stop, by: Actor) -> None:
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
