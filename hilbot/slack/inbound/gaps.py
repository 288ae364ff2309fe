"""Missed events: noticing that they have stopped, and sharing Slack's limit on reading threads back."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from ...core.timings import timings
from ...hub.read_back import Echoes, ReadBack
from ..client.identity import Identity

log = logging.getLogger("hilbot")


# Noticing that events have stopped while clicks still come. The sign is that the bot's posts never echo.

EVENTS_MISSING = (
    "Slack's events are not arriving: the bot does not hear its own posts. Until they do, threads are read "
    "back, so typed replies count late. In the app's settings, switch Event Subscriptions on, and check that "
    "it lists the bot events in `hilbot manifest`. Slack switches them off for an app that is often offline."
)
EVENTS_BACK = "Slack's events are arriving again."


class _Post(NamedTuple):
    ts: float
    thread: tuple[str, str]
    sent_at: float


class EchoWatch:
    def __init__(self, store: ReadBack, identity: Identity, on_gap: Callable[[], None]) -> None:
        self.are_missing = False
        self.woken = asyncio.Event()
        self._store = store
        self._on_gap = on_gap
        self._hears_direct_messages = identity.scopes is None or "im:history" in identity.scopes
        self._last_event = 0.0
        self._stored = Echoes()
        self._unechoed: deque[_Post] = deque()

    def posted(self, channel: str, root: str, ts: str) -> None:
        if self._hears_direct_messages or not channel.startswith("D"):
            self._unechoed.append(_Post(float(ts), (channel, root), time.monotonic()))
            self.woken.set()

    def heard(self, ts: str) -> None:
        """Any message event will do, since it shows that events flowed after all earlier posts."""
        self._last_event = max(self._last_event, float(ts))
        self.woken.set()

    def doubts(self, channel: str, root: str | None) -> bool:
        """Whether a reply in this thread may have come with no event."""
        heard = max(self._last_event, self._stored.last_event)
        return self.are_missing or any(p.thread == (channel, root) and p.ts > heard for p in self._unechoed)

    async def check(self) -> float | None:
        """Share what this process has seen, and learn what the others have. A job for the scheduler."""
        overdue = [post for post in self._unechoed if time.monotonic() - post.sent_at > timings.echo]
        seen = Echoes(self._last_event, max((post.ts for post in overdue), default=0))
        is_news = seen.last_event > self._stored.last_event or seen.are_missing
        self._stored = await (self._store.merge_echoes(seen) if is_news else self._store.echoes())
        if self._stored.are_missing != self.are_missing:
            self._on_gap()  # Also at the end, for what was typed since each thread's last read.
            self.are_missing = self._stored.are_missing
            log.warning(EVENTS_MISSING if self.are_missing else EVENTS_BACK)
        for _ in overdue:
            self._unechoed.popleft()
        return timings.echo_check if self._unechoed else None


# Sharing Slack's 50 thread reads a minute, so that some are always left for clicks.
#
# A click or a reply never waits. All else takes at most 40 in a minute, and 30 in the long run.

_WAIT_SECONDS = 3.0


class Need(IntEnum):
    """The value is how many reads of the burst it leaves to greater needs."""

    WAITED_FOR = 0  # By a person, an agent or a deadline.
    PRECAUTION = 5
    BACKGROUND = 8


class ReadBudget:
    def __init__(self, store: ReadBack, *, paced: bool) -> None:
        self._store = store
        self._paced = paced
        self._queue = asyncio.Lock()

    async def take(self, need: Need) -> bool:
        """False if there is no read to spare."""
        return not self._paced or await self._store.spend_read(*timings.read_pace, leave=need)

    async def wait(self) -> bool:
        """Like `take`, for an agent's call, which can wait a moment for its turn."""
        if not self._paced:
            return True
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_SECONDS), self._queue:
                while not await self.take(Need.WAITED_FOR):
                    await asyncio.sleep(timings.read_pace[0] / 10)
                return True
        return False
