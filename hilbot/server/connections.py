"""The listening port, and the limits on connections that have shown no token.

aiohttp bounds neither their number nor, before its keep-alive ends, how long they may take over a request.
"""

import asyncio
import logging
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import cast

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from ..core.timings import timings

log = logging.getLogger("hilbot")

MOST_WAITING = 512
_BACKLOG = 1024
_ACCEPTED_AT_ONCE = 32  # These hold descriptors for a few turns of the loop before they are counted.
_SPARE_DESCRIPTORS = 256  # For those, the database and Slack.
_WANTED_DESCRIPTORS = 65_536
_CHECK_SECONDS = 0.5
_LOG_SECONDS = 60

CROWDED = "Too many connections have sent no request or no token, so the oldest are being closed."
FULL = (
    "All {most} connections are in use, so new ones are refused. "
    "Raise the limit on open files (`ulimit -n`, or LimitNOFILE in systemd), or add a replica."
)

# Anyone can send bytes that are not HTTP, and aiohttp logs a traceback for each.
http_log = logging.getLogger("hilbot.http")
http_log.addFilter(lambda entry: not (entry.exc_info and isinstance(entry.exc_info[1], HttpProcessingError)))


def raise_descriptor_limit() -> None:
    """Each agent holds a connection, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):  # macOS can refuse what its hard limit allows.
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _capacity() -> int:
    limit = -1
    if sys.platform != "win32":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _WANTED_DESCRIPTORS if limit < 0 else max(limit - _SPARE_DESCRIPTORS, limit // 4)


class Connections:
    def __init__(self) -> None:
        self.most = _capacity()
        self.woken = asyncio.Event()
        self._is_trusted: dict[asyncio.Transport, bool] = {}
        # The untrusted that are not being answered, and since when. The oldest is first.
        self._waiting: OrderedDict[asyncio.Transport, float] = OrderedDict()
        self._logged_at: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._is_trusted)

    async def listen(self, serve: Callable[[], asyncio.Protocol], host: str, port: int) -> asyncio.Server:
        server = await asyncio.get_running_loop().create_server(
            lambda: _Counted(self, serve()), host, port, backlog=_ACCEPTED_AT_ONCE
        )
        for listener in server.sockets:  # asyncio takes one number for both its batch and the kernel's queue.
            with listener.dup() as same:
                same.listen(_BACKLOG)
        return server

    def middleware(self, by_token: Collection[object], by_signature: Collection[object]) -> Middleware:
        """A connection is trusted once one of these handlers has accepted a caller on it."""

        @web.middleware
        async def watch(request: web.Request, handler: Handler) -> web.StreamResponse:
            transport, route = request.transport, request.match_info.handler
            if transport is None or self._is_trusted.get(transport, True):
                return await handler(request)
            # A signature is checked only after the body, so the time for that keeps running.
            if route not in by_signature:
                self._waiting.pop(transport, None)
            is_accepted = False
            try:
                response = await handler(request)
                is_accepted = response.status < 300 and (route in by_token or route in by_signature)
                if not is_accepted:
                    response.force_close()  # Or a proxy could reuse it just as its time runs out.
                return response
            finally:
                self._waiting.pop(transport, None)
                if transport in self._is_trusted:
                    self._is_trusted[transport] = is_accepted
                    if not is_accepted:
                        self._waiting[transport] = time.monotonic()

        return watch

    async def close_overdue(self) -> float | None:
        """A job for the scheduler."""
        self._trim()
        return _CHECK_SECONDS if self._waiting else None

    def admit(self, transport: asyncio.Transport) -> None:
        self._is_trusted[transport] = False
        self._waiting[transport] = time.monotonic()
        self.woken.set()
        if len(self) > self.most:
            oldest = next(iter(self._waiting))
            self._warn(FULL.format(most=self.most) if oldest is transport else CROWDED)
            self._drop(oldest)
        self._trim()

    def forget(self, transport: asyncio.Transport) -> None:
        self._is_trusted.pop(transport, None)
        self._waiting.pop(transport, None)

    def _trim(self) -> None:
        while self._waiting:
            oldest, since = next(iter(self._waiting.items()))
            is_crowded = len(self._waiting) > MOST_WAITING
            if time.monotonic() - since < (
                timings.crowded_first_request if is_crowded else timings.first_request
            ):
                return
            if is_crowded:
                self._warn(CROWDED)
            self._drop(oldest)

    def _drop(self, transport: asyncio.Transport) -> None:
        self.forget(transport)
        transport.abort()  # A close would wait for a peer that reads nothing.

    def _warn(self, message: str) -> None:
        now = time.monotonic()
        if message not in self._logged_at or now - self._logged_at[message] > _LOG_SECONDS:
            self._logged_at[message] = now
            log.warning(message)


class _Counted(asyncio.Protocol):
    """aiohttp's protocol, with word of each connection's start and end."""

    def __init__(self, connections: Connections, http: asyncio.Protocol) -> None:
        self._connections = connections
        self._http = http

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(transport)
        self._connections.admit(self._transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.forget(self._transport)
        self._http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._http.data_received(data)

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()
