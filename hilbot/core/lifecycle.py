"""What time and the asker do to a request: reminders, expiry, withdrawal and the use of an approval."""

from . import approvals, sealing
from .behavior import behavior_of
from .change import Change
from .durations import seconds
from .errors import InvalidRequest
from .request import Request
from .results import Claim, Result, Use

NEVER_SHOWN = "The request timed out before Slack showed it, so no default was taken."
UNREAD = "The request timed out while its thread could not be read, so no default was taken."

_UNTRACKED = "This call was approved before and may have run: its agent does not report that."

_LONGEST_RECHECK = 60

EARLIER_USE = {
    "claimed": "This call was approved before ({}) and may have run: the agent never reported back.",
    "unknown": "This call was approved before ({}) and may have run: it was interrupted.",
    "failed": "This call was approved before ({}) and failed. Part of it may have run.",
    "succeeded": "This call was approved before ({}) and has already run.",
}


def earlier_use(earlier: Request) -> str | None:
    """What a person should know of the request whose key a new one takes."""
    if earlier.use is None:
        return earlier.warning
    return EARLIER_USE[earlier.use.status].format(
        f"card #{earlier.number}" if earlier.has_card else "with no card"
    )


def untracked_use(earlier: Request) -> str | None:
    """The same, for a lapsed approval that no claim was promised for."""
    has_lapsed = earlier.ending is not None and earlier.ending.lapsed
    return _UNTRACKED if has_lapsed and earlier.claim_grace is None else None


def due_at(request: Request) -> float | None:
    """When the request next needs attention."""
    if not request.is_open:
        return _claim_due_at(request) or sealing.answers_expire_at(request)
    times = [request.deadline, _next_reminder(request), *_escalations(request).values()]
    return min((time for time in times if time is not None), default=None)


def is_overdue(request: Request, now: float) -> bool:
    return request.is_open and request.deadline is not None and request.deadline <= now


def remind(change: Change) -> None:
    request = change.request
    for position, at in _escalations(request).items():
        if at <= change.now:
            request.escalated.append(position)
            change.reminders.append(("escalated", list(request.policies[position].escalate_to)))
            change.changed = True
    reminder = _next_reminder(request)
    if request.is_open and reminder is not None and reminder <= change.now:
        # Counted from now, so that a long outage ends in one reminder and not a heap of them.
        request.reminded_at = change.now
        if request.card.first_shown is not None and not change.reminders:
            change.reminders.append(("reminded", _awaited(request)))
    for kind, to in change.reminders:
        change.record("HIL_NOTE", kind, to=to)


def expire(change: Change, *, thread_read: bool = True) -> None:
    request = change.request
    if not request.is_open:
        return
    if not behavior_of(request).was_shown(request):
        change.time_out(problem=NEVER_SHOWN, undelivered=True)
    elif not thread_read:
        change.time_out(problem=UNREAD)
    else:
        behavior_of(request).time_out(change)


def withdraw(change: Change, reason: str, *, undelivered: bool = False, already_ran: bool = False) -> None:
    if not change.request.is_open:
        return
    behavior_of(change.request).abandon(change)
    change.record("HIL_DECISION", "withdrawn", reason=reason)
    change.end("withdrawn", comment=reason, undelivered=undelivered, already_ran=already_ran)


def note_unclaimed(change: Change, *, agent_alive: bool = False) -> None:
    """Record that an approval's agent is gone, and has not claimed it."""
    request, due = change.request, _claim_due_at(change.request)
    if request.claim_grace is None or due is None or change.now < due:
        return
    if agent_alive:  # It may be waiting for its other calls to be decided. Look again later.
        request.claim_grace += change.now - due + min(request.claim_grace, _LONGEST_RECHECK)
    else:
        request.unclaimed = change.changed = True
        change.record("HIL_NOTE", "unclaimed")


def claim(change: Change, claim: Claim) -> None:
    behavior_of(change.request).claim(change, claim)


def report(change: Change, result: Result) -> None:
    if result.status != "abandoned":
        behavior_of(change.request).report(change, result)
    elif result.command is not None:
        raise InvalidRequest("Only an approval can be abandoned. Report the command as failed.")
    elif change.request.use == Use(token=result.token):  # The agent may not know whether its claim arrived.
        change.request.use = None
        approvals.take_back(change, approvals.ABANDONED)


def _claim_due_at(request: Request) -> float | None:
    if request.ending is None or request.claim_grace is None or request.unclaimed:
        return None
    return request.ending.at + request.claim_grace if request.awaits_claim else None


def _next_reminder(request: Request) -> float | None:
    if request.waiting_commands:  # It is the agent's turn.
        return None
    gaps = [gap for policy in request.policies if (gap := seconds(policy.remind_every))]
    return (request.reminded_at or request.opened_at) + min(gaps) if gaps else None


def _escalations(request: Request) -> dict[int, float]:
    return {
        position: request.opened_at + after
        for position, policy in enumerate(request.policies)
        if request.is_open and position not in request.escalated and (after := seconds(policy.escalate_after))
    }


def _awaited(request: Request) -> list[str]:
    named = [name for policy in request.policies for name in policy.approvers]
    named += [name for position in request.escalated for name in request.policies[position].escalate_to]
    voted = {vote.by.id for vote in request.votes}
    return [name for name in dict.fromkeys(named) if name not in voted]
