"""Message events: typed replies, their edits, deletions, and the echoes of the bot's own posts."""

import asyncio

from ...core.errors import Unavailable
from ...core.people import Who
from ...core.replies import parse_reply
from ...hub.people import ReplyEdit
from ..client.api import SlackFailure
from ..outbound.tags import has_tombstone, is_own
from ..render.controls import read_card_mark
from ..render.home import draw_pointer
from ..wire_text import is_aside, root_author, tables_in, typed_in
from .intake import Intake, Message

USE_THE_THREAD = (
    "To answer a card, use its buttons or reply in its thread. `/hilbot` lists what waits for you."
)
NOT_READ_YET = "hilbot could not record your reply just now. It will read it as soon as it can."
_MOST_CARDS, _LONGEST_CHOICE = 10, 100  # Any short message in a channel costs a read of so many.


async def on_message(intake: Intake, event: Message, *, is_retry: bool) -> None:
    """Raises if the event was not stored, so that Slack gets no ack and sends it again."""
    channel = event["channel"]
    intake.echoes.heard(event["ts"])
    message = event.get("message") or event.get("previous_message") or event
    root = (event.get("previous_message") or {}).get("thread_ts") or message.get("thread_ts") or message["ts"]
    async with intake.turn(channel, root):
        try:
            await _route(intake, channel, root, event, message)
        except (Unavailable, SlackFailure) as error:
            await intake.note_missed(channel, root, error)
            if not is_retry and root_author(event) == intake.identity.user_id and intake.is_reply(event):
                intake.notices.tell(event["user"], channel, root, NOT_READ_YET)
            raise


async def _route(intake: Intake, channel: str, root: str, event: Message, message: Message) -> None:
    subtype, before = event.get("subtype"), event.get("previous_message") or {}
    is_gone = message.get("subtype") == "tombstone" or (
        is_own(message, intake.identity) and has_tombstone(message)
    )
    if subtype == "message_deleted" or (subtype == "message_changed" and is_gone):
        if root == message["ts"] or is_own(before or message, intake.identity):
            await intake.note_own_posts(channel, [before])  # Its deletion may have overtaken its receipt.
            is_tombstone = subtype == "message_changed"
            await intake.threads.note_deleted(channel, root, message["ts"], leaves_tombstone=is_tombstone)
        elif intake.is_reply(before):
            await _note_change(intake, channel, root, event, before, None)
    elif subtype == "message_changed":
        if is_own(message, intake.identity):
            if (mark := read_card_mark(message.get("blocks"))) and mark.state == "open":
                await intake.delivery.note_redraw(mark, float(event["ts"]))
        # Unfurls fire this too, with the text as it was.
        elif (
            before
            and (message.get("text"), tables_in(message)) != (before.get("text"), tables_in(before))
            and any(map(intake.is_reply, (before, message)))
        ):
            await _note_change(intake, channel, root, event, before, message)
    elif is_own(event, intake.identity):
        await intake.note_own_posts(channel, [event])
    elif intake.is_reply(event):
        await _take_reply(intake, channel, root, event)
    elif root == event["ts"] and subtype in (None, "file_share") and "user" in event:
        await _point_to_threads(intake, channel, event)


async def _point_to_threads(intake: Intake, channel: str, event: Message) -> None:
    """On a phone, the box under a card is the channel's. Its writer must not think that they have decided."""
    bot, wire, meant = intake.identity.user_id, event.get("text") or "", []
    if not event.get("bot_id") and not is_aside(wire, bot):
        typed = parse_reply(typed_in(event, bot, {}))
        if typed.is_for_the_bot or len(typed.body) <= _LONGEST_CHOICE:
            waiting = await intake.threads.newest_in_channel(channel, _MOST_CARDS)
            named = [each for each in waiting if each.number == typed.number and typed.number_has_colon]
            offering = [each for each in waiting if each.content.is_option(typed.body)]
            meant = waiting if typed.is_for_the_bot else named or offering
    if meant:
        intake.notices.tell(event["user"], channel, None, draw_pointer(meant))
    elif event.get("channel_type") == "im":
        intake.notices.tell(event["user"], channel, None, USE_THE_THREAD)


async def _take_reply(intake: Intake, channel: str, root: str, event: Message) -> None:
    await intake.mark_if_doubted(channel, root)
    await intake.mark_gaps()
    thread, behind = await intake.threads.locate(channel, root)
    if thread is None and behind and root_author(event) in (None, intake.identity.user_id):
        await intake.note_own_posts(channel, await intake.replies(channel, root) or [])
        thread, behind = await intake.threads.locate(channel, root)
    if thread is not None:
        if behind:
            await intake.read_back(thread)
        await intake.take_reply(thread.id, channel, event)


async def _note_change(
    intake: Intake, channel: str, root: str, event: Message, before: Message, after: Message | None
) -> None:
    thread = await intake.threads.thread_at(channel, root)
    if thread is None:
        return
    user = before["user"]
    # Slack does not say who deleted a message, and it may have been an admin.
    who: Who | None = (await intake.people.look_up(user, ())).who if after else None
    old, new = await asyncio.gather(intake.text_of(before), intake.text_of(after or {}))
    edit = ReplyEdit(before["ts"], event["ts"], who, old, new if after else None)
    intake.notices.tell(user, channel, root, await intake.actions.note_edit(thread, edit))
