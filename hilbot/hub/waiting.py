"""The open requests, for lists. Each is read whole only when it has changed, or is on the page shown."""

import asyncio
import json
import time
from collections.abc import Sequence
from functools import partial

from ..core.grants.grant import Grant
from ..core.outline import Outline
from ..core.request import Request
from ..store import facts, grants, paces, requests
from ..store.transaction import Tx
from .hub import Hub

_AT_ONCE = 100  # Requests in one read. A click waits behind it for the store's one worker.
_VIEWER = "home_viewer:"


class Waiting:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database
        self._known: dict[str, tuple[int, Outline]] = {}
        self._reading = asyncio.Lock()
        self.may_have_changed = asyncio.Event()
        hub.database.on_commit.append(lambda _: self.may_have_changed.set())
        hub.database.on_hint.append(self.may_have_changed.set)

    async def outlines(self) -> list[Outline]:
        """Of the open requests that have a card, the most pressing first."""
        async with self._reading:
            changes = await self._database.read(requests.open_changes)
            self._known = {key: kept for key, kept in self._known.items() if changes.get(key) == kept[0]}
            # One that has no card yet is read each time, as a card's arrival is not announced.
            unknown = [key for key in changes if key not in self._known]
            for start in range(0, len(unknown), _AT_ONCE):
                for request in await self.requests(unknown[start : start + _AT_ONCE]):
                    self._known[request.id] = changes[request.id], Outline.of(request)
            return sorted((outline for _, outline in self._known.values()), key=lambda each: each.order)

    async def requests(self, ids: Sequence[str]) -> list[Request]:
        """In that order, without any that has ended, has no card yet, or cannot be read."""
        found = await self._database.read(partial(requests.among, ids=ids))
        listed = {each.id: each for each in found if each.is_open and each.first_shown is not None}
        return [listed[key] for key in ids if key in listed]

    async def grants(self) -> list[Grant]:
        return await self._database.read(grants.unended)

    async def note_viewer(self, user: str, page: int) -> None:
        """Keep the page that a person has in front of them, for the next start."""
        note = partial(facts.put, name=_VIEWER + user, value=json.dumps([page, time.time()]))
        await self._database.write(note, exclusive=False)

    async def recent_viewers(self, seconds: float) -> dict[str, tuple[int, float]]:
        """Each one's page, and how many seconds ago they asked for it. Earlier viewers are forgotten."""

        def work(tx: Tx) -> dict[str, tuple[int, float]]:
            recent = {}
            for name, value in facts.starting_with(tx, _VIEWER).items():
                page, at = json.loads(value)
                if (age := time.time() - at) < seconds:
                    recent[name.removeprefix(_VIEWER)] = page, age
                else:
                    facts.remove(tx, name)
            return recent

        return await self._database.write(work)

    async def spend(self, bucket: str, interval: float, burst: int) -> bool:
        """Take one call from a rate limit that all replicas share. False if it has none to give."""

        def work(tx: Tx) -> bool:
            return paces.spend(tx, bucket, time.time(), interval, burst)

        return await self._database.write(work, exclusive=False)
