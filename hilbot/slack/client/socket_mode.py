"""Socket Mode: https://docs.slack.dev/apis/events-api/using-socket-mode

slack_sdk's client retries a spent ticket for ever, closes a socket before it opens the next, and does not
tell when events may have been missed.
"""

import asyncio
import logging
import time
from collections.abc import Callable

import aiohttp

from ...core.timings import timings
from ...retry import Backoff, retry
from ..tasks import track
from .api import CALL_SECONDS, SlackApi, SlackFailure
from .socket_failures import ADVICE, SocketEnded
from .socket_link import Dispatch, Link

log = logging.getLogger("hilbot")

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
        self._links: list[Link] = []  # The newest is last.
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

    async def _open(self) -> tuple[Link, int]:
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
            raise SlackFailure("the socket", "no_response", type(error).__name__) from None
        if hello.get("type") != "hello":
            await frames.close()
            raise SocketEnded(str(hello.get("reason")))
        return Link(frames, self._dispatch), int(hello.get("num_connections", 1))

    def _warn(self, failure: SlackFailure) -> None:
        """Once for each cause, until a socket has lasted."""
        if (advice := str(failure.for_caller())) not in self._warned:
            self._warned.add(advice)
            log.warning("The socket to Slack is down, and will be tried again. %s", advice)
