"""Reading back, in the background, every thread that may hold a missed reply."""

import asyncio
from contextlib import suppress

from ...core.wire import new_id
from ...hub.read_back import Thread
from .intake import Intake

_PAUSE = 2.0  # Slack allows about 50 reads a minute, and clicks need some of them.
_UNREADABLE_PAUSE = 30.0


class GapCloser:
    def __init__(self, intake: Intake, *, paced: bool) -> None:
        self._intake = intake
        self._threads = intake.threads
        self._paced = paced
        self._swept_to = new_id()  # Anywhere, so that restarts do not repeat the same threads.
        self._sweeps_next = False

    async def turn(self) -> None:
        self._intake.gap_opened.clear()
        await self._intake.mark_gaps()
        thread = await self._next_thread()
        pause = _PAUSE if thread is None else await self._read(thread)
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await self._intake.gap_opened.wait()

    async def _read(self, thread: Thread) -> float:
        """Returns how long to rest."""
        if await self._intake.catch_up(thread.id, only_with_gap=True):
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
