"""Requests that outlive the MCP call that opened them."""

import asyncio
import math
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from hilbot import ApprovalDenied, HilbotError, InvalidRequest, RunStopped, SlackHandler, Unavailable

from .._shared import digest

PROGRESS_SECONDS = 5.0

T = TypeVar("T")
Content = tuple[object, ...]  # The JSON values that make two calls the same.
Ask = Callable[[str], Awaitable[T]]
Progress = Callable[[float, None, str], Awaitable[None]]


@dataclass
class _Pending:
    content: Content | str
    call: asyncio.Task[Any] | None
    limit: asyncio.Timeout
    since: float = field(default_factory=time.monotonic)

    def seal(self) -> str:
        """Put a digest in place of the content, which may be megabytes. A quick call needs none."""
        if not isinstance(self.content, str):
            self.content = digest(*self.content)
        return self.content

    @property
    def has_waiter(self) -> bool:
        # A client's retry can come while the call that it gave up is still unwinding.
        return self.call is not None and not self.call.cancelling()


class WaitingRoom:
    """Lets a retried MCP call rejoin the request that its first attempt opened.

    MCP gives a call no id that survives a retry, so a call with no key of its own gets one here. While its
    decision is pending and no call waits for it, an identical call takes that key over. Once the decision has
    been returned, an identical call is a new request.
    """

    def __init__(self, handler: SlackHandler, wait: float | None, take_over_after: float = math.inf) -> None:
        """A call that has waited for `take_over_after` seconds gives way to an identical one."""
        self._take_over_after = take_over_after
        self._handler = handler
        self._wait = wait
        self._pending: dict[str, _Pending] = {}

    async def decision(self, ask: Ask[T], content: Content, key: str, progress: Progress) -> T | None:
        """`ask` takes the key. None means that the wait ran out, and that the request is still open."""
        limit = asyncio.timeout(self._wait)
        if key:
            return await self._wait_for(ask, key, progress, limit)
        entry = _Pending(content, asyncio.current_task(), limit)
        key = self._take_over(entry) or f"mcp-{uuid.uuid4().hex}"
        self._pending[key] = entry
        try:
            decision = await self._wait_for(ask, key, progress, limit)
            if decision is not None:
                self._pending.pop(key, None)
            return decision
        except (InvalidRequest, ApprovalDenied, RunStopped):  # No request is left to rejoin.
            self._pending.pop(key, None)
            raise
        finally:
            entry.call = None
            if key in self._pending:
                entry.seal()

    async def close(self) -> None:
        """Withdraw the requests whose keys were made here, since nobody else could collect them."""
        await asyncio.gather(*map(self._withdraw, list(self._pending)))

    def _take_over(self, new: _Pending) -> str | None:
        for key, entry in sorted(self._pending.items(), key=lambda pair: pair[1].has_waiter):
            gives_way = not entry.has_waiter or new.since - entry.since >= self._take_over_after
            if gives_way and entry.seal() == new.seal():
                if entry.has_waiter and not entry.limit.expired():
                    entry.limit.reschedule(0)
                return key
        return None

    async def _withdraw(self, key: str) -> None:
        with suppress(HilbotError):
            await self._handler.withdraw(key)

    async def _wait_for(self, ask: Ask[T], key: str, progress: Progress, limit: asyncio.Timeout) -> T | None:
        reporting = asyncio.create_task(_report(progress))
        try:
            async with limit:
                return await ask(key)
        except TimeoutError:
            if outage := self._handler.connection.outage:  # There may be no card, or a decision unheard.
                raise Unavailable(f"{outage} Then make the same call again.") from None
            return None
        finally:
            reporting.cancel()


async def _report(progress: Progress) -> None:
    """Send progress notifications, because some clients give up on a call that stays silent."""
    started = time.monotonic()
    with suppress(Exception):  # The client has gone, which the call itself is about to hear.
        while True:
            await progress(time.monotonic() - started, None, "Waiting for a person in Slack")
            await asyncio.sleep(PROGRESS_SECONDS)
