"""Sharing Slack's 50 thread reads a minute, so that some are always left for clicks.

A click or a reply never waits. All else takes at most 40 in a minute, and 30 in the long run.
"""

import asyncio
from contextlib import suppress
from enum import IntEnum

from ...core.timings import timings
from ...hub.read_back import ReadBack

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
