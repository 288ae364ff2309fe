"""One WebSocket to Slack, from its `hello` to its end."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp

from ...core.timings import timings
from ..tasks import track

log = logging.getLogger("hilbot")

Envelope = dict[str, Any]
Dispatch = Callable[[Envelope], Awaitable[Envelope | None]]

_REFRESHES = ("warning", "refresh_requested")  # After these, the socket works a little longer.
_ACK_SECONDS = 3
_PROBE = b"hilbot"


class Link:
    def __init__(self, frames: aiohttp.ClientWebSocketResponse, dispatch: Dispatch) -> None:
        self.opened_at = time.monotonic()
        self.is_open = True
        self.reason: str | None = None  # That of Slack's latest `disconnect`.
        self.ending = asyncio.Event()  # It has ended, or Slack has said that it will.
        self._frames = frames
        self._dispatch = dispatch
        self._answering: set[asyncio.Task[None]] = set()
        self._probed = asyncio.Event()

    @property
    def is_spent(self) -> bool:
        return not self.is_open and not self._answering

    async def read(self) -> None:
        try:
            async for frame in self._frames:
                if frame.type is aiohttp.WSMsgType.PING:
                    await self._frames.pong(frame.data)
                elif frame.type is aiohttp.WSMsgType.PONG and frame.data == _PROBE:
                    self._probed.set()
                elif frame.type is aiohttp.WSMsgType.TEXT and not self._take(json.loads(frame.data)):
                    break
        except (aiohttp.ClientError, OSError) as error:  # Reading also writes: it answers pings.
            log.info("The socket to Slack broke: %s", type(error).__name__)
        finally:
            await self._hang_up()

    async def answers(self) -> bool:
        """Whether it still works. If so, all that Slack sent on it before now has been read."""
        self._probed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(timings.pong):
                if self.is_open:
                    with suppress(aiohttp.ClientError, OSError):  # Its reader will learn why.
                        await self._frames.ping(_PROBE)
                    await self._probed.wait()
                return self.is_open
        return False

    async def retire(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        await self._hang_up()

    async def close(self) -> None:
        """What has arrived gets a moment to be acknowledged."""
        if self._answering:
            await asyncio.wait(self._answering, timeout=_ACK_SECONDS)
        await self._hang_up()
        for task in self._answering:
            task.cancel()
        await asyncio.gather(*self._answering, return_exceptions=True)

    def _take(self, envelope: Envelope) -> bool:
        """Says whether to read on."""
        if envelope.get("type") == "disconnect":
            self.reason = str(envelope.get("reason"))
            self.ending.set()
            return self.reason in _REFRESHES
        if "envelope_id" in envelope and self.is_open:
            track(self._answering, self._answer(envelope))
        return True

    async def _answer(self, envelope: Envelope) -> None:
        payload = await self._dispatch(envelope)
        if payload is not None:
            with suppress(aiohttp.ClientError, OSError):  # Slack sends it again, and the inbox knows it.
                ack = {"envelope_id": envelope["envelope_id"]}
                await self._frames.send_json(ack | ({"payload": payload} if payload else {}))

    async def _hang_up(self) -> None:
        self.is_open = False
        self.ending.set()
        self._probed.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await self._frames.close()
