"""Waking those who wait on requests, for commits in this process and in others."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ..core.request import Request
from ..store import requests
from ..store.database import Database


class Listener:
    def __init__(self) -> None:
        self._heard: dict[str, Request] = {}
        self._woken = asyncio.Event()

    def hear(self, request: Request | None) -> None:
        if request is not None and request.version >= self._heard.get(request.id, request).version:
            self._heard[request.id] = request
        self._woken.set()

    async def wait(self, seconds: float) -> list[Request]:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        heard, self._heard = list(self._heard.values()), {}
        self._woken.clear()
        return heard


class Feed:
    # In case a wake-up is lost. It is long, as wake-ups rarely are.
    poll_seconds = 2.0

    def __init__(self, database: Database) -> None:
        self.closing = False
        self._database = database
        self._cursor = 0
        self._listeners: defaultdict[str, set[Listener]] = defaultdict(set)
        self._hinted = asyncio.Event()
        database.on_commit.append(lambda tx: self._publish(tx.changed))
        database.on_hint.append(self._hinted.set)

    async def start(self) -> None:
        self._cursor = await self._database.read(requests.last_change)

    @contextmanager
    def listen(self, lease_or_request: str) -> Iterator[Listener]:
        listener = Listener()
        self._listeners[lease_or_request].add(listener)
        try:
            yield listener
        finally:
            self._listeners[lease_or_request].discard(listener)
            if not self._listeners[lease_or_request]:
                del self._listeners[lease_or_request]

    def close(self) -> None:
        """End every wait now, so that a stop need not sit them out."""
        self.closing = True
        for listeners in self._listeners.values():
            for listener in listeners:
                listener.hear(None)

    async def relay(self) -> None:
        """Wait for a hint, then pass on what other processes have committed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.poll_seconds):
                await self._hinted.wait()
        self._hinted.clear()
        self._cursor, found = await self._database.read(partial(requests.changed_since, cursor=self._cursor))
        if found:
            self._publish(found)
            self._hinted.set()  # There may be another page.

    def _publish(self, changed: Iterable[Request]) -> None:
        for request in changed:
            for name in (request.id, *request.leases):
                for listener in self._listeners.get(name, ()):
                    listener.hear(request)
