"""What the hub's use cases share, and what they need to know of the workspace."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..core.batches import Batch
from ..core.people import Person
from ..core.policy.file import PolicyFile
from ..core.policy.model import Policy
from ..store.database import Database
from .feed import Feed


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
    async def before_action(self, thread_id: str) -> None:
        """Apply a thread's unread replies, for a person who waits and who holds the thread's turn."""

    async def mark_gaps(self) -> None:
        """Store any gap that this process has noticed."""

    async def before_call(self, thread_id: str) -> bool:
        """Apply the unread replies of a thread that has a gap, and say whether none can be left."""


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

    def __post_init__(self) -> None:
        self.feed = Feed(self.database)
