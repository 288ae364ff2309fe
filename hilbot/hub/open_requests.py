"""Going through all the open requests, however many there are."""

from collections.abc import AsyncIterator
from functools import partial

from ..core.request import Request
from ..store import requests
from ..store.database import Database

AT_ONCE = 100  # Requests in one read. A click waits behind it for the store's one worker.


async def each_open(database: Database) -> AsyncIterator[Request]:
    """Those that were open at the start. One may have ended since."""
    ids = await database.read(requests.all_open_ids)
    for start in range(0, len(ids), AT_ONCE):
        page = ids[start : start + AT_ONCE]
        for request in await database.read(partial(requests.among, ids=page)):
            yield request
