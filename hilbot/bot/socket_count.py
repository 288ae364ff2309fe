"""Comparing the sockets that Slack counts with the bots that are alive."""

import logging
import time
from contextlib import suppress
from functools import partial

from ..core.errors import Unavailable
from ..slack.client.socket_failures import UNEXPLAINED
from ..store import leases
from ..store.database import Database

log = logging.getLogger("hilbot")


class SocketCount:
    def __init__(self, database: Database) -> None:
        self.unexplained = 0
        self._database = database

    async def compare(self, sockets: int) -> None:
        """Slack gives the number only when a socket opens."""
        with suppress(Unavailable):
            # This bot is alive, even if it has just woken and its lease has run out.
            bots = (
                await self._database.read(partial(leases.count, prefix=leases.BOT_LEASES, now=time.time()))
                or 1
            )
            before, self.unexplained = self.unexplained, max(sockets - bots, 0)
            if self.unexplained > before:
                log.warning(UNEXPLAINED.format(sockets=sockets, bots=bots))
