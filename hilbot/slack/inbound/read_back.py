"""Reading threads back when no person is waiting: for an agent's call, a deadline, or in the background."""

import asyncio
import logging
import time
from collections.abc import Callable

from ...core.request import Request
from ...core.timings import timings
from ...core.wire import new_id
from ...hub.read_back import Reading, Thread, UnreadableRow
from ..client.api import SlackFailure, call_within
from .gaps import Need
from .intake import Intake

log = logging.getLogger("hilbot")

_PAUSE = 2.0
_UNREADABLE_PAUSE = 30.0
# While events are missing, every thread is marked again when the open ones have been read, or after this.
_LONGEST_POLL_SECONDS = 60.0


class CatchUp:
    """Implements `Replies`."""

    def __init__(self, intake: Intake, is_connected: Callable[[], bool]) -> None:
        self._intake = intake
        self._threads = intake.threads
        self._is_connected = is_connected
        self.slack_is_down = False
        self.went_down = asyncio.Event()

    def note_outage(self) -> None:
        self.slack_is_down = True
        self.went_down.set()

    async def look_for_slack(self) -> float | None:
        """A job for the scheduler. From Slack's first answer on, calls wait for their threads to be read."""
        if self.slack_is_down:
            try:
                await call_within(lambda: self._intake.api.get("auth.test"), _PAUSE)
                self.slack_is_down = False
            except SlackFailure as failure:
                self.slack_is_down = failure.uncertain
        return 0.1 if self.slack_is_down else None

    async def mark_gaps(self) -> None:
        await self._intake.mark_gaps()

    async def before_action(self, thread_id: str) -> None:
        await self._intake.reads.take(Need.WAITED_FOR)  # It goes ahead in any case, and others give way.
        await self._intake.read_back(await self._threads.thread(thread_id))

    async def before_call(self, thread_id: str) -> Reading:
        thread = await self._threads.thread(thread_id)
        async with self._intake.turn(thread.channel, thread.ts):
            if (await self._threads.thread(thread_id)).gap is None:
                return "read"
        # With the turn given up, as a click there must not wait for the budget.
        return await self.read(thread) if await self._intake.reads.wait() else "queued"

    async def before_deadline(self, request: Request) -> Reading:
        intake = self._intake
        await intake.mark_gaps()
        thread = await self._threads.thread(request.thread_id)
        if request.card.first_shown is None:  # Slack may show a card whose response was lost.
            if await self._threads.first_unconfirmed_post(thread) is not None:
                return await self.read(thread, only_with_gap=False)
            return "read" if thread.gap is None or await self.read(thread) == "read" else "refused"
        may_hold_reply = (
            thread.gap is not None
            or intake.echoes.doubts(thread.channel, thread.ts)
            or not self._is_connected()
        )
        reading: Reading = "queued"
        if await intake.reads.take(Need.WAITED_FOR if may_hold_reply else Need.PRECAUTION):
            reading = await self.read(thread, only_with_gap=False)
        return "read" if reading == "queued" and not may_hold_reply else reading

    async def read(self, thread: Thread, *, only_with_gap: bool = True) -> Reading:
        async with self._intake.turn(thread.channel, thread.ts):
            try:
                current = await self._threads.thread(thread.id)
                if current.gap is not None or not only_with_gap:
                    await self._intake.read_back(current)
            except UnreadableRow:
                return "refused"
            except SlackFailure as failure:
                log.info("A thread in %s could not be read back: %s", thread.channel, failure)
                if failure.uncertain:
                    self.note_outage()
                return "refused" if failure.retry_after is None else "queued"
        return "read"


class GapCloser:
    def __init__(self, intake: Intake, catch_up: CatchUp, *, paced: bool) -> None:
        self._intake = intake
        self._catch_up = catch_up
        self._threads = intake.threads
        self._paced = paced
        self._swept_to = new_id()  # Anywhere, so that restarts do not repeat the same threads.
        self._sweeps_next = False
        self._polled_at = time.monotonic()

    async def read_next(self) -> float:
        """A job for the scheduler, woken by a new gap."""
        await self._poll()
        await self._intake.mark_gaps()
        place = self._swept_to, self._sweeps_next
        if (thread := await self._next_thread()) is None:
            pause = _PAUSE
        elif await self._intake.reads.take(Need.BACKGROUND):
            pause = await self._read(thread)
        else:
            pause, (self._swept_to, self._sweeps_next) = _PAUSE, place
        return min(pause, timings.missing_events_poll) if self._intake.echoes.are_missing else pause

    async def _poll(self) -> None:
        age = time.monotonic() - self._polled_at
        if not self._intake.echoes.are_missing or age < timings.missing_events_poll:
            return
        if age > _LONGEST_POLL_SECONDS or not await self._threads.has_open_one_to_read():
            self._polled_at = time.monotonic()
            self._intake.suspect_gap()

    async def _read(self, thread: Thread) -> float:
        """Returns how long to rest."""
        if await self._catch_up.read(thread) == "read":
            return _PAUSE if self._paced else 0
        await self._threads.failed(thread)
        if not self._paced:
            return 0.2
        only_failures_remain = thread.read_failed_at is not None and self._sweeps_next
        return _UNREADABLE_PAUSE if only_failures_remain else _PAUSE

    async def _next_thread(self) -> Thread | None:
        """The busiest, and then the next of all in turn, as each new gap puts the busy ones first again."""
        if self._sweeps_next and (thread := await self._threads.next_with_gap(self._swept_to)):
            self._swept_to = thread.id
        else:
            thread = await self._threads.busiest_with_gap()
        self._sweeps_next = thread is not None and not self._sweeps_next
        return thread
