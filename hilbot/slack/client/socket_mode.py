"""Socket Mode: https://docs.slack.dev/apis/events-api/using-socket-mode"""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp

from ...core.errors import HilbotError, SetupError, Unavailable
from ...core.timings import timings
from ...retry import Backoff, retry
from ..tasks import track
from .api import CALL_SECONDS, SlackApi, SlackFailure

log = logging.getLogger("hilbot")


# Why Slack ends or refuses a socket, and what to do about it.

ADVICE = {
    "link_disabled": "Socket Mode is switched off for this app (Slack said link_disabled). Turn it on in the "
    "app's settings, under Socket Mode. To use signed HTTP instead, set SLACK_SIGNING_SECRET and unset "
    "SLACK_APP_TOKEN.",
    "too_many_websockets": "The app already has the 10 sockets that Slack allows (Slack said "
    "too_many_websockets). Stop other processes that use this app, or have them share one `hilbot serve`. "
    "Slack can count a dead process's socket for a while. For more replicas, use signed HTTP.",
}
UNEXPLAINED = (
    "Slack counts {sockets} open sockets for this app, and this database knows of {bots}. Either another "
    "process with its own database shares the Slack app, or Slack still counts a dead connection. Each takes "
    "a share of the clicks and replies. Stop that process, give it its own Slack app, or point both at one "
    "database. If there is none, and `hilbot doctor` goes on saying this, replace the app-level token."
)


class SocketEnded(SlackFailure):
    """Slack sent `disconnect` to a new socket."""

    def __init__(self, reason: str) -> None:
        super().__init__("the socket", "no_response", reason)

    def for_caller(self, channel: str = "the channel") -> HilbotError:
        if self.detail not in ADVICE:
            return Unavailable(
                f"Slack ends each socket as soon as it opens ({self.detail}). Try again later."
            )
        return (SetupError if self.detail == "link_disabled" else Unavailable)(ADVICE[self.detail])


# One WebSocket to Slack, from its `hello` to its end.

Envelope = dict[str, Any]
Dispatch = Callable[[Envelope], Awaitable[Envelope | None]]

_REFRESHES = ("warning", "refresh_requested")  # After these, the socket works a little longer.
_ACK_SECONDS = 3
_PROBE = b"hilbot"


class SocketLink:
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


# Socket Mode: https://docs.slack.dev/apis/events-api/using-socket-mode
#
# slack_sdk's client retries a spent ticket for ever, closes a socket before it opens the next, and does not
# tell when events may have been missed.

HEARTBEAT_SECONDS = 5.0
# Slack ends a replaced socket in about 10 seconds. To close it first would lose whatever is on its way.
_RETIREMENT_SECONDS = 30
_AFTER_BRIEF_SOCKETS = Backoff(first=0.25, longest=30)
_BRIEF_BEFORE_WARNING = 3


class Socket:
    def __init__(self, api: SlackApi, app_token: str, dispatch: Dispatch, on_gap: Callable[[], None]) -> None:
        """`dispatch` returns the ack's payload, or None to withhold the ack."""
        self._api = api
        self._app_token = app_token
        self._dispatch = dispatch
        self._on_gap = on_gap
        self._links: list[SocketLink] = []  # The newest is last.
        self._tasks: set[asyncio.Task[None]] = set()
        self._brief_in_a_row = 0
        self._pause = 0.0
        self._warned: set[str] = set()
        self._session = aiohttp.ClientSession(trust_env=api.client.trust_env_in_session)

    @property
    def connected(self) -> bool:
        return any(link.is_open for link in self._links)

    async def new_url(self) -> str:
        call = self._api.client.apps_connections_open(app_token=self._app_token)
        return str((await self._api.guard("apps.connections.open", call))["url"])

    async def connect(self) -> int:
        """Open a socket. Returns how many the app has in all processes, less those that this replaces."""
        link, sockets = await self._open()
        old = self._links[-1] if self._links else None
        sockets -= sum(each.is_open for each in self._links)
        self._links = [*(each for each in self._links if not each.is_spent), link]
        # The new one is read only after this, so that no click on it overtakes a reply that was missed.
        overlaps = old is not None and await old.answers()
        if not overlaps:
            self._on_gap()
        track(self._tasks, link.read())
        if old is not None:
            track(self._tasks, old.retire(_RETIREMENT_SECONDS if overlaps else 0))
        return sockets

    async def check(self) -> None:
        """Raises a `HilbotError` if Slack has followed its `hello` with a `disconnect`."""
        link = self._links[-1]
        if not await link.answers():
            raise SocketEnded(link.reason or "no answer to a ping").for_caller()

    async def reconnect(self) -> int:
        """Wait until the socket ends, or Slack says that it will, and `connect` again."""
        link = self._links[-1]
        await link.ending.wait()
        if time.monotonic() - link.opened_at >= timings.steady_socket:
            self._brief_in_a_row, self._pause = 0, 0
            self._warned.clear()
        else:
            self._brief_in_a_row += 1
        if link.reason in ADVICE or self._brief_in_a_row >= _BRIEF_BEFORE_WARNING:
            self._warn(SocketEnded(link.reason or "no reason given"))
        await asyncio.sleep(self._pause)
        self._pause = min(self._pause * 2 or _AFTER_BRIEF_SOCKETS.first, _AFTER_BRIEF_SOCKETS.longest)

        def is_slacks(error: Exception) -> bool:
            if isinstance(error, SlackFailure):
                self._warn(error)
            return isinstance(error, SlackFailure)

        return await retry(self.connect, is_slacks, Backoff())

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()

    async def _open(self) -> tuple[SocketLink, int]:
        url, client = await self.new_url(), self._api.client
        try:
            async with asyncio.timeout(CALL_SECONDS):
                frames = await self._session.ws_connect(
                    url,
                    heartbeat=HEARTBEAT_SECONDS,
                    autoping=False,  # Or aiohttp would keep pongs to itself.
                    proxy=client.proxy,
                    ssl=client.ssl or True,
                )
                while (frame := await frames.receive()).type is aiohttp.WSMsgType.PING:
                    await frames.pong(frame.data)
                hello = frame.json()
        except (aiohttp.ClientError, OSError, ValueError, TypeError) as error:
            raise self._api.no_response("the socket", error) from None
        if hello.get("type") != "hello":
            await frames.close()
            raise SocketEnded(str(hello.get("reason")))
        return SocketLink(frames, self._dispatch), int(hello.get("num_connections", 1))

    def _warn(self, failure: SlackFailure) -> None:
        """Once for each cause, until a socket has lasted."""
        if (advice := str(failure.for_caller())) not in self._warned:
            self._warned.add(advice)
            log.warning("The socket to Slack is down, and will be tried again. %s", advice)
