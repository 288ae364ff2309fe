"""Requests that outlive the MCP call that opened them."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hilbot import Decision, HilbotError, InvalidRequest, SlackHandler

PROGRESS_SECONDS = 5.0

Ask = Callable[[str], Awaitable[Decision[Any]]]
Progress = Callable[[float, None, str], Awaitable[None]]


@dataclass
class _Pending:
    content: str
    call: asyncio.Task[Any] | None = None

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

    def __init__(self, handler: SlackHandler, wait: float | None) -> None:
        self._handler = handler
        self._wait = wait
        self._pending: dict[str, _Pending] = {}

    async def decision(self, ask: Ask, content: str, key: str, progress: Progress) -> Decision[Any] | None:
        """`ask` takes the key. None means that the wait ran out, and that the request is still open."""
        if key:
            return await self._wait_for(ask, key, progress)
        left = (
            key for key, entry in self._pending.items() if entry.content == content and not entry.has_waiter
        )
        key = next(left, None) or f"mcp-{uuid.uuid4().hex}"
        entry = self._pending[key] = _Pending(content, asyncio.current_task())
        try:
            decision = await self._wait_for(ask, key, progress)
        except InvalidRequest:
            del self._pending[key]
            raise
        finally:
            entry.call = None
        if decision is not None:
            del self._pending[key]
        return decision

    async def close(self) -> None:
        """Withdraw the requests whose keys were made here, since nobody else could collect them."""
        await asyncio.gather(*map(self._withdraw, list(self._pending)))

    async def _withdraw(self, key: str) -> None:
        with suppress(HilbotError):
            await self._handler.withdraw(key)

    async def _wait_for(self, ask: Ask, key: str, progress: Progress) -> Decision[Any] | None:
        reporting = asyncio.create_task(_report(progress))
        try:
            async with asyncio.timeout(self._wait):
                return await ask(key)
        except TimeoutError:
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
