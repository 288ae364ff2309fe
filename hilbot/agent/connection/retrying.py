"""Calls to the hub that ride out its restarts."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...core.errors import Unavailable
from ...retry import Backoff, retry

T = TypeVar("T")

FIRST_CONTACT_SECONDS = 5.0  # A wrong address must fail soon.
RESTART_SECONDS = 120.0  # A hub that has answered before is probably being restarted.
_BACKOFF = Backoff(first=0.05, longest=1)


class Retrier:
    def __init__(self) -> None:
        self.has_answered = False

    async def briefly(self, call: Callable[[], Awaitable[T]], wanted: Callable[[], bool] = lambda: True) -> T:
        """Gives up after about as long as a restart takes, or once the result is no longer `wanted`."""
        started = time.monotonic()

        def may_pass(error: Exception) -> bool:
            limit = RESTART_SECONDS if self.has_answered else FIRST_CONTACT_SECONDS
            return isinstance(error, Unavailable) and wanted() and time.monotonic() - started <= limit

        return await self._call(call, may_pass)

    async def forever(self, call: Callable[[], Awaitable[T]]) -> T:
        """For calls whose loss would lose a decision."""
        return await self._call(call, lambda error: isinstance(error, Unavailable))

    async def _call(self, call: Callable[[], Awaitable[T]], should_retry: Callable[[Exception], bool]) -> T:
        result = await retry(call, should_retry, _BACKOFF)
        self.has_answered = True
        return result
