"""What the hub's use cases share: the store, the workspace, wake-ups, and rerunning a transaction."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, Protocol, TypeVar

from ..core.batches import Batch
from ..core.errors import Unavailable
from ..core.people import Person
from ..core.policy import Policy
from ..core.request import Request
from ..core.rules import PolicyFile
from ..core.timings import timings
from ..store import requests
from ..store.database import Database

T = TypeVar("T")


# A transaction never waits. When it lacks something it rolls back, and runs again once that is fetched.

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


# Waking agents and the bot's jobs, for commits in this process and in others.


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


# What the hub's use cases share, and what they need to know of the workspace.


@dataclass(frozen=True)
class Channel:
    id: str
    name: str | None = None
    private: bool = False
    direct_with: str | None = None  # The person, for a DM.


class Workspace(Protocol):
    async def channel(self, reference: str, *, joined: bool = True) -> Channel:
        """Raises `SetupError` if there is no such channel or, with `joined`, if the bot cannot use it."""

    async def thread_root(self, channel: str, ts: str) -> str:
        """The `ts` of the root of the thread that holds this message."""

    async def member_id(self, name: str) -> str: ...

    async def look_up(self, user_id: str, groups: Iterable[str]) -> Person: ...

    async def can_read(self, person: Person, channel: Channel) -> bool | None:
        """None if that cannot be learned just now."""

    async def with_ids(self, policy: Policy) -> Policy: ...

    def known_names(self, ids: Iterable[str]) -> dict[str, str]:
        """The names of those people and groups that have been looked up. It never calls Slack."""

    async def count_deciders(
        self, policies: Sequence[Policy], channel: Channel, barred: str | None, enough: int
    ) -> int:
        """How many people could ever pass all the policies, counting no further than `enough`."""


class Replies(Protocol):
    slack_is_down: bool  # It gave no answer when it was last asked, a moment ago.

    async def before_action(self, thread_id: str) -> None:
        """Apply a thread's unread replies, for a person who waits and who holds the thread's turn."""

    async def mark_gaps(self) -> None:
        """Store any gap that this process has noticed."""

    async def before_call(self, thread_id: str) -> Literal["read", "queued", "refused"]:
        """Apply the unread replies of a thread that has a gap. If it was "read", none can be left."""


@dataclass
class Hub:
    database: Database
    workspace: Workspace
    policy_file: PolicyFile = field(default_factory=PolicyFile)  # With ids for names. Replace it whole.
    clock: Callable[[], float] = time.time
    default_channel: str | None = None
    lease_seconds: float = 60
    max_open: int = 10_000
    pepper: bytes = field(default=b"", repr=False)  # A secret that replicas share, and the database lacks.
    fits_one_card: Callable[[Batch], bool] = lambda _: False  # Only what draws a card can tell.
    feed: Feed = field(init=False)
    replies: Replies = field(init=False)  # Set by the bot, since it is itself built on the hub.
    lease_renewals: dict[str, float] = field(default_factory=dict)
    huge_input: asyncio.Lock = field(default_factory=asyncio.Lock)  # Held while one is masked.

    def __post_init__(self) -> None:
        self.feed = Feed(self.database)
