"""What App Home and the slash command list: the open requests, and the grants in force."""

import time
from collections.abc import Sequence
from functools import partial

from ..core.grants import Grant
from ..core.request import Request
from ..store import grants, presence, rate_limits, requests
from ..store.requests import Queue
from ..store.transaction import Tx
from .hub import Hub

__all__ = ["Queue", "Waiting"]


class Waiting:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database

    async def queues(self) -> list[Queue]:
        return await self._database.read(requests.queues)

    async def most_pressing(self, queues: Sequence[Queue], skip: int, limit: int) -> list[Request]:
        return await self._database.read(lambda tx: requests.most_pressing(tx, queues, skip, limit))

    async def grants(self) -> list[Grant]:
        return await self._database.read(grants.unended)

    async def note_viewer(self, user: str, page: int) -> None:
        """Keep the page that a person has in front of them, for the next start."""
        note = partial(presence.note_viewer, person_id=user, page=page, at=time.time())
        await self._database.write(note, exclusive=False)

    async def recent_viewers(self, seconds: float) -> dict[str, tuple[int, float]]:
        """Each one's page, and how many seconds ago they asked for it. Earlier viewers are forgotten."""
        now = time.time()
        recent = await self._database.write(partial(presence.viewers_since, since=now - seconds))
        return {user: (page, now - at) for user, (page, at) in recent.items()}

    async def spend(self, bucket: str, interval: float, burst: int) -> bool:
        """Take one call from a rate limit that all replicas share. False if it has none to give."""

        def work(tx: Tx) -> bool:
            return rate_limits.spend(tx, bucket, time.time(), interval, burst)

        return await self._database.write(work, exclusive=False)
