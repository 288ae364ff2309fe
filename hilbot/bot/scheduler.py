"""Running the bot's background jobs, each when it is due. A slow job holds up no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..core.errors import Unavailable
from ..core.timings import timings
from ..slack.client.api import SlackFailure

log = logging.getLogger("hilbot")

# Does what is due, and returns the seconds until more is, or None if it knows of nothing.
Job = Callable[[], Awaitable[float | None]]

_AFTER_FAILURE_SECONDS = 0.5


class Scheduler:
    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[None]] = []

    def when_due(self, job: Job, woken_by: asyncio.Event, *, gather: float = 0) -> None:
        """Run the job when it says, and when it is woken. Wake-ups within `gather` seconds make one run."""
        self.once(_keep_running(job, woken_by, gather))

    def every(self, seconds: float, step: Callable[[], Awaitable[None]]) -> None:
        """Rest that long before each step."""

        async def job() -> float:
            await asyncio.sleep(seconds)
            await step()
            return 0

        self.when_due(job, asyncio.Event())

    def once(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(work))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _keep_running(job: Job, woken: asyncio.Event, gather: float) -> None:
    is_failing = False
    await asyncio.sleep(gather)
    while True:
        woken.clear()  # Before the job looks, so that a wake-up during it is not lost.
        try:
            due_in = await job()
        except Exception as error:
            if not is_failing:
                trace = None if isinstance(error, Unavailable | SlackFailure) else error
                log.warning("Will try again: %s", type(error).__name__ if trace else error, exc_info=trace)
            is_failing = True
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)
            continue
        is_failing = False
        if due_in is None or due_in > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout((due_in or timings.idle) - gather):
                    await woken.wait()
            await asyncio.sleep(gather)
