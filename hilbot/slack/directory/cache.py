"""Look-ups that are kept for a while, and made once however many ask at the same time."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from ...core.errors import Unavailable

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


class LastKnown(Generic[T]):
    """Answers that stand in while Slack is out of reach. Each use still refreshes them, in the background."""

    def __init__(self) -> None:
        self.answers: dict[str, T] = {}
        self._overdue: set[str] = set()  # Nobody waits for these until Slack has answered again.
        self._asking: dict[str, asyncio.Future[T]] = {}
        self._waiting: Counter[str] = Counter()

    def recall(self, answers: dict[str, T]) -> None:
        self.answers |= answers
        self._overdue |= answers.keys()

    async def get(
        self,
        key: str,
        look_up: Callable[[], Awaitable[T]],
        patience: float | None = None,
        *,
        is_at_hand: bool = False,
    ) -> T:
        """`is_at_hand` if `look_up` will not ask Slack. It needs no task then, unless others wait."""
        if is_at_hand and not self._waiting[key]:
            self.answers[key] = await look_up()
            self._overdue.discard(key)
            return self.answers[key]
        self._waiting[key] += 1
        try:
            return await self._ask(key, look_up, patience)
        finally:
            self._waiting -= Counter([key])

    async def _ask(self, key: str, look_up: Callable[[], Awaitable[T]], patience: float | None) -> T:
        if (asking := self._asking.get(key)) is None:
            asking = self._asking[key] = asyncio.ensure_future(look_up())
            asking.add_done_callback(lambda done: self._keep(key, done))
        if key not in self._overdue:  # Even if it is done, so that callers keep their order.
            await asyncio.wait([asking], timeout=patience if key in self.answers else None)
            if not asking.done() and key in self.answers:
                self._overdue.add(key)
        return self.answers[key] if key in self._overdue else await asyncio.shield(asking)

    def _keep(self, key: str, done: asyncio.Future[T]) -> None:
        del self._asking[key]
        if done.cancelled():
            return
        self._overdue.discard(key)
        if (error := done.exception()) is None:
            self.answers[key] = done.result()
        elif isinstance(error, Unavailable) and key in self.answers:
            self._overdue.add(key)
        else:
            self.answers.pop(key, None)
