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
class _Owed:
    content: str
    call: asyncio.Task[Any] | None = None

    @property
    def is_attended(self) -> bool:
        # A client's retry can come while the call that it gave up is still unwinding.
        return self.call is not None and not self.call.cancelling()


class WaitingRoom:
    """MCP gives a call no id that survives a retry, so a call with no key of its own gets one here.

    While its decision is owed and no call waits for it, an identical call takes that key over. Once the
    decision has been handed out, an identical call is a new request.
    """

    def __init__(self, handler: SlackHandler, wait: float | None) -> None:
        self._handler = handler
        self._wait = wait
        self._owed: dict[str, _Owed] = {}

    async def decision(self, ask: Ask, content: str, key: str, progress: Progress) -> Decision[Any] | None:
        """`ask` takes the key. None means that the wait ran out, and that the request is still open."""
        if key:
            return await self._attend(ask, key, progress)
        left = (key for key, owed in self._owed.items() if owed.content == content and not owed.is_attended)
        key = next(left, None) or f"mcp-{uuid.uuid4().hex}"
        owed = self._owed[key] = _Owed(content, asyncio.current_task())
        try:
            decision = await self._attend(ask, key, progress)
        except InvalidRequest:
            del self._owed[key]
            raise
        finally:
            owed.call = None
        if decision is not None:
            del self._owed[key]
        return decision

    async def close(self) -> None:
        """Nobody else knows the keys that were made here, so nobody could collect their decisions."""
        await asyncio.gather(*map(self._withdraw, list(self._owed)))

    async def _withdraw(self, key: str) -> None:
        with suppress(HilbotError):
            await self._handler.withdraw(key)

    async def _attend(self, ask: Ask, key: str, progress: Progress) -> Decision[Any] | None:
        reporting = asyncio.create_task(_report(progress))
        try:
            async with asyncio.timeout(self._wait):
                return await ask(key)
        except TimeoutError:
            return None
        finally:
            reporting.cancel()


async def _report(progress: Progress) -> None:
    """Some clients give up on a call that stays silent."""
    started = time.monotonic()
    with suppress(Exception):  # The client has gone, which the call itself is about to hear.
        while True:
            await progress(time.monotonic() - started, None, "Waiting for a person in Slack")
            await asyncio.sleep(PROGRESS_SECONDS)
