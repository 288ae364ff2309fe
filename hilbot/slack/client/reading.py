"""Long reads for commands, which wait out Slack's rate limits."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ...retry import Backoff, retry
from .api import SlackApi, SlackFailure
from .identity import Identity

T = TypeVar("T")

CLOSED_TO_THE_BOT = ("channel_not_found", "not_in_channel", "missing_scope", "access_denied")
_MOST_FAILURES = 5
_MOST_WAITS = 30


async def channels(api: SlackApi, identity: Identity, named: Iterable[str]) -> list[str]:
    """Those that the bot is in, and those that are named."""
    types = "public_channel,private_channel" + ",im" * ("im:read" in (identity.scopes or ()))
    joined = [found["id"] async for found in each(api, "users.conversations", "channels", types=types)]
    return sorted({*joined, *named})


async def each(api: SlackApi, method: str, key: str, **parameters: Any) -> AsyncIterator[dict[str, Any]]:
    cursor = None
    while True:
        items, cursor = await patiently(partial(api.page, method, key, cursor, **parameters))
        for item in items:
            yield item
        if cursor is None:
            return


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """For a call that is safe to repeat."""
    failures: list[SlackFailure] = []

    def may_pass(error: Exception) -> bool:
        if not isinstance(error, SlackFailure) or not error.transient:
            return False
        failures.append(error)
        faults = sum(one.retry_after is None for one in failures)
        return len(failures) < _MOST_WAITS and faults < _MOST_FAILURES

    return await retry(call, may_pass, Backoff(first=0.2))
