"""What falls due: reminders, escalations, deadlines, the rest of a stop, and lost askers' leases."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice

from ..core import lifecycle, sealing
from ..core.change import Change
from ..core.errors import Unavailable
from ..core.request import LOCAL_ASKER, Request
from ..core.timings import timings
from ..store import grants, leases, requests, stops, threads
from ..store.leases import BOT_LEASES
from ..store.transaction import Tx, UnreadableRow
from . import commit
from .agents import end_lease, lease_name
from .grants import Sweeper
from .hub import Hub
from .read_back import Reading
from .stops import end_if_stopped, end_part

# How long a deadline is held for a thread that may hold an answer and cannot be read.
UNREAD_GRACE_SECONDS = 60.0
# How long, for one that waits its turn. By then Slack has made its last try to resend a missed event.
QUEUED_GRACE_SECONDS = 300.0
_AT_ONCE = 10
_PAGE = 200


def seconds_until(due_at: float | None, clock: Callable[[], float]) -> float:
    """How long a job may sleep. The caller's own clock may jump, so it is looked at on every tick."""
    longest = timings.idle if clock is time.time else timings.tick
    return longest if due_at is None else min(max(due_at - clock(), timings.tick), longest)


class Timers:
    def __init__(self, hub: Hub, catch_up: Callable[[Request], Awaitable[Reading]]) -> None:
        """`catch_up` applies the unread replies in an overdue request's thread."""
        self._hub = hub
        self._catch_up = catch_up
        self._held: dict[str, tuple[float, float]] = {}  # Since when, and until the next try.
        self._queued: dict[str, float] = {}  # Since when. The longest wait is first.
        self._grants = Sweeper(hub)
        self._swept_at: float | None = None

    async def run(self) -> float:
        """A job for the scheduler."""
        hub = self._hub
        try:
            await self._extend_leases_if_away()
            lease_at, grant_at, request_at = await hub.database.read(_next_times)
            if lease_at <= time.time():
                await self._end_leases()
            await self._grants.sweep(grant_at)
            if request_at <= hub.clock() or self._held or self._queued:
                await self._attend_all()
            if await hub.database.read(stops.first_unfinished):
                await hub.database.write(lambda tx: end_part(tx, hub.clock()))
                return 0
        except Unavailable:
            self._swept_at = 0
            raise
        # It runs well within the time after which the bot counts as having been away.
        lease_at = min(lease_at, time.time() + self._away_seconds / 4)
        return min(seconds_until(lease_at, time.time), seconds_until(min(grant_at, request_at), hub.clock))

    @property
    def _away_seconds(self) -> float:
        return max(self._hub.lease_seconds / 2, 2)

    async def _attend_all(self) -> None:
        now = self._hub.clock()
        most = _PAGE + len(self._held) + len(self._queued)  # So that those that wait hide no others.
        due = dict.fromkeys(await self._hub.database.read(partial(requests.due, now=now, most=most)))
        self._held = {name: times for name, times in self._held.items() if name in due}
        self._queued = {name: since for name, since in self._queued.items() if name in due}
        rest = [name for name in due if name not in self._queued]
        for name in list(islice(self._queued, _PAGE)):
            await self._attend(name)
            if name in self._queued:  # There is no read to spare, so the rest need not ask.
                break
        for start in range(0, len(rest), _AT_ONCE):
            await asyncio.gather(*map(self._attend, rest[start : start + _AT_ONCE]))

    def _holds(self, request: Request, reading: Reading) -> bool:
        """Whether the deadline waits for another try at its thread."""
        request_id, now = request.id, self._hub.clock()
        if request.card.first_shown is None:
            if reading != "queued":  # If Slack is down, the asker should hear that at once.
                return False
            reading = "refused"  # Slack is up, and may show the card. Its sender is looking for it too.
        if reading == "queued" and now - self._queued.setdefault(request_id, now) < QUEUED_GRACE_SECONDS:
            return True
        self._queued.pop(request_id, None)
        since, _ = self._held.get(request_id, (now, 0))
        if reading == "refused" and now - since < UNREAD_GRACE_SECONDS:
            self._held[request_id] = since, now + 0.5 + (now - since) / 2
            return True
        return False

    async def _extend_leases_if_away(self) -> None:
        hub, now = self._hub, time.time()
        if self._swept_at is None or now - self._swept_at > self._away_seconds:
            # Agents could not renew while the bot or its database was down, or the machine slept, so their
            # leases are extended. Bots' leases are not. Nor, at a start, are embedded agents': each of those
            # renews through a bot of its own, which this one's absence did not stop.
            not_extended = [BOT_LEASES, *([lease_name(LOCAL_ASKER, "")] if self._swept_at is None else [])]
            until = now + hub.lease_seconds
            await hub.database.write(partial(leases.extend, until=until, except_prefixes=not_extended))
        if int(now) != int(self._swept_at or 0):  # Once a second is enough.
            hub.lease_renewals = {
                name: at for name, at in hub.lease_renewals.items() if now - at < hub.lease_seconds
            }
        self._swept_at = now

    async def _end_leases(self) -> None:
        hub = self._hub
        for lease in await hub.database.read(partial(leases.expired, now=self._swept_at or 0)):
            if lease.startswith(BOT_LEASES):  # Events that went to that bot may have gone with it.
                await hub.database.write(threads.mark_gaps)
            await end_lease(hub, lease, "The agent that asked is gone.")

    async def _attend(self, request_id: str) -> None:
        hub = self._hub
        if hub.clock() < self._held.get(request_id, (0, 0))[1]:
            return
        try:
            request = await hub.database.read(partial(requests.get, request_id=request_id))
        except UnreadableRow:
            return
        if request is None:
            return
        overdue, read = lifecycle.is_overdue(request, hub.clock()), False
        if overdue:
            reading = await self._catch_up(request)
            if self._holds(request, reading):
                return
            read = reading == "read"
        self._queued.pop(request_id, None)

        def work(tx: Tx) -> None:
            if (current := requests.get(tx, request_id)) is None:
                return
            if end_if_stopped(tx, hub.clock(), current).is_open:
                change = Change(current, hub.clock())
                if not lifecycle.is_overdue(current, change.now):
                    lifecycle.remind(change)
                elif overdue:
                    lifecycle.expire(change, thread_read=read)
                commit.commit(tx, change)
            else:
                change = Change(current, hub.clock())
                sealing.expire_answers(current, change.now)
                lifecycle.note_unclaimed(
                    change, agent_alive=leases.any_alive(tx, current.leases, time.time())
                )
                commit.commit(tx, change)

        await hub.database.write(work)


def _next_times(tx: Tx) -> list[float]:
    """When a lease, a grant and a request next fall due."""
    times = leases.first_expiry(tx), grants.first_expiry(tx), requests.first_due(tx)
    return [math.inf if at is None else at for at in times]
