"""Waking whoever waits for the workspace to change."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .model import Post

T = TypeVar("T")
Watcher = Callable[[Post | None], None]


class Changes:
    def __init__(self) -> None:
        self._watchers: set[Watcher] = set()

    def announce(self, post: Post | None = None) -> None:
        """Name the post that changed, so that nobody has to search for it."""
        for watcher in self._watchers.copy():
            watcher(post)

    @contextmanager
    def watching(self, watcher: Watcher) -> Iterator[None]:
        self._watchers.add(watcher)
        try:
            yield
        finally:
            self._watchers.discard(watcher)

    async def wait(
        self, find: Callable[[Post | None], T | None], timeout: float, failure: Callable[[], str]
    ) -> T:
        """Return the first thing that `find` finds, now or after a change. For the sandbox's loop only."""
        found: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def look(post: Post | None) -> None:
            if not found.done() and (result := find(post)) is not None:
                found.set_result(result)

        with self.watching(look):
            look(None)
            try:
                return await asyncio.wait_for(found, timeout)
            except TimeoutError:
                raise AssertionError(f"After {timeout:g} s, {failure()}") from None
