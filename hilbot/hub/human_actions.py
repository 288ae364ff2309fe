"""People's side of the hub: clicks, modals and typed replies, each taken in one transaction."""

import time
from dataclasses import dataclass

from ..core import transitions
from ..core.actions import Approve, Attempt, Order
from ..core.change import Step
from ..core.parsing.grammar import split_card_number
from ..core.parsing.replies import read_reply
from ..core.policy.access import Person
from ..core.protocol import Who
from ..core.request import Request
from ..store import outbox, requests, threads
from ..store.threads import Thread
from ..store.transaction import Tx
from . import commit

UNKNOWN_CARD = (
    "This hilbot has no record of that card, so nothing was decided. Another hilbot with its own database "
    "may be sharing this Slack app. Try again, and tell whoever runs the bot."
)
EDITED_REPLY = "Your reply was edited before the bot read it, so it decided nothing. Send it as a new reply."
NOT_RUN_AGAIN = "Editing or deleting a reply does not change what it decided. The audit log notes the change."


class NeedsReadBack(Exception):
    """Replies may have been missed, and one of them may come before this."""

    def __init__(self, thread_id: str) -> None:
        self.thread_id = thread_id


class NotShownYet(Exception):
    """A redraw that the writer may already have seen has not been recorded. Waiting a moment settles it."""


@dataclass(frozen=True)
class Reply:
    channel: str
    ts: str
    text: str
    joined: bool = False  # The thread's root is not the bot's.
    void: str | None = None  # Why it may decide nothing, whatever it says.


def act(
    tx: Tx, now: float, request_id: str, attempt: Attempt, permalink: str | None = None
) -> tuple[Request | None, str | None]:
    """The request afterwards, and what to tell the person if their action did not simply count."""
    request, gap = requests.with_gap(tx, request_id)
    if request is None:
        return None, UNKNOWN_CARD
    if gap and request.is_open:
        raise NeedsReadBack(request.thread_id)
    # A click can arrive before its card's post returns.
    request.permalink = request.permalink or permalink
    return request, _apply(tx, Step(request, now), attempt)


def take_reply(
    tx: Tx, now: float, thread: Thread, reply: Reply, person: Person, *, patient: bool
) -> str | None:
    """Apply a typed reply, once. Returns what to tell its writer."""
    if threads.taken(tx, reply.channel, reply.ts)[0]:
        return None
    at = float(reply.ts)
    numbers = [thread.cards, thread.cards - 1, min(split_card_number(reply.text)[0] or 0, thread.cards)]
    candidates = requests.for_reply(tx, thread.id, at, numbers)
    reading = read_reply(reply.text, at, candidates, thread.cards, joined=reply.joined)
    request, action = reading.request, reading.action
    if reply.void:
        if request is not None and request.is_open and isinstance(action, Approve):
            # An auditor would want to know that a program tried to approve in someone's name.
            step = Step(request, now)
            step.refuse(Attempt(person, action, "reply", None, at), "approve", reply.void)
            commit.commit(tx, step)
        action = None
    threads.take(tx, reply.channel, reply.ts, request.id if request and action else None)
    threads.change(tx, thread.id, active_at=time.time())
    if request is None or action is None:
        return reply.void if reply.void and reading.action else reading.hint
    unseen = isinstance(action, Approve | Order) and request.is_open and request.revision_shown is None
    if patient and unseen and outbox.of_request(tx, thread.id, request.id, "redraw"):
        raise NotShownYet
    seen = request.revision_shown is not None and request.revision_shown < at
    attempt = Attempt(person, action, "reply", request.revision if seen else None, at)
    return _apply(tx, Step(request, now), attempt)


def note_change(
    tx: Tx,
    now: float,
    thread: Thread,
    ts: str,
    changed_at: str,
    who: Who | None,
    before: str,
    after: str | None,
) -> str | None:
    """A reply was edited or, with no `after`, deleted. It is never run again."""
    if threads.take(tx, thread.channel, ts):
        # The change overtook the reply itself, which now will not be applied.
        return EDITED_REPLY if after is not None and requests.open_in(tx, thread.id) else None
    request_id = threads.taken(tx, thread.channel, ts)[1]
    request = requests.get(tx, request_id) if request_id else None
    if request is None:
        edited_in_vain = after is not None and bool(requests.open_in(tx, thread.id))
        return "An edit decides nothing. To answer, send a new reply." if edited_in_vain else None
    if not threads.take(tx, thread.channel, f"{ts} changed at {changed_at}"):
        return None
    step = Step(request, now)
    kind = "message_deleted" if after is None else "message_edited"
    step.record("HIL_NOTE", kind, who, ts=ts, before=before, after=after)
    commit.commit(tx, step)
    return NOT_RUN_AGAIN


def _apply(tx: Tx, step: Step, attempt: Attempt) -> str | None:
    transitions.apply(step, attempt)
    if step.entries:
        commit.commit(tx, step)
    return step.notice
