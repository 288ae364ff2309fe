"""Waking agents and the bot's jobs, for commits in this process and in others."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ..core.request import Request
from ..core.timings import timings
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
    def __init__(self, database: Database) -> None:
        self.closing = False
        self._database = database
        self._cursor = 0
        self._listeners: defaultdict[str, set[Listener]] = defaultdict(set)
        self.hinted = asyncio.Event()
        database.on_commit.append(lambda tx: self._publish(tx.changed))
        database.on_hint.append(self.hinted.set)

    async def start(self) -> None:
        self._cursor = await self._database.read(requests.last_change)

    def wake_on_commits(self, woken: asyncio.Event) -> asyncio.Event:
        """Have the event set after each commit, here or in another process."""
        self._database.on_commit.append(lambda _: woken.set())
        self._database.on_hint.append(woken.set)
        return woken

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

    async def relay(self) -> float:
        """Pass on what other processes have committed. A job for the scheduler, woken by `hinted`."""
        self._cursor, found = await self._database.read(partial(requests.changed_since, cursor=self._cursor))
        self._publish(found)
        return 0 if found else timings.feed_poll  # There may be another page.

    def _publish(self, changed: Iterable[Request]) -> None:
        for request in changed:
            for name in (request.id, *request.leases):
                for listener in self._listeners.get(name, ()):
                    listener.hear(request)
