"""Where a click, a modal or a typed reply is judged: the shared checks, then its kind's own rules."""

from dataclasses import replace

from .access import refusal
from .actions import Attempt, Confirm
from .behavior import behavior_of
from .change import Change
from .grants import is_offered
from .replies import parse_reply
from .request import HeldReply, Request

# A typed reply that could mean two things is held, until its writer presses the one that they meant.


def hold(change: Change, attempt: Attempt, words: str) -> None:
    """Keep the words with the request, so that any replica can take the press. One reply is kept a person."""
    if not change.is_current(attempt):
        return
    request, who = change.request, attempt.person.who
    change.held = HeldReply(id=f"{attempt.at:.6f}", by=who.id, words=words)
    request.held = [*(held for held in request.held if held.by != who.id), change.held]
    change.record("HIL_NOTE", "reply_held", who, attempt.via, attempt=attempt.name, words=words)


def as_meant(request: Request, attempt: Attempt) -> Attempt:
    """A press on a held reply, as the action that it stands for. One that matches none stays a `Confirm`."""
    press = attempt.action
    if isinstance(press, Confirm) and (held := held_for(request, attempt)):
        return replace(attempt, action=request.content.meanings(held.words).get(press.meaning, press))
    return attempt


def held_for(request: Request, attempt: Attempt) -> HeldReply | None:
    """The reply that a press is about."""
    reply = attempt.action.reply if isinstance(attempt.action, Confirm) else None
    return next((held for held in request.held if (held.id, held.by) == (reply, attempt.person.id)), None)


def is_for_all(request: Request, held: HeldReply) -> bool:
    """A reply to a whole shared card is held by the first of its waiting calls."""
    return request.card.batch_id is not None and parse_reply(held.words).for_all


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
