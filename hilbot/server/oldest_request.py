"""When the oldest open request was opened, without reading them all at each scrape."""

import asyncio
from functools import partial

from ..hub.open_requests import AT_ONCE, each_open
from ..store import requests
from ..store.database import Database


class OldestRequest:
    """Any request that it has not read is newer than those that it has. So it reads once those have ended."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._openings: list[tuple[float, str]] = []  # The oldest is last.
        self._reading = asyncio.Lock()

    async def opened_at(self) -> float | None:
        async with self._reading:
            if (at := await self._of_known()) is None:
                await self._read_all()
                at = await self._of_known()
            return at

    async def _of_known(self) -> float | None:
        while oldest := {request_id: at for at, request_id in self._openings[-AT_ONCE:]}:
            if still_open := await self._database.read(partial(requests.open_among, ids=list(oldest))):
                return min(oldest[request_id] for request_id in still_open)
            del self._openings[-AT_ONCE:]
        return None

    async def _read_all(self) -> None:
        openings = [(request.opened_at, request.id) async for request in each_open(self._database)]
        self._openings = sorted(openings, reverse=True)
