"""What falls due: reminders, escalations, deadlines and the leases of askers who are gone."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from ..core import lifecycle
from ..core.change import Change
from ..core.errors import Unavailable
from ..core.request import LOCAL_OWNER
from ..store import leases, requests, threads
from ..store.transaction import Tx, UnreadableRow
from . import commit
from .agent_api import end_lease, lease_name
from .grants import Sweeper
from .hub import Hub

BOT_LEASES = "bot:"
# How long a deadline is held for a thread that may hold an answer and cannot be read.
UNREAD_GRACE_SECONDS = 60.0
_AT_ONCE = 10


class Timers:
    def __init__(self, hub: Hub, catch_up: Callable[[str], Awaitable[bool]]) -> None:
        """`catch_up` applies a thread's unread replies, and says whether none can be left."""
        self._hub = hub
        self._catch_up = catch_up
        self._held: dict[str, tuple[float, float]] = {}  # Since when, and until the next try.
        self._grants = Sweeper(hub)
        self._swept_at: float | None = None

    async def tick(self) -> None:
        # Polled and not slept for, as other processes add deadlines and a test's clock jumps.
        await asyncio.sleep(0.2)
        try:
            await self._sweep_leases()
            await self._grants.sweep()
            due = await self._hub.database.read(partial(requests.due, now=self._hub.clock()))
            for start in range(0, len(due), _AT_ONCE):
                await asyncio.gather(*map(self._attend, due[start : start + _AT_ONCE]))
            self._held = {name: times for name, times in self._held.items() if name in due}
        except Unavailable:
            self._swept_at = 0
            raise

    async def _sweep_leases(self) -> None:
        hub, now = self._hub, time.time()
        if self._swept_at is None or now - self._swept_at > max(hub.lease_seconds / 2, 2):
            # Agents could not renew while the bot or its database was down, or the machine slept, so their
            # leases are extended. Bots' leases are not. Nor, at a start, are embedded agents': each of those
            # renews through a bot of its own, which this one's absence did not stop.
            not_extended = [BOT_LEASES, *([lease_name(LOCAL_OWNER, "")] if self._swept_at is None else [])]
            until = now + hub.lease_seconds
            await hub.database.write(partial(leases.extend, until=until, except_prefixes=not_extended))
        elif now - self._swept_at < 1:
            return
        self._swept_at = now
        for lease in await hub.database.read(partial(leases.expired, now=now)):
            if lease.startswith(BOT_LEASES):  # Events that went to that bot may have gone with it.
                await hub.database.write(threads.mark_gaps)
            await end_lease(hub, lease, "The agent that asked is gone.")
        hub.lease_renewals = {
            name: at for name, at in hub.lease_renewals.items() if now - at < hub.lease_seconds
        }

    async def _attend(self, request_id: str) -> None:
        hub = self._hub
        since, next_try = self._held.get(request_id, (hub.clock(), 0))
        if hub.clock() < next_try:
            return
        try:
            request = await hub.database.read(partial(requests.get, request_id=request_id))
        except UnreadableRow:
            return
        if request is None:
            return
        overdue, read = lifecycle.is_overdue(request, hub.clock()), False
        if overdue:
            read = await self._catch_up(request.thread_id)
            held_for = hub.clock() - since
            if not read and request.first_shown and held_for < UNREAD_GRACE_SECONDS:
                self._held[request_id] = since, hub.clock() + 0.5 + held_for / 2
                return

        def work(tx: Tx) -> None:
            if (current := requests.get(tx, request_id)) is not None and current.is_open:
                change = Change(current, hub.clock())
                if not lifecycle.is_overdue(current, change.now):
                    lifecycle.remind(change)
                elif overdue:
                    lifecycle.expire(change, thread_read=read)
                commit.commit(tx, change)
            elif current is not None:
                change = Change(current, hub.clock())
                lifecycle.note_unclaimed(
                    change, agent_alive=leases.any_alive(tx, current.leases, time.time())
                )
                commit.commit(tx, change)

        await hub.database.write(work)
