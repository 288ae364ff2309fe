"""The open requests, for lists. Each is read whole only when it has changed, or is on the page shown."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from ..core.grants.grant import Grant
from ..core.outline import Outline
from ..core.request import Request
from ..store import grants, paces, presence, requests
from ..store.transaction import Tx
from .hub import Hub
from .open_requests import AT_ONCE, each_open


class Waiting:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database
        self._known: dict[str, Outline] = {}
        self._in_order: list[Outline] = []
        self._cursor: int | None = None  # Changes up to here are in `_known`.
        self._reading = asyncio.Lock()

    async def outlines(self) -> list[Outline]:
        """Of the open requests that have a card, the most pressing first. The same list until a change."""
        async with self._reading:
            latest = await self._database.read(requests.last_change)
            if latest == self._cursor:
                return self._in_order
            if self._cursor is None or latest - self._cursor > max(len(self._known), AT_ONCE):
                await self._read_all()
            else:
                await self._follow(self._cursor, latest)
            self._cursor, self._in_order = latest, sorted(self._known.values(), key=attrgetter("order"))
            return self._in_order

    async def _read_all(self) -> None:
        self._cursor, self._known = None, {}
        async for request in each_open(self._database):
            if _is_listed(request):
                self._known[request.id] = Outline.of(request)

    async def _follow(self, cursor: int, latest: int) -> None:
        if await self._database.read(requests.highest_erased_change) > cursor:
            # A request may have gone before its ending was read.
            for gone in self._known.keys() - await self._database.read(requests.all_open_ids):
                del self._known[gone]
        while cursor < latest:
            cursor, changed = await self._database.read(partial(requests.changed_since, cursor=cursor))
            if not changed:
                return
            for request in changed:
                if _is_listed(request):
                    self._known[request.id] = Outline.of(request)
                else:
                    self._known.pop(request.id, None)

    async def requests(self, ids: Sequence[str]) -> list[Request]:
        """In that order, without any that has ended, has no card yet, or cannot be read."""
        found = await self._database.read(partial(requests.among, ids=ids))
        listed = {each.id: each for each in found if _is_listed(each)}
        return [listed[key] for key in ids if key in listed]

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
            return paces.spend(tx, bucket, time.time(), interval, burst)

        return await self._database.write(work, exclusive=False)


def _is_listed(request: Request) -> bool:
    return request.is_open and request.card.first_shown is not None
