"""Riding out a brief fault of Slack's, for calls that somebody is waiting on."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...retry import Backoff, retry
from .api import SlackFailure

T = TypeVar("T")


async def call_or_explain(
    call: Callable[[], Awaitable[T]], subject: str = "the channel", seconds: float = 5
) -> T:
    """Like `call_within`, but a failure becomes a `HilbotError` that says how to fix it."""
    try:
        return await call_within(call, seconds)
    except SlackFailure as failure:
        raise failure.for_caller(subject) from None


async def call_within(call: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Retry through transient failures, and raise the last one when the time is up."""
    failures = [SlackFailure("the call", "no_response", "timed out")]

    def is_transient(error: Exception) -> bool:
        if isinstance(error, SlackFailure):
            failures.append(error)
        return isinstance(error, SlackFailure) and error.transient

    try:
        async with asyncio.timeout(seconds):
            return await retry(call, is_transient, Backoff())
    except TimeoutError:
        raise failures[-1] from None
