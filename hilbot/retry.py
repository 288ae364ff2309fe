"""Trying a call again, with growing pauses."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Backoff:
    """The pause doubles from `first` to `longest` seconds. With `within`, tries end after that long."""

    first: float = 0.1
    longest: float = 10
    within: float | None = None


async def retry(
    call: Callable[[], Awaitable[T]], should_retry: Callable[[Exception], bool], backoff: Backoff
) -> T:
    """Raises the last error. One that has a `retry_after` sets its own pause."""
    started, pause = time.monotonic(), backoff.first
    while True:
        try:
            return await call()
        except Exception as error:
            is_late = backoff.within is not None and time.monotonic() - started > backoff.within
            if is_late or not should_retry(error):
                raise
            wait = getattr(error, "retry_after", None) or pause
        await asyncio.sleep(wait)
        pause = min(pause * 2, backoff.longest)
