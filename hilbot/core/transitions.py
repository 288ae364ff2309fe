"""Where a click, a modal or a typed reply is judged: the shared checks, then its kind's own rules."""

from .actions import Attempt, Confirm
from .behavior import behavior_of
from .change import Change
from .confirming import as_meant, hold
from .grants.offer import is_offered
from .policy.access import refusal
from .request import Request

NOT_OFFERED = "This card does not offer that. Use the buttons that it shows now."
NOT_HELD = "You have replied again since then, so that changed nothing. Answer the newer question."
UNSEEN_FILES = "The agent's files are still on their way to the thread. Look at them, and then approve."
LOST_TEXT = "The full arguments are being posted to the thread again. Read them, and then approve."
DOUBLE_TAP = (
    "That card appeared less than a second before your press, which may have been a double tap on the one "
    "before. Read it, and then press again."
)


def apply(change: Change, attempt: Attempt) -> None:
    request = change.request
    attempt = change.attempt = as_meant(request, attempt)
    if not request.is_open:
        change.notice = already_ended(request)
    elif request.deadline is not None and _time_of(attempt, change.now) > request.deadline:
        change.notice = f"Card #{request.number} has already timed out, so that changed nothing."
    elif isinstance(attempt.action, Confirm):
        change.notice = NOT_HELD
    elif not (behavior_of(request).offers(attempt.action, request) and is_offered(attempt.action, request)):
        change.notice = NOT_OFFERED
    elif reason := refusal(request, attempt.person, approving=attempt.approves):
        change.refuse(attempt, reason)
    elif attempt.approves and request.awaits_attachments:
        change.refuse(attempt, UNSEEN_FILES)
    elif attempt.approves and request.awaits_lost_text:
        change.refuse(attempt, LOST_TEXT)
    elif attempt.is_double_tap and attempt.may_let_agent_act:
        change.refuse(attempt, DOUBLE_TAP)
    elif attempt.doubt is not None:
        hold(change, attempt, attempt.doubt)
    else:
        behavior_of(request).apply(change, attempt)


def already_ended(request: Request) -> str:
    assert request.ending is not None
    outcome = request.ending.outcome
    word = request.content.outcome_word(outcome)
    how = "has already timed out" if outcome == "timed_out" else f"was already {word}"
    people = " and ".join(person.name for person in request.ending.by)
    return f"Card #{request.number} {how}{f' by {people}' if people else ''}, so that changed nothing."


def _time_of(attempt: Attempt, now: float) -> float:
    # A reply typed in time counts even if it is read back later.
    return min(attempt.at, now) if attempt.via == "reply" else now
