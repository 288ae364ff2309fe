"""A transaction never waits. When it lacks something it rolls back, and runs again once that is fetched."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..core.errors import Unavailable

T = TypeVar("T")

_MOST_RUNS = 10  # A call has only a few different needs, so more means that one keeps coming back.


class Needs(Exception):
    """Raised in a transaction. `fetch` puts what it lacks where its next run will look."""

    def __init__(self, fetch: Callable[[], Awaitable[object]]) -> None:
        self.fetch = fetch


async def until_met(transact: Callable[[], Awaitable[T]]) -> T:
    for _ in range(_MOST_RUNS):
        try:
            return await transact()
        except Needs as need:
            await need.fetch()
    raise Unavailable("The connection to Slack keeps dropping, or the rules keep changing. Try again.")
