"""Stopping, resuming and steering whole runs."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from ..core.access import Deciders, deciders_of, require_lookup, run_refusal
from ..core.actions import Attempt, Via
from ..core.admin_events import Actor
from ..core.audit import person_facts
from ..core.calls import Call
from ..core.change import REFUSED, Change
from ..core.errors import Unavailable
from ..core.kinds.question import Question
from ..core.people import Person
from ..core.policy import Policy
from ..core.reply_targets import Steering
from ..core.request import Request
from ..core.stops import Stop, end_open, scope_words
from ..store import audit_read, notes, requests, runs, stops, threads
from ..store.grants import unended
from ..store.runs import StoredRun
from ..store.transaction import Tx
from . import commit, tallies
from .grants import end as end_grant
from .grants import revoke_by_reply
from .hub import Hub, Needs, until_met

T = TypeVar("T")


# Stopping and resuming, whoever asks for it. Each function is part of its caller's transaction.

_PART = 50  # Requests that end in one transaction. A click waits behind it.
_RECENT_RECORDS = 1000


def stop(tx: Tx, now: float, asker: str, run_id: str, by: Actor, reason: str | None, at: float) -> Stop:
    """Stop a run. `ALL` in place of `run_id` stops all of the asker's, and in place of both, everything.

    It is in force at once, but ends only the first of many open requests. `end_part` ends the rest.
    """
    own_threads = [run.thread_id for run in runs.named(tx, run_id, asker)] if run_id else []
    thread_ids = list(dict.fromkeys([*own_threads, *requests.waiting_threads(tx, asker, run_id)]))
    seq = _announce(tx, now, "stopped", by, asker, run_id, thread_ids, reason)
    new = Stop(asker=asker, run_id=run_id, seq=seq, at=at, by=by, reason=reason, thread_ids=thread_ids)
    _save(tx, new)
    _end_part_of(tx, now, new)
    for grant in unended(tx, asker, run_id):
        end_grant(tx, now, grant, "stop", by)
    return new


def end_part(tx: Tx, now: float) -> bool:
    """End more of the open requests that a stop has yet to reach. False if no stop had any left."""
    if stop := stops.first_unfinished(tx):
        _end_part_of(tx, now, stop)
    return stop is not None


def end_if_stopped(tx: Tx, now: float, request: Request) -> Request:
    """Call this before anything acts on a stored request, as a stop may have yet to reach it."""
    if request.is_open and (stop := stops.in_force(tx, request.asker, request.run_id)):
        _end(tx, now, request, stop)
    return request


def _end_part_of(tx: Tx, now: float, stop: Stop) -> bool:
    """Returns whether any may be left."""
    ids = requests.some_open_ids(tx, stop.asker, stop.run_id, _PART)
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
    _announce(tx, now, "resumed", by, stop.asker, stop.run_id, stop.thread_ids)
    _save(tx, stop.model_copy(update={"lifted": True}))


def _save(tx: Tx, stop: Stop) -> None:
    stops.save(tx, stop)
    if stop.run_id:
        reached = [(run.asker, run.id) for run in runs.named(tx, stop.run_id, stop.asker)]
    else:  # Redrawing the tally of every run that there ever was would take days.
        reached = audit_read.runs_after(tx, stop.seq - _RECENT_RECORDS, stop.asker)
    for asker, run_id in dict.fromkeys(reached):
        for run in runs.named(tx, run_id, asker):
            tallies.redraw(tx, run.channel, asker, run_id)


def _announce(
    tx: Tx,
    now: float,
    kind: str,
    by: Actor,
    asker: str,
    run_id: str,
    thread_ids: list[str],
    reason: str | None = None,
) -> int:
    places = [threads.get(tx, thread_id) for thread_id in thread_ids]
    scope = scope_words(asker, run_id)
    return commit.record_admin_event(
        tx, now, kind, by, asker=asker, run_id=run_id, post_in=places, scope=scope, reason=reason
    ).seq


# What a person in Slack does to a whole run: stop it, resume it, or leave it a note.

MAX_WAITING_NOTES = 100
_APPROVERS_UNKNOWN = (
    "This run has not yet shown who its approvers are, so you may lift only a stop that you alone asked for. "
    "An operator can lift this one with `hilbot resume`."
)
_NOT_THEIR_STOP = (
    "You are this run's requester, so you may lift only a stop that you alone asked for. "
    "Another of its approvers can lift this one, or an operator with `hilbot resume`."
)
NO_RUN_HERE = (
    "This is no run's own thread, so that stopped nothing and changed nothing. Reply in the run's thread, if "
    "it has one. An operator can stop any run with `hilbot stop RUN`. `hilbot audit list` shows run ids."
)


def steer(
    tx: Tx, hub: Hub, targets: Sequence[StoredRun], steering: Steering, person: Person, via: Via, at: float
) -> str | None:
    """Runs can share a thread, and each is judged by itself. Returns what to tell the person."""
    if not targets:
        return None
    if steering.verb == "revoke":
        return revoke_by_reply(tx, hub, targets, person)
    deciders = [_deciders(tx, hub, run) for run in targets]
    require_lookup(person, [each for of_run in deciders for each in of_run])
    by = Actor(person.who, via, facts=person_facts(person.full_name, at if via == "reply" else None))
    now, notices = hub.clock(), []
    for run, of_run in zip(targets, deciders, strict=True):
        notice: str | None
        if reason := _refusal(tx, run, of_run, person, resuming=steering.verb == "resume"):
            details = {"asker": run.asker, "run_id": run.id}
            tried = "tell" if steering.verb == "tell" else f"{steering.verb} run"
            commit.record_admin_event(
                tx, now, "control_refused", by, post_in=(), **details, attempt=tried, reason=reason
            )
            notice = f"{REFUSED} {reason}"
        else:
            notice = _VERBS[steering.verb](tx, now, run, by, steering.text, at)
        if notice:
            notices.append(notice if len(targets) == 1 else f"Run {run.id}: {notice}")
    return "\n".join(notices[:10]) or None


def _deciders(tx: Tx, hub: Hub, run: StoredRun) -> list[Deciders]:
    """Empty if neither a call nor the operator has said who they are."""
    erased = runs.erased_deciders(tx, run.asker, run.id)
    if found := deciders_of(requests.sample_of_run(tx, run.asker, run.id), erased):
        return found
    # It has asked nothing so far. These are the people who could answer its first question.
    call = Call(Question(prompt="?"), run.channel, None, run.asker, run.id, run.requester, at=hub.clock())
    rules = hub.policy_file.rulebook.match(call).policies
    return [Deciders(tuple(rule.policy for rule in rules))] if rules else []


def _refusal(
    tx: Tx, run: StoredRun, deciders: Sequence[Deciders], person: Person, *, resuming: bool
) -> str | None:
    requester = runs.requester(tx, run.asker, run.id)
    stop = stops.of_scope(tx, run.asker, run.id) if resuming else None
    lifts_anothers = stop is not None and not stop.is_only_by(person.who)
    if deciders:
        if lifts_anothers and person.id == requester:  # Even one who approves some of their own calls.
            return _NOT_THEIR_STOP
        return run_refusal(person, deciders, requester, resuming=resuming)
    if lifts_anothers:  # Its handler may have a policy that no call has shown yet.
        return _APPROVERS_UNKNOWN
    return run_refusal(person, [Deciders((Policy(),))], requester, resuming=False)


def _stop(tx: Tx, now: float, run: StoredRun, by: Actor, reason: str, at: float) -> str | None:
    if earlier := stops.of_scope(tx, run.asker, run.id):
        repeat(tx, earlier, by, at)
        return f"This run was already stopped by {earlier.who}. `resume run` lets it ask again."
    stop(tx, now, run.asker, run.id, by, reason or None, at)
    return None


def _resume(tx: Tx, now: float, run: StoredRun, by: Actor, _: str, at: float) -> str | None:
    if own := stops.of_scope(tx, run.asker, run.id):
        if at < own.at:
            return "This run was stopped again after you typed that, so it stays stopped."
        resume(tx, now, own, by)
    if wider := stops.in_force(tx, run.asker, run.id):
        return f"This run stays stopped: {wider.who} stopped {wider.scope}. `hilbot resume` lifts that."
    return None if own else "This run is not stopped, so that changed nothing."


def _tell(tx: Tx, now: float, run: StoredRun, by: Actor, note: str, _: float) -> str | None:
    if notes.count_waiting(tx, run.asker, run.id) >= MAX_WAITING_NOTES:
        return f"That note was not kept, as {MAX_WAITING_NOTES} already wait for the agent to collect them."
    thread = threads.get(tx, run.thread_id)
    event = commit.record_admin_event(
        tx, now, "told", by, asker=run.asker, run_id=run.id, post_in=[thread], note=note
    )
    notes.add(tx, run.asker, run.id, event.seq, note)
    if stops.in_force(tx, run.asker, run.id):
        return "This run is stopped, so the agent gets your note only once it is resumed."
    return None


_VERBS = {"stop": _stop, "resume": _resume, "tell": _tell}


def steered_by_reply(tx: Tx, thread_id: str, at: float, *, joined: bool) -> list[StoredRun]:
    """In a thread that people began, what they said before a run joined it was not said to that run."""
    return [run for run in runs.in_thread(tx, thread_id) if not joined or run.started_at < at]


def steer_by_reply(
    tx: Tx, hub: Hub, thread_id: str, steering: Steering, person: Person, at: float, *, joined: bool
) -> str | None:
    targets = steered_by_reply(tx, thread_id, at, joined=joined)
    if not targets and not joined:  # As under the tally that runs with no thread share.
        return NO_RUN_HERE
    return steer(tx, hub, targets, steering, person, "reply", at)


def stop_thread(tx: Tx, hub: Hub, thread_id: str, reason: str, person: Person) -> str | None:
    if not (targets := runs.in_thread(tx, thread_id)):
        return NO_RUN_HERE
    return steer(tx, hub, targets, Steering("stop", reason), person, "button", time.time())


def stop_by_click(tx: Tx, hub: Hub, request: Request, attempt: Attempt) -> str | None:
    targets = [run for run in runs.named(tx, request.run_id, request.asker) if run.channel == request.channel]
    return steer(tx, hub, targets, Steering("stop"), attempt.person, attempt.via, attempt.at)


# A stop may have been typed while no bot listened, so a run's threads are read back before it goes on.

UNREAD = (
    "hilbot was away, and Slack will not let it read this run's thread, which may hold a stop. "
    "Try again, and if it goes on, run `hilbot doctor`."
)
QUEUED = (
    "hilbot was away, and is reading each run's thread for a stop, as fast as Slack allows. "
    "This run is waiting its turn. Nothing needs fixing: try again in a moment."
)
_ATTEMPTS = 3


async def write_after_read_back(
    hub: Hub,
    run_of: Callable[[Tx], tuple[str, str]],
    work: Callable[[Tx], T],
    *,
    releases: Callable[[T], bool],
) -> T:
    """Run `work` once no reply to the run can be unread. It may raise `Needs` of its own.

    Args:
        run_of: Gives the asker and id of the run.
        releases: Whether a result lets the agent act. If a thread cannot be read, such a result is
            rolled back. Any other stands, as the thread is read before a person's answer counts. So does
            one that a rule allows while Slack is down, or an outage would halt work that needs nobody.
    """
    attempts_left, why_unread = _ATTEMPTS, QUEUED

    async def read_back(thread_ids: list[str]) -> None:
        nonlocal attempts_left, why_unread
        await hub.database.write(partial(threads.mark_if_behind, thread_ids=thread_ids))
        readings = {await hub.replies.before_call(each) for each in thread_ids}
        attempts_left = attempts_left - 1 if readings == {"read"} else 0
        why_unread = UNREAD if "refused" in readings else QUEUED

    def guarded(tx: Tx) -> T:
        run = run_of(tx)
        runs.restore_id(tx, *run)
        behind = threads.behind_in_run(tx, *run)
        is_down = hub.replies.slack_is_down
        if behind and attempts_left and not is_down:
            raise Needs(partial(read_back, behind))
        result = work(tx)
        if behind and releases(result) and not (is_down and _is_allowed_by_rule(result)):
            raise Needs(partial(read_back, behind)) if attempts_left else Unavailable(why_unread)
        return result

    async def transact() -> T:
        await hub.replies.mark_gaps()
        return await hub.database.write_in_group(guarded)

    return await until_met(transact)


def _is_allowed_by_rule(result: object) -> bool:
    return isinstance(result, Request) and result.ending is not None and result.ending.source == "rule"
