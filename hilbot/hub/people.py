"""People's side of the hub: clicks, modals and typed replies, each taken in one transaction."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import JsonValue

from ..core import transitions
from ..core.actions import Approve, Attempt, Confirm, EditReview, Order, Revoke, StopRun
from ..core.batches import Batch, Press, press
from ..core.calls import Call
from ..core.change import Change
from ..core.people import Person, Who
from ..core.replies import ParsedReply, parse_reply
from ..core.reply_targets import NOTE_IS_TEXT, Reading, answer_by_file, must_resend, not_passed_on, read_reply
from ..core.request import SAMPLE_PREFIX, HeldReply, Request
from ..core.rulings import review_edit
from ..core.timings import timings
from ..core.wire import new_id
from ..store import audit_read, handled, outbox, requests, threads
from ..store.threads import Thread
from ..store.transaction import Tx
from . import approvals, batches, calls, commit, grants, restores
from .door import off_loop
from .files import ReplyFiles, take_files, with_unused
from .hub import Hub, Needs
from .policies import count_deciders, names_of_deciders
from .stops import NO_RUN_HERE, end_if_stopped, steer_by_reply, steered_by_reply, stop_by_click, stop_thread

_SAMPLE_CARD = "That card is a sample from `hilbot doctor --live`, so its buttons do nothing."
_UNKNOWN_CARD = (
    "This hilbot has no record of that card, so nothing was decided. Another hilbot with its own database "
    "may be sharing this Slack app. Try again, and tell whoever runs the bot."
)
EDITED_REPLY = "Your reply was edited before the bot read it, so it decided nothing. Send it as a new reply."
EDIT_STEERS_NOTHING = "An edit does not stop, resume, revoke or tell anything. Send it as a new reply."
FILES_FOR_ALL = "That decided nothing. To decide the whole card, send the reply without files."
_FILES_FOR_ONE = "A file goes only with a reply to one call. The rest of your reply stands."
_WORDS_ONLY = "Only the words of that reply were read."
NOT_RUN_AGAIN = "Editing or deleting a reply does not change what it decided. The audit log notes the change."


def unknown_card(request_id: str) -> str:
    """What to tell a person who used a card that is not stored."""
    return _SAMPLE_CARD if request_id.startswith(SAMPLE_PREFIX) else _UNKNOWN_CARD


@dataclass(frozen=True)
class Reply:
    channel: str
    ts: str
    text: str
    files: ReplyFiles
    numbers_choices: Callable[[Request], bool]  # Whether a card shows its choices with numbers.
    joined: bool = False  # The thread's root is not the bot's.
    void: str | None = None  # Why it may decide nothing, whatever it says.
    for_others: bool = False  # It opens with a mention of someone else.
    waits_until: float = field(default_factory=lambda: time.monotonic() + 1)  # For a redraw to be recorded.


@dataclass(frozen=True)
class ReplyEdit:
    ts: str
    edited_at: str
    by: Who | None
    before: str
    after: str | None  # None if the reply was deleted.


@dataclass(frozen=True)
class Response:
    """The request after an action, and what to tell the person if their action did not simply count."""

    request: Request | None
    notice: str | None = None
    refused: bool = False
    held: HeldReply | None = None
    batch: Batch | None = None  # After a press on a shared card.
    offers_stop: bool = False  # A reply spoke of stopping, and stopped nothing.


class HumanActions:
    """Acting may raise `Needs` or `NotLookedUp`. Nothing is stored then, so try again."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._database = hub.database
        self._clock = hub.clock

    async def request(self, request_id: str) -> Request | None:
        return await self._database.read(lambda tx: requests.get(tx, request_id))

    async def act(self, request_id: str, attempt: Attempt, permalink: str | None = None) -> Response:
        """Apply a click or a submitted modal."""
        patch = attempt.action.patch if isinstance(attempt.action, Approve) else None
        if patch and (request := await self.request(request_id)):
            attempt = replace(attempt, review=await review(self._hub, request, patch))
        return await self._decide(lambda tx: _act(tx, self._hub, request_id, attempt, permalink))

    async def batch(self, batch_id: str) -> Batch | None:
        return await self._database.read(lambda tx: batches.load(tx, batch_id))

    async def press(self, pressed: Press, person: Person, permalink: str | None = None) -> Response:
        """Apply a click on a shared card, or its submitted modal."""

        def work(tx: Tx) -> Response:
            if (batch := batches.load(tx, pressed.batch_id)) is None:
                return Response(None, unknown_card(pressed.batch_id))
            if batch.waiting and threads.get(tx, batch.lead.thread_id).gap is not None:
                raise Needs(partial(self._hub.replies.before_action, batch.lead.thread_id))
            for call in batch.staying:
                call.card.permalink = call.card.permalink or permalink
            is_double_tap = pressed.on_new_card and _has_just_decided(tx, self._clock(), person, batch.calls)
            return _press(tx, self._clock(), batch, replace(pressed, is_double_tap=is_double_tap), person)

        return await self._decide(work)

    async def take_reply(self, thread_id: str, reply: Reply, person: Person) -> Response:
        """Apply a typed reply, once."""
        return await self._decide(
            lambda tx: _take_reply(tx, self._hub, threads.get(tx, thread_id), reply, person)
        )

    async def stop_thread(self, thread_id: str, reason: str, person: Person) -> str | None:
        """Apply a press on the Stop run button that a reply brought up. Returns what to tell the person."""
        return await self._database.write(
            lambda tx: stop_thread(tx, self._hub, thread_id, reason, person), lane="people"
        )

    async def note_edit(self, thread: Thread, edit: ReplyEdit) -> str | None:
        """An edited reply is never run again. Returns what to tell its writer."""
        return await self._database.write(lambda tx: _note_edit(tx, self._clock(), thread, edit))

    async def _decide(self, work: Callable[[Tx], Response]) -> Response:
        """A card may be older than the rules. Its approval must go before a waiting agent hears of it."""

        def checked(tx: Tx) -> Response:
            response, rules = work(tx), self._hub.policy_file
            for request in [each for each in tx.changed if not approvals.was_judged_by(each, rules)]:
                approvals.release(tx, self._clock(), request, rules)
            return response

        return await self._database.write(checked, lane="people")


def _act(tx: Tx, hub: Hub, request_id: str, attempt: Attempt, permalink: str | None) -> Response:
    request, gap = requests.with_gap(tx, request_id)
    if request is None:
        return Response(None, unknown_card(request_id))
    if isinstance(attempt.action, StopRun):
        return Response(request, stop_by_click(tx, hub, request, attempt))
    if isinstance(attempt.action, Revoke):
        return Response(request, grants.revoke_by_click(tx, hub, request, attempt))
    if gap and request.is_open:
        raise Needs(partial(hub.replies.before_action, request.thread_id))  # A missed reply may come first.
    # A click can arrive before its card's post returns.
    request.card.permalink = request.card.permalink or permalink
    if response := _confirm_for_all(tx, hub.clock(), request, attempt):
        return response
    if attempt.on_new_card and _has_just_decided(tx, hub.clock(), attempt.person, [request]):
        attempt = replace(attempt, is_double_tap=True)
    was_open, terms = request.is_open, attempt.action.terms if isinstance(attempt.action, Approve) else None
    response = _stored(tx, calls.decide(tx, hub, request, attempt))
    if terms and was_open and request.is_unused:
        return Response(request, grants.give(tx, hub, request, attempt, terms))
    return response


def _has_just_decided(tx: Tx, now: float, person: Person, other_than: Sequence[Request]) -> bool:
    decided = audit_read.decided_since(tx, person.id, now - timings.just_decided)
    return bool(decided - {request.id for request in other_than})


def _confirm_for_all(tx: Tx, now: float, request: Request, attempt: Attempt) -> Response | None:
    """None unless this confirms a reply to a whole shared card. No call joins a card once it is shown."""
    held = transitions.held_for(request, attempt)
    if held is None or not transitions.is_for_all(request, held):
        return None
    action, batch = (
        transitions.as_meant(request, attempt).action,
        batches.load(tx, request.card.batch_id or ""),
    )
    if batch is None or isinstance(action, Confirm):
        return None
    pressed = Press(batch.lead.id, {call.number: action for call in batch.waiting}, attempt.via, attempt.at)
    return replace(_press(tx, now, batch, pressed, attempt.person), request=request)


def _press(
    tx: Tx, now: float, batch: Batch, pressed: Press, person: Person, files: Sequence[str] = ()
) -> Response:
    for call in batch.calls:
        end_if_stopped(tx, now, call)
    result, press_id = press(batch, pressed, person, now), new_id()
    votes = [e for change in result.changes for e in change.entries if e.kind in ("approve", "reject")]
    for vote in votes:
        vote.data["batch"] = len(votes)  # How many calls this one press decided.
        if files:
            vote.data["files_not_passed_on"] = list(files)
    for change in result.changes:
        change.press_id = press_id
        commit.commit(tx, change)
    notice = result.notice
    if files and votes:
        notice = f"{notice or ''} {not_passed_on(files, _FILES_FOR_ONE)}".strip()
    return Response(None, notice, result.refused, batch=batch)


def _take_reply(tx: Tx, hub: Hub, thread: Thread, reply: Reply, person: Person) -> Response:
    if not handled.take(tx, reply.channel, reply.ts):
        return Response(None)
    at = float(reply.ts)
    if restores.is_lost(tx, at):
        reply = replace(reply, void=restores.LOST_REPLY)
    typed = parse_reply(reply.text)
    reading = Reading(offers_stop=True)  # No other reply that is for others gets this far.
    if not reply.for_others:
        numbers = [thread.cards, thread.cards - 1, min(typed.number or 0, thread.cards)]
        candidates = requests.for_reply(tx, thread.id, at, numbers)
        reading = read_reply(
            typed, at, candidates, thread.cards, joined=reply.joined, numbers_choices=reply.numbers_choices
        )
    if reading.steering and reading.steering.verb == "tell" and reply.files.names:
        response = Response(None, not_passed_on(reply.files.names, NOTE_IS_TEXT))
    elif reading.steering:
        notice = reply.void or steer_by_reply(
            tx, hub, thread.id, reading.steering, person, at, joined=reply.joined
        )
        if reply.files.names:
            notice = f"{notice or ''} {not_passed_on(reply.files.names, _WORDS_ONLY)}".strip()
        response = Response(None, notice)
    else:
        response = _reply_to_cards(tx, hub, thread, reply, typed, reading, person)
    if not reading.offers_stop or reply.void not in (None, EDITED_REPLY):
        return response
    if steered_by_reply(tx, thread.id, at, joined=reply.joined):
        return replace(response, offers_stop=True)
    return response if reply.joined else replace(response, notice=NO_RUN_HERE)


def _reply_to_cards(
    tx: Tx,
    hub: Hub,
    thread: Thread,
    reply: Reply,
    typed: ParsedReply,
    reading: Reading,
    person: Person,
) -> Response:
    now, at, request, action = hub.clock(), float(reply.ts), reading.request, reading.action
    if request and action and reading.calls and not reply.void:
        if reply.files.names and must_resend(action):
            return Response(None, with_unused(FILES_FOR_ALL, reply.files.names))
        if reading.doubt is None and (batch := batches.load(tx, request.card.batch_id or "")):
            handled.link(tx, reply.channel, reply.ts, batch.lead.id)
            pressed = Press(batch.lead.id, dict.fromkeys(reading.calls, action), "reply", at)
            return _press(tx, now, batch, pressed, person, reply.files.names)
    doubt = reading.doubt
    if reply.files.names and request is not None and (by_file := answer_by_file(request, typed)):
        action, doubt = by_file, None
    if reply.void:
        if request is not None and request.is_open and isinstance(action, Approve):
            # An auditor would want to know that a program tried to approve in someone's name.
            change = Change(request, now)
            change.refuse(Attempt(person, action, "reply", None, at), reply.void)
            commit.commit(tx, change)
        action = None
    threads.change(tx, thread.id, active_at=time.time())
    if request is None or action is None:
        hint = reply.void if reply.void and reading.action else reading.hint
        return Response(request, with_unused(hint, reply.files.names))
    handled.link(tx, reply.channel, reply.ts, request.id)
    unseen = isinstance(action, Approve | Order) and request.is_open and request.card.revision_shown is None
    if (
        unseen
        and time.monotonic() < reply.waits_until
        and outbox.of_request(tx, thread.id, request.id, "redraw")
    ):
        raise Needs(partial(_await_redraw, hub, request, reply.waits_until))
    seen = request.revision if request.was_shown_by(at) else None
    attempt = Attempt(person, action, "reply", seen, at, doubt=doubt)
    change = calls.decide(tx, hub, request, attempt)
    if reply.files.names and (resend := take_files(hub.database, change, action, reply.files)):
        return Response(None, resend, refused=True)
    return _stored(tx, change)


async def _await_redraw(hub: Hub, request: Request, until: float) -> None:
    """A reply's writer may already have seen a redraw that is not yet recorded."""
    queued = partial(outbox.of_request, thread_id=request.thread_id, request_id=request.id, kind="redraw")
    while time.monotonic() < until and len(await hub.database.read(queued)):
        await asyncio.sleep(0.05)


def _note_edit(tx: Tx, now: float, thread: Thread, edit: ReplyEdit) -> str | None:
    ts, after = edit.ts, edit.after
    # These need no open card, as when a hurried "stpo run" is corrected.
    steers = after is not None and read_reply(parse_reply(after), now, (), 0) != Reading()
    is_awaited = steers or (after is not None and bool(requests.open_in(tx, thread.id)))
    if handled.take(tx, thread.channel, ts):
        # The change overtook the reply itself, which now will not be applied.
        return EDITED_REPLY if is_awaited else None
    request_id = handled.request_of(tx, thread.channel, ts)
    request = requests.get(tx, request_id) if request_id else None
    if request is None:
        if steers:
            return EDIT_STEERS_NOTHING
        return "An edit decides nothing. To answer, send a new reply." if is_awaited else None
    if not handled.take(tx, thread.channel, f"{ts} changed at {edit.edited_at}"):
        return None
    change = Change(request, now)
    kind = "message_deleted" if after is None else "message_edited"
    change.record("HIL_NOTE", kind, edit.by, ts=ts, before=edit.before, after=after)
    commit.commit(tx, change)
    return NOT_RUN_AGAIN


def _stored(tx: Tx, change: Change) -> Response:
    if change.entries:
        commit.commit(tx, change)
    return Response(change.request, change.notice, change.refused, change.held)


# Putting an edit to the operator's rules, before the transaction that applies it.


async def review(hub: Hub, request: Request, patch: dict[str, JsonValue]) -> EditReview:
    rulebook = hub.policy_file.rulebook
    matches = await off_loop((request, patch), lambda: rulebook.match(Call.of(request, patch)))
    found = review_edit(request, matches)
    if found.policies:
        call = Call(request.content, requester=request.requester)  # Who could decide depends on no more.
        channel = await hub.workspace.channel(request.channel, joined=False)
        able, quorum = await count_deciders(hub.workspace, channel, call, found.policies)
        if able < quorum:  # The card would wait for good, and perhaps nobody could even reject it.
            names = ", ".join(f"“{name}”" for name in found.policy_names)
            return EditReview(
                f"As edited, it falls under {names}. It would take {quorum} to approve, and only {able} meet "
                "every policy here. Reject it with a note instead."
            )
        return replace(found, names=names_of_deciders(hub, found.policies))
    return found
