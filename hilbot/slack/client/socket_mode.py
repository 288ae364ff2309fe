"""Socket Mode: https://docs.slack.dev/apis/events-api/using-socket-mode

slack_sdk's client retries a spent ticket for ever, and does not tell when events may have been missed.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp

from ...retry import Backoff, retry
from ..tasks import track
from .api import CALL_SECONDS, SlackApi, SlackFailure

log = logging.getLogger("hilbot")

Envelope = dict[str, Any]
WebSocket = aiohttp.ClientWebSocketResponse

HEARTBEAT_SECONDS = 5.0


class Socket:
    def __init__(
        self,
        api: SlackApi,
        app_token: str,
        dispatch: Callable[[Envelope], Awaitable[Envelope | None]],
        on_gap: Callable[[], None],
    ) -> None:
        """`dispatch` returns the ack's payload, or None to withhold the ack."""
        self._api = api
        self._app_token = app_token
        self._dispatch = dispatch
        self._on_gap = on_gap
        self._open: set[WebSocket] = set()
        self._readers: set[asyncio.Task[None]] = set()
        self._answering: set[asyncio.Task[None]] = set()
        self._replace = asyncio.Event()
        self._session = aiohttp.ClientSession(trust_env=api.client.trust_env_in_session)

    @property
    def connected(self) -> bool:
        return bool(self._open)

    async def new_url(self) -> str:
        call = self._api.client.apps_connections_open(app_token=self._app_token)
        return str((await self._api.guard("apps.connections.open", call))["url"])

    async def connect(self) -> int:
        """Open a socket. Returns how many the app now has, in all processes."""
        url = await self.new_url()
        client = self._api.client
        try:
            async with asyncio.timeout(CALL_SECONDS):
                socket = await self._session.ws_connect(
                    url, heartbeat=HEARTBEAT_SECONDS, proxy=client.proxy, ssl=client.ssl or True
                )
                hello = await socket.receive_json()
        except (aiohttp.ClientError, OSError, ValueError, TypeError) as error:
            raise SlackFailure("the socket", "no_response", type(error).__name__) from None
        if hello.get("type") != "hello":
            await socket.close()
            raise SlackFailure("the socket", "no_response", str(hello.get("reason")))
        if not self._open:
            self._on_gap()
        self._replace = asyncio.Event()
        self._open.add(socket)
        track(self._readers, self._read(socket, self._replace))
        return int(hello.get("num_connections", 1))

    async def keep_open(self) -> None:
        """Wait until the socket ends, or Slack warns that it will, and open another."""
        await self._replace.wait()

        def is_slacks(error: Exception) -> bool:
            if isinstance(error, SlackFailure):
                log.warning("The socket to Slack is down, and will be tried again: %s", error)
            return isinstance(error, SlackFailure)

        await retry(self.connect, is_slacks, Backoff())

    async def close(self) -> None:
        if self._answering:
            await asyncio.wait(self._answering, timeout=3)
        for task in (*self._readers, *self._answering):
            task.cancel()
        await asyncio.gather(*self._readers, *self._answering, return_exceptions=True)
        for socket in list(self._open):  # A reader that is cancelled before it starts closes nothing.
            await self._hang_up(socket)
        await self._session.close()

    async def _read(self, socket: WebSocket, replace: asyncio.Event) -> None:
        try:
            async for frame in socket:
                envelope = json.loads(frame.data) if frame.type is aiohttp.WSMsgType.TEXT else {}
                if envelope.get("type") == "disconnect":
                    if envelope.get("reason") != "warning":
                        break
                    replace.set()  # This one works a little longer, so there need be no gap.
                elif "envelope_id" in envelope:
                    track(self._answering, self._answer(socket, envelope))
        except (aiohttp.ClientError, OSError) as error:  # Reading also writes: it answers pings.
            log.info("The socket to Slack broke: %s", type(error).__name__)
        finally:
            replace.set()
            await self._hang_up(socket)

    async def _hang_up(self, socket: WebSocket) -> None:
        self._open.discard(socket)
        with suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                await socket.close()

    async def _answer(self, socket: WebSocket, envelope: Envelope) -> None:
        payload = await self._dispatch(envelope)
        if payload is not None:
            with suppress(aiohttp.ClientError, OSError):  # Slack sends it again, and the inbox knows it.
                ack = {"envelope_id": envelope["envelope_id"]}
                await socket.send_json(ack | ({"payload": payload} if payload else {}))
