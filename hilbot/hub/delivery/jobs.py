"""Taking the next Slack call from the outbox, under a lease on its thread."""

import time
from dataclasses import dataclass, field

from ...core.audit import AuditEvent
from ...core.request import Request
from ...core.timings import timings
from ...core.wire import new_id
from ...store import outbox, rate_limits, threads, turns
from ...store.outbox import Item
from ...store.threads import Thread
from ...store.transaction import Tx, UnreadableRow
from .. import restores
from . import live, merging
from .live import LiveMessage, LiveTally
from .merging import Part, PartSize

# What reading or drawing raises for a damaged row.
UNREADABLE = (UnreadableRow, LookupError, TypeError, ValueError)

# Longer than one call can take, after which another sender may have the thread.
LEASE_SECONDS = 15.0
UPLOAD_LEASE_SECONDS = 45.0

# The seconds between calls, and the burst: https://docs.slack.dev/apis/web-api/rate-limits
_POST_RATE = (1.02, 3)
_TIER_3_RATE = (1.2, 20)


@dataclass
class Job:
    """One call to Slack, with the rows that it settles. It is drawn from `live`, `parts` or its one row."""

    thread: Thread
    items: list[Item]
    live: LiveMessage | None = None
    parts: list[Part] = field(default_factory=list)
    lease: str = field(default_factory=new_id)
    leased_until: float = 0
    tag: str = ""
    is_alone: bool = False  # No other thread has anything waiting.
    content: bytes | None = None  # A file's, once `Delivery.load_file` has read it.
    calls: list[Request] = field(default_factory=list)  # A list's, once `Delivery.load_calls` has read them.

    @property
    def first(self) -> Item:
        return self.items[0]

    @property
    def events(self) -> list[AuditEvent]:
        return [event for part in self.parts for event, _ in part.lines]


def next_job(tx: Tx, *, paced: bool, part_size: PartSize) -> Job | float | None:
    """A job, or else the time at which there may be one, or None if the outbox is empty."""
    now = time.time()
    if (turn := turns.next_turn(tx, now)) is None:
        return outbox.next_chance(tx, now)
    if not (due := outbox.due_in_thread(tx, turn.thread_id, turn.limit, now)):
        return now
    thread = threads.get(tx, turn.thread_id)
    job = Job(thread, [_first(thread, due)], is_alone=turn.is_alone)
    try:
        has_work = _load(tx, job, due, part_size)
    except UNREADABLE as error:
        outbox.set_aside(tx, job.items[-1], error)
        return now
    if not has_work:
        outbox.remove(tx, job.items)
        turns.skip(tx, turn)
        return now
    is_post, is_tallies = outbox.is_post(turn.limit), turn.limit == outbox.TALLY_UPDATES
    rate = timings.tally_pace if is_tallies else _POST_RATE if is_post else _TIER_3_RATE
    if (paced or is_tallies) and not rate_limits.spend(tx, turn.limit, now, *rate):
        return now
    if is_post:
        _tag(tx, job, now)
    turns.use(tx, turn, now)
    _lease(tx, job)
    return job


def has_lease(tx: Tx, job: Job) -> bool:
    """False once the lease has expired and another sender has taken the thread."""
    return outbox.lock_thread(tx, job.thread.id) == job.lease


def renew_lease(tx: Tx, job: Job) -> bool:
    if is_ours := has_lease(tx, job):
        _lease(tx, job)
    return is_ours


def release(tx: Tx, job: Job, *, until: float = 0, failures: int = 0, broken: bool = False) -> None:
    """Only once `has_lease` has said yes in this transaction."""
    threads.change(tx, job.thread.id, claim=None, busy_until=until, failures=failures, broken=broken)


def _lease(tx: Tx, job: Job) -> None:
    job.leased_until = time.time() + (UPLOAD_LEASE_SECONDS if job.first.kind == "file" else LEASE_SECONDS)
    threads.change(tx, job.thread.id, claim=job.lease, busy_until=job.leased_until)


def _first(thread: Thread, due: list[Item]) -> Item:
    first = next((item for item in due if item.tag), due[0])
    if (
        thread.ts is None
        and first.tag is None
        and first.kind in ("line", outbox.REMINDER, "file", "text", "list")
    ):
        # The root was deleted. A card makes a better new one than what was said about it.
        return next((item for item in due if item.kind in outbox.CARDS), first)
    return first


def _load(tx: Tx, job: Job, due: list[Item], part_size: PartSize) -> bool:
    """False if it has nothing to say any more. If this raises, the job's last item is at fault."""
    first = job.first
    job.parts = merging.gather(tx, due, job.items, part_size)
    if job.parts or first.kind not in live.KINDS:
        return bool(job.parts) or first.kind not in merging.KINDS
    job.live = live.load(tx, first)
    if not first.is_update:
        return job.live is not None
    if not first.payload:  # One drawing from the present state settles them all.
        same = (item for item in due if (item.kind, item.request_id) == (first.kind, first.request_id))
        job.items = [item for item in same if not item.payload]
    # One that is still to be posted will be drawn as things then stand.
    return job.live is not None and job.live.ts is not None


def _tag(tx: Tx, job: Job, now: float) -> None:
    """Store what its receipt will need, as that may come from an event before the response."""
    job.tag = job.first.tag or restores.new_tag(tx, job.thread)
    outbox.change(tx, job.items, tag=job.tag, tried_at=job.first.tried_at or now, not_before=0)
    merging.mark_cards(tx, job.parts)
    merging.mark_grant(tx, job.parts)
    if isinstance(job.live, LiveTally) and not job.first.payload:  # Unlike a card, it shows no version.
        outbox.change(tx, job.items, payload={"version": job.live.tally.version})
