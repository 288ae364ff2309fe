"""What time and the asker do to a request: reminders, expiry, withdrawal and the use of an approval."""

from . import supervising
from .change import Step
from .content import Question, Supervision
from .errors import InvalidRequest
from .policy.model import seconds
from .protocol import Claim, Result, Use
from .request import Request

NEVER_SHOWN = "The request timed out before Slack showed it, so no default was taken."
UNREAD = "The request timed out while its thread could not be read, so no default was taken."

EARLIER_USE = {
    "claimed": "This call was approved before (card #{}) and may have run: the agent never reported back.",
    "unknown": "This call was approved before (card #{}) and may have run: it was interrupted.",
    "failed": "This call was approved before (card #{}) and failed. Part of it may have run.",
    "succeeded": "This call was approved before (card #{}) and has already run.",
}


def due_at(request: Request) -> float | None:
    """When the request next needs attention."""
    if not request.is_open:
        return None
    times = [request.deadline, _next_reminder(request), *_escalations(request).values()]
    return min((time for time in times if time is not None), default=None)


def is_overdue(request: Request, now: float) -> bool:
    return request.is_open and request.deadline is not None and request.deadline <= now


def chase(step: Step) -> None:
    request = step.request
    for position, at in _escalations(request).items():
        if at <= step.now:
            request.escalated.append(position)
            step.chases.append(("escalated", list(request.policies[position].escalate_to)))
            step.changed = True
    reminder = _next_reminder(request)
    if request.is_open and reminder is not None and reminder <= step.now:
        # Counted from now, so that a long outage ends in one reminder and not a heap of them.
        request.reminded_at = step.now
        if request.first_shown is not None and not step.chases:
            step.chases.append(("reminded", _awaited(request)))
    for kind, to in step.chases:
        step.record("HIL_NOTE", kind, to=to)


def expire(step: Step, *, thread_read: bool = True) -> None:
    request, content = step.request, step.request.content
    if not request.is_open:
        return
    shown = request.revision_shown if isinstance(content, Supervision) else request.first_shown
    problem = NEVER_SHOWN if shown is None else None if thread_read else UNREAD
    default = content.default if isinstance(content, Question | Supervision) and not problem else None
    if isinstance(content, Supervision) and default is not None:
        # A default that does not end the loop is taken once, and not at every time-out after it.
        if not request.commands or request.commands[-1].by is not None:
            supervising.enqueue(step, default, by=None)
            return
        default = None
    step.record("HIL_DECISION", "timeout", default=default, reason=problem)
    step.end("timed_out", value=default, comment=problem, undelivered=problem is not None)


def withdraw(step: Step, reason: str, *, undelivered: bool = False) -> None:
    if not step.request.is_open:
        return
    supervising.abandon(step)
    step.record("HIL_DECISION", "withdrawn", reason=reason)
    step.end("withdrawn", comment=reason, undelivered=undelivered)


def claim(step: Step, claim: Claim) -> None:
    request = step.request
    if isinstance(request.content, Supervision):
        supervising.claim(step, claim)
    elif request.ending is None or request.ending.outcome != "approved":
        raise InvalidRequest("Only an approved request can be claimed. Wait for its decision.")
    elif request.use is None:
        request.use = Use(token=claim.token)
        step.record("HIL_EXECUTION", "claimed", posted=False, detail="")
        step.changed = True


def finish(step: Step, result: Result) -> None:
    use = step.request.use
    if isinstance(step.request.content, Supervision):
        supervising.finish(step, result)
    elif use is None or use.token != result.token:
        raise InvalidRequest("This token has not claimed the approval. Claim it before the call runs.")
    elif use.status == "claimed":
        use.status = result.status
        step.record("HIL_EXECUTION", result.status, detail=result.detail)
        step.changed = True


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
