"""What a person in Slack does to a whole run: stop it, resume it, or leave it a note."""

import time
from collections.abc import Sequence

from ...core.actions import Attempt, Via
from ...core.admin_events import Actor
from ...core.audit import person_facts
from ...core.change import REFUSED
from ...core.kinds.question import Question
from ...core.people import Person
from ...core.policy.access import Deciders, require_lookup
from ...core.policy.call import Call
from ...core.policy.model import Policy
from ...core.policy.run_access import deciders_of, run_refusal
from ...core.reply_targets import Steering
from ...core.request import Request
from ...store import notes, requests, runs, stops, threads
from ...store.runs import StoredRun
from ...store.transaction import Tx
from .. import admin_events, grants
from ..hub import Hub
from . import stopping

MAX_WAITING_NOTES = 100
_APPROVERS_UNKNOWN = (
    "This run has not yet shown who its approvers are, so you may lift only a stop that you alone asked for. "
    "An operator can lift this one with `hilbot resume`."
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
        return grants.revoke_by_reply(tx, hub, targets, person)
    deciders = [_deciders(tx, hub, run) for run in targets]
    require_lookup(person, [each for of_run in deciders for each in of_run])
    by = Actor(person.who, via, facts=person_facts(person.full_name, at if via == "reply" else None))
    now, notices = hub.clock(), []
    for run, of_run in zip(targets, deciders, strict=True):
        notice: str | None
        if reason := _refusal(tx, run, of_run, person, resuming=steering.verb == "resume"):
            details = {"asker": run.owner, "run_id": run.id}
            tried = "tell" if steering.verb == "tell" else f"{steering.verb} run"
            admin_events.record(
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
    erased = runs.erased_deciders(tx, run.owner, run.id)
    if found := deciders_of(requests.sample_of_run(tx, run.owner, run.id), erased):
        return found
    # It has asked nothing so far. These are the people who could answer its first question.
    call = Call(Question(prompt="?"), run.channel, None, run.owner, run.id, run.requester)
    rules = hub.policy_file.rulebook.match(call).policies
    return [Deciders(tuple(rule.policy for rule in rules))] if rules else []


def _refusal(
    tx: Tx, run: StoredRun, deciders: Sequence[Deciders], person: Person, *, resuming: bool
) -> str | None:
    requester = runs.requester(tx, run.owner, run.id)
    if deciders:
        return run_refusal(person, deciders, requester, resuming=resuming)
    # Its handler may have a policy that no call has shown yet, so nobody may lift another's stop.
    stop = stops.of_scope(tx, run.owner, run.id) if resuming else None
    if stop and not stop.is_only_by(person.who):
        return _APPROVERS_UNKNOWN
    return run_refusal(person, [Deciders((Policy(),))], requester, resuming=False)


def _stop(tx: Tx, now: float, run: StoredRun, by: Actor, reason: str, at: float) -> str | None:
    if earlier := stops.of_scope(tx, run.owner, run.id):
        stopping.repeat(tx, earlier, by, at)
        return f"This run was already stopped by {earlier.who}. `resume run` lets it ask again."
    stopping.stop(tx, now, run.owner, run.id, by, reason or None, at)
    return None


def _resume(tx: Tx, now: float, run: StoredRun, by: Actor, _: str, at: float) -> str | None:
    if own := stops.of_scope(tx, run.owner, run.id):
        if at < own.at:
            return "This run was stopped again after you typed that, so it stays stopped."
        stopping.resume(tx, now, own, by)
    if wider := stops.in_force(tx, run.owner, run.id):
        return f"This run stays stopped: {wider.who} stopped {wider.scope}. `hilbot resume` lifts that."
    return None if own else "This run is not stopped, so that changed nothing."


def _tell(tx: Tx, now: float, run: StoredRun, by: Actor, note: str, _: float) -> str | None:
    if notes.count_waiting(tx, run.owner, run.id) >= MAX_WAITING_NOTES:
        return f"That note was not kept, as {MAX_WAITING_NOTES} already wait for the agent to collect them."
    thread = threads.get(tx, run.thread_id)
    event = admin_events.record(
        tx, now, "told", by, asker=run.owner, run_id=run.id, post_in=[thread], note=note
    )
    notes.add(tx, run.owner, run.id, event.seq, note)
    if stops.in_force(tx, run.owner, run.id):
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
    targets = [run for run in runs.named(tx, request.run_id, request.owner) if run.channel == request.channel]
    return steer(tx, hub, targets, Steering("stop"), attempt.person, attempt.via, attempt.at)
