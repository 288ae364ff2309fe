"""Pruning once a day, if `[audit] keep` is set. Replicas take turns."""

import asyncio
import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

from ..core.admin_events import Actor
from ..hub.erasure import pruning
from ..hub.hub import Hub
from ..store import metadata
from ..store.store import Store
from ..store.transaction import Tx

log = logging.getLogger("hilbot")

_DAY = 86_400
_NEXT = "next_prune"


class _Interrupted(Exception):
    pass


class Pruner:
    def __init__(self, hub: Hub, database_url: str) -> None:
        self._hub, self._url = hub, database_url

    async def prune_if_due(self) -> None:
        hub = self._hub
        if (keep := hub.policy_file.audit.keep) is None:
            return
        if await hub.database.write(lambda tx: _take_turn(tx, hub.clock())):
            stopping = threading.Event()
            try:
                await asyncio.to_thread(self._prune, keep, stopping)
            finally:
                stopping.set()

    def _prune(self, keep: float, stopping: threading.Event) -> None:
        """On a connection of its own, so that no click queues behind its reading."""
        clock, track = self._hub.clock, partial(_until, stopping)
        tomorrow = clock() + _DAY
        with suppress(_Interrupted), closing(Store(self._url)) as store:
            eraser = pruning(store, keep, Actor(), clock, track)
            eraser.erase(track)
            store.write(lambda tx: metadata.put(tx, _NEXT, str(tomorrow)))
            if eraser.erasure_records:
                eraser.empty_log()
                log.info("Pruned the content of %d audit records.", eraser.done["records"])


def _take_turn(tx: Tx, now: float) -> bool:
    """For an hour, so that one cut short by a restart is not put off for a day."""
    if is_due := float(metadata.get(tx, _NEXT) or 0) <= now:
        metadata.put(tx, _NEXT, str(now + 3600))
    return is_due


def _until(stopping: threading.Event, items: Iterable[Any], total: int | None, stage: str) -> Iterator[Any]:
    for item in items:
        if stopping.is_set():
            raise _Interrupted
        yield item
