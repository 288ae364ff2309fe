"""Look-ups that are kept for a while, and made once however many ask at the same time."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    def __init__(self, fetch: Callable[[str], Awaitable[T]], seconds: float) -> None:
        self._fetch = fetch
        self._seconds = seconds
        self._kept: dict[str, tuple[float, T]] = {}
        self._fetching: dict[str, asyncio.Future[T]] = {}

    def fresh(self, key: str) -> T | None:
        at, value = self._kept.get(key, (0.0, None))
        return value if time.monotonic() - at < self._seconds else None

    def last(self, key: str) -> T | None:
        return self._kept.get(key, (0.0, None))[1]

    def forget(self, key: str) -> None:
        self._kept.pop(key, None)

    async def get(self, key: str) -> T:
        if (value := self.fresh(key)) is not None:
            return value
        if key not in self._fetching:
            self._fetching[key] = asyncio.ensure_future(self._fetch(key))
            self._fetching[key].add_done_callback(lambda done: self._keep(key, done))
        return await asyncio.shield(self._fetching[key])

    def _keep(self, key: str, done: asyncio.Future[T]) -> None:
        del self._fetching[key]
        if not done.cancelled() and done.exception() is None:
            self._kept[key] = (time.monotonic(), done.result())
