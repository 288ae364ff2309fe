"""Taking in what people did: in order within a thread, and after any replies that were missed."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ...core.access import NotLookedUp
from ...core.errors import Unavailable
from ...core.people import Person
from ...core.request import Request
from ...hub.delivery import Delivery
from ...hub.door import off_loop
from ...hub.files import ReplyFiles
from ...hub.hub import Needs, until_met
from ...hub.people import EDITED_REPLY, HumanActions, Reply
from ...hub.read_back import ReadBack, Thread
from ..client.api import SlackApi, SlackFailure
from ..client.identity import Identity
from ..directory.people import Names, People
from ..outbound.tags import has_tombstone, is_own, receipts_in, sent_since
from ..render.blocks import Drawn
from ..render.kinds.question import numbers_choices
from ..render.messages import draw_confirmation, draw_stop_offer
from ..wire_text import is_aside, is_for_others, root_author, typed_in
from .files import fetch_files, files_in, name_of
from .gaps import EchoWatch, ReadBudget
from .notices import Notices

T = TypeVar("T")
Message = Mapping[str, Any]

FROM_AN_APP = "That was posted through an app, so it decided nothing. Type it yourself, or use the buttons."

_REPLY_SUBTYPES = (None, "thread_broadcast", "file_share")


class Intake:
    def __init__(
        self,
        actions: HumanActions,
        threads: ReadBack,
        delivery: Delivery,
        api: SlackApi,
        identity: Identity,
        people: People,
        *,
        paced: bool,
    ) -> None:
        self.actions = actions
        self.threads = threads
        self.delivery = delivery
        self.api = api
        self.identity = identity
        self.people = people
        self._names = Names(api, people)
        self.notices = Notices(api)
        self.echoes = EchoWatch(threads, identity, self.suspect_gap)
        self.reads = ReadBudget(threads, paced=paced)
        self._turns: WeakValueDictionary[tuple[str, str | None], asyncio.Lock] = WeakValueDictionary()
        self._gaps_suspected = self._gaps_marked = 0
        self._marking = asyncio.Lock()
        self.gap_opened = asyncio.Event()

    def turn(self, channel: str, thread_ts: str | None) -> asyncio.Lock:
        """Held while a thread's event is handled, so that a slow look-up lets nothing overtake."""
        return self._turns.setdefault((channel, thread_ts), asyncio.Lock())

    async def draw(self, request: Request | None, work: Callable[[], T]) -> T:
        """Draw or read a dialog. That of a large request is kept off the event loop."""
        return await off_loop(request, work)

    @asynccontextmanager
    async def turn_to_act(self, channel: str, thread_ts: str | None) -> AsyncIterator[None]:
        """The turn, for something that could overtake a reply whose event never came."""
        async with self.turn(channel, thread_ts):
            await self.mark_if_doubted(channel, thread_ts)
            yield

    async def mark_if_doubted(self, channel: str, thread_ts: str | None) -> None:
        if thread_ts is not None and self.echoes.doubts(channel, thread_ts):
            await self.threads.mark(channel, thread_ts)

    def suspect_gap(self) -> None:
        """Events may have been missed. The database may be the cause, so it is told later."""
        self._gaps_suspected += 1
        self.gap_opened.set()

    async def note_missed(self, channel: str, root: str, why: Exception) -> None:
        """An event was not stored. If Slack was the cause, to read every thread would only add to that."""
        with suppress(Unavailable):
            if isinstance(why, SlackFailure) and await self.threads.mark(channel, root):
                self.gap_opened.set()
                return
        self.suspect_gap()

    async def mark_gaps(self) -> None:
        """Callers share one marking, since each would have every thread read back anew."""
        suspected = self._gaps_suspected
        async with self._marking:
            if suspected > self._gaps_marked:
                suspected = self._gaps_suspected
                await self.threads.mark_gaps()
                self._gaps_marked = suspected

    async def as_person(
        self, user_id: str, work: Callable[[Person], Awaitable[T]], *, can_wait: bool = False
    ) -> T:
        """Run a transaction, first doing whatever it turns out to need from Slack."""
        await self.mark_gaps()
        person = self.people.known(user_id)

        async def look_up(groups: set[str]) -> None:
            nonlocal person
            # One action can meet several sets of policies, as an edit into another tier does.
            person = await self.people.look_up(user_id, {*person.groups, *groups}, can_wait=can_wait)

        async def transact() -> T:
            try:
                return await work(person)
            except NotLookedUp as lack:  # The core has no way to fetch.
                raise Needs(partial(look_up, lack.groups)) from None

        return await until_met(transact)

    def is_reply(self, message: Message) -> bool:
        """Whether a person wrote this in a thread, and not as talk."""
        return (
            message.get("subtype") in _REPLY_SUBTYPES
            and message.get("thread_ts") not in (None, message["ts"])
            and "user" in message
            and not is_own(message, self.identity)
            and not is_aside(message.get("text") or "", self.identity.user_id)
        )

    async def take_reply(
        self, thread_id: str, channel: str, message: Message, *, can_wait: bool = False
    ) -> None:
        void = EDITED_REPLY if "edited" in message else None
        void = FROM_AN_APP if message.get("bot_id") or message.get("app_id") else void
        text = await self.text_of(message)
        joined = root_author(message) != self.identity.user_id
        files = await files_in(self.api, message)
        attached = ReplyFiles([name_of(file) for file in files], partial(fetch_files, self.api, files))
        for_others = is_for_others(message.get("text") or "", self.identity.user_id)
        reply = Reply(channel, message["ts"], text, attached, numbers_choices, joined, void, for_others)
        take = partial(self.actions.take_reply, thread_id, reply)
        response = await self.as_person(message["user"], take, can_wait=can_wait)
        notices: list[str | Drawn | None] = [response.notice]
        if response.offers_stop:
            notices = [draw_stop_offer(thread_id, text, response.notice)]
        if response.request and response.held:
            notices.append(draw_confirmation(response.request, response.held))
        for notice in notices:
            self.notices.tell(message["user"], channel, message["thread_ts"], notice)

    async def text_of(self, message: Message) -> str:
        """What its writer saw themselves type."""
        bot = self.identity.user_id
        names = await self._names.mentioned_in((message.get("text") or "").removeprefix(f"<@{bot}>"))
        return typed_in(message, bot, names)

    async def read_back(self, thread: Thread) -> None:
        """Apply the thread's unread replies in order. Raises `SlackFailure` if it cannot be read."""
        cursor, waiting = thread.cursor, await self.threads.open_in(thread)
        if waiting and thread.ts is None:
            thread = replace(thread, ts=await self._find_root(thread))
        # A stop needs no open card. Each open card and its files are read too, to see that they are there.
        needed = {ts for request in waiting for ts in (request.card.ts, *request.card.file_messages) if ts}
        starts = [float(ts) for ts in (cursor or 0, *needed)]
        messages: list[Message] | None = []
        if thread.ts is not None:
            messages = await self.replies(thread.channel, thread.ts, max(min(starts) - 1, 0))
        await self.note_own_posts(thread.channel, messages or [])
        if messages:  # Before the replies, as an approval may have been typed after the deletion.
            whole = {message["ts"] for message in messages if not has_tombstone(message)}
            await self.threads.note_missing(thread, needed - whole)
        for message in filter(self.is_reply, messages or []):
            if cursor is None or float(message["ts"]) > float(cursor):
                await self.take_reply(thread.id, thread.channel, message, can_wait=True)
        present = {message["ts"] for message in messages or [] if message.get("subtype") != "tombstone"}
        await self.threads.finish(thread, max([*present, cursor or "0"], key=float), gone=messages is None)

    async def _find_root(self, thread: Thread) -> str | None:
        """A root whose post was never confirmed may be in Slack, with replies under it."""
        tried_at = await self.threads.first_unconfirmed_post(thread)
        if tried_at is not None:
            try:
                await self.note_own_posts(
                    thread.channel, await sent_since(self.api, thread.channel, None, tried_at)
                )
            except SlackFailure as failure:
                if failure.error != "missing_scope":
                    raise
        return (await self.threads.thread(thread.id)).ts

    async def replies(self, channel: str, thread_ts: str, oldest: float = 0) -> list[Message] | None:
        """Oldest first. None if the thread is gone."""
        try:
            found = await self.api.pages(
                "conversations.replies",
                "messages",
                channel=channel,
                ts=thread_ts,
                oldest=f"{oldest:.6f}" if oldest else None,
                include_all_metadata=1,
            )
        except SlackFailure as failure:
            if failure.error == "thread_not_found":
                return None
            if failure.error == "missing_scope":  # Then no reply ever arrives here, and buttons must work.
                return []
            raise
        return sorted({message["ts"]: message for message in found}.values(), key=lambda m: float(m["ts"]))

    async def note_own_posts(self, channel: str, messages: list[Message]) -> None:
        await self.delivery.note_posts(receipts_in(messages, channel, self.identity))
