"""A typed reply that could mean two things is held, until its writer presses the one that they meant."""

from dataclasses import replace

from .actions import Attempt, Confirm
from .change import Change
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
    if isinstance(press, Confirm):
        for held in request.held:
            if (held.id, held.by) == (press.reply, attempt.person.id):
                return replace(attempt, action=request.content.meanings(held.words).get(press.meaning, press))
    return attempt
