"""A typed reply that could mean two things is held, until its writer presses the one that they meant."""

from dataclasses import replace

from .actions import Attempt, Confirm
from .change import Change
from .replies import parse_reply
from .request import HeldReply, Request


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
