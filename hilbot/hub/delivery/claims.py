"""Claiming the next Slack call from the outbox."""

import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ...core.audit import AuditEvent
from ...core.batches import Batch
from ...core.request import Request
from ...core.tally import Tally
from ...core.wire import new_id
from ...store import audit_write, holds, outbox, paces, requests, tallies, threads, turns
from ...store.outbox import Item
from ...store.threads import Thread
from ...store.transaction import Tx, UnreadableRow
from .. import batches, restores
from . import piles
from .piles import Part, PartSize

# What reading or drawing raises for a row that is damaged, or that a newer hilbot wrote.
UNREADABLE = (UnreadableRow, LookupError, TypeError, ValueError)

# Longer than one call can take, after which another sender may have the thread.
CLAIM_SECONDS = 15.0
UPLOAD_CLAIM_SECONDS = 45.0

# The seconds between calls, and the burst: https://docs.slack.dev/apis/web-api/rate-limits
_POST_PACE = (1.02, 3)
_TIER_3_PACE = (1.2, 20)
_TALLY_PACE = (3.0, 3)  # For all tallies together, so that they leave room for the cards' redraws.
_JOINED_LINES = 20
_LINK_BYTES = 250  # What a copy for the audit channel adds.
_MARK_BYTES = 200  # What each further line of a group adds.

Line = tuple[AuditEvent, str]  # With its hash.
LineSize = Callable[[AuditEvent, str], int]  # How much of a message an audit line takes.


@dataclass
class Job:
    """One call to Slack, with the rows that it settles and all that drawing it needs."""

    thread: Thread
    items: list[Item]
    request: Request | None = None
    tally: Tally | None = None  # With one, `request` is the latest that it counts.
    batch: Batch | None = None
    groups: list[list[Line]] = field(default_factory=list)  # Only a shared card's have more than one line.
    parts: list[Part] = field(default_factory=list)  # Of a message that merges several posts.
    claim: str = field(default_factory=new_id)
    claimed_until: float = 0
    tag: str = ""
    content: bytes | None = None  # A file's, once `Delivery.load_file` has read it.

    @property
    def first(self) -> Item:
        return self.items[0]

    @property
    def superseded(self) -> bool:
        return "superseded" in self.first.payload

    @property
    def lines(self) -> list[Line]:
        return [line for group in self.groups for line in group]

    @property
    def is_shared(self) -> bool:
        """Whether these are the audit lines of a shared card."""
        return "group" in self.first.payload


def claim_next(tx: Tx, *, paced: bool, line_size: LineSize, part_size: PartSize) -> Job | float | None:
    """A job, or else the time at which there may be one, or None if the outbox is empty."""
    now = time.time()
    if (turn := turns.next_turn(tx, now)) is None:
        return outbox.next_chance(tx, now)
    thread_id, bucket = turn.thread_id, turn.bucket
    if holds.is_hold(bucket):  # Its time is up.
        holds.end(tx, thread_id, threads.get(tx, thread_id).channel, bucket)
        return now
    items = outbox.in_thread(tx, thread_id, bucket)
    if not items:
        return now
    job = _first_job(threads.get(tx, thread_id), items)
    try:
        if not _load_pile(tx, job, items, part_size):
            _load(tx, job, items, line_size)
    except UNREADABLE as error:
        outbox.set_aside(tx, job.items[-1], error)
        return now
    new_lines = [item for item in job.items if item.kind == "line" and not item.tag]
    if new_lines and holds.end_those_ahead(tx, thread_id, job.thread.channel, new_lines[-1]):
        return now
    if _is_outdated(job):
        outbox.remove(tx, job.items)
        turns.skip(tx, turn)
        return now
    is_post = outbox.is_post(bucket)
    pace = _TALLY_PACE if bucket == "retally" else _POST_PACE if is_post else _TIER_3_PACE
    if (paced or bucket == "retally") and not paces.spend(tx, bucket, now, *pace):
        return now
    if is_post and job.tally and not job.first.payload:
        # The receipt may come from an event, which does not say how much the post had counted.
        outbox.change(tx, job.items, payload={"version": job.tally.version})
    if is_post:
        job.tag = job.first.tag or restores.new_tag(tx, job.thread)
        outbox.change(tx, job.items, tag=job.tag, tried_at=job.first.tried_at or now)
        piles.mark_cards(tx, job.parts)
    turns.use(tx, turn, now)
    _claim(tx, job)
    return job


def holds_claim(tx: Tx, job: Job) -> bool:
    """False once the claim has expired and another sender has taken the thread."""
    return outbox.claim_on(tx, job.thread.id) == job.claim


def renew_claim(tx: Tx, job: Job) -> bool:
    if held := holds_claim(tx, job):
        _claim(tx, job)
    return held


def release(tx: Tx, job: Job, *, until: float = 0, failures: int = 0, broken: bool = False) -> None:
    if holds_claim(tx, job):
        threads.change(tx, job.thread.id, claim=None, busy_until=until, failures=failures, broken=broken)


def _claim(tx: Tx, job: Job) -> None:
    job.claimed_until = time.time() + (UPLOAD_CLAIM_SECONDS if job.first.kind == "file" else CLAIM_SECONDS)
    threads.change(tx, job.thread.id, claim=job.claim, busy_until=job.claimed_until)


def _first_job(thread: Thread, items: list[Item]) -> Job:
    first = next((item for item in items if item.tag), items[0])
    if thread.ts is None and first.tag is None and first.kind in ("line", "chase", "file", "text"):
        # The root was deleted. A card makes a better new one than what was said about it.
        first = next((item for item in items if item.kind in outbox.CARDS), first)
    return Job(thread, [first])


def _load_pile(tx: Tx, job: Job, items: list[Item], part_size: PartSize) -> bool:
    """Whether the job is now a merged message. If this raises, the job's last item is at fault."""
    first = job.first
    if found := piles.candidates(tx, items, first):
        job.items = []
        parts = piles.gather(tx, found, job.items, part_size)
        if parts and (first.tag or (len(parts) > 1 and not all(part.line for part in parts))):
            job.parts = parts
        else:
            job.items = [first]
    return bool(job.parts)


def _load(tx: Tx, job: Job, items: list[Item], line_size: LineSize) -> None:
    """Add what the job's message is drawn from. If this raises, the job's last item is at fault."""
    first = job.first
    if first.kind == "line":
        _join_lines(tx, job, items, line_size)
    elif first.request_id and first.kind in ("tally", "retally"):
        job.tally = tallies.get(tx, first.request_id)
        job.request = requests.get(tx, job.tally.latest) if job.tally and job.tally.latest else None
    elif first.request_id and first.kind in ("batch", "rebatch"):
        job.items = [item for item in items if (item.kind, item.request_id) == (first.kind, first.request_id)]
        job.batch = batches.load(tx, first.request_id)
    elif job.superseded:
        job.request = Request.model_validate(first.payload["superseded"], extra="ignore")
    elif first.request_id and first.kind in ("card", "redraw", "chase"):
        if first.kind == "redraw":  # One drawing from the present state settles them all.
            same = (item for item in items if (item.kind, item.request_id) == ("redraw", first.request_id))
            job.items = [item for item in same if not item.payload]
        job.request = requests.get(tx, first.request_id)


def _join_lines(tx: Tx, job: Job, items: list[Item], line_size: LineSize) -> None:
    """As many of the next lines as fit. None passes another, and a group is never split."""
    tag, is_shared, room = job.first.tag, job.is_shared, piles.MOST_BYTES
    if tag:  # A second attempt must be the same message as the first.
        alike: Iterable[Item] = (item for item in items if item.tag == tag)
    else:
        alike = itertools.takewhile(lambda i: i.kind == "line" and ("group" in i.payload) == is_shared, items)
    job.items = []
    for _, group in itertools.groupby(alike, lambda item: item.payload.get("group", item.id)):
        taken = len(job.items)
        lines: list[Line] = []
        for item in group:
            job.items.append(item)
            # One that is not found was cut from the chain, which `audit verify` reports.
            if found := audit_write.get(tx, item.payload["seq"]):
                room -= _MARK_BYTES if lines else line_size(*found) + ("link" in item.payload) * _LINK_BYTES
                lines.append(found)
        if job.groups and not tag and (room < 0 or len(job.groups) == _JOINED_LINES):
            del job.items[taken:]
            break
        if lines:
            job.groups.append(lines)


def _is_outdated(job: Job) -> bool:
    if job.parts:
        return False
    request = job.request
    match job.first.kind:
        case "line":
            return not job.lines
        case "card":
            return request is None
        case "redraw":  # A card that is still to be posted will be drawn as things then stand.
            return request is None or request.card.ts is None
        case "batch":
            return job.batch is None
        case "rebatch":
            return job.batch is None or job.batch.ts is None
        case "tally" | "retally":
            return job.tally is None
        case "chase":
            return request is None or not request.is_open
    return False
