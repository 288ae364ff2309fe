"""Putting a thread's next small posts in one message.

Audit lines always go together. Remarks, reminders and cards that nobody saw join once they have had to wait.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from ...core.admin_events import is_admin_event
from ...core.audit import AuditEvent
from ...core.request import Request
from ...core.timings import timings
from ...core.wire import SLOW_TO_READ, exceeds
from ...store import audit_write, outbox, rate_limits, requests
from ...store.outbox import Item, Lane
from ...store.transaction import Tx

KINDS = ("line", "remark", outbox.REMINDER)  # These are always drawn as parts, if only as one.
_MOST_BYTES = 7500
_MOST_BLOCKS = 48  # Slack's 50, less a heading and the tag.
_BACKLOG = 10  # So many are merged even if no rate limit held them back.


@dataclass
class Part:
    """What could be a message of its own."""

    item: Item
    # Audit records with their hashes. There are several if like things befell a shared card's calls.
    lines: list[tuple[AuditEvent, str]] = field(default_factory=list)
    request: Request | None = None


# The bytes and blocks that a part takes after the one before it. None if it needs a message to itself.
PartSize = Callable[[Part, Part | None], tuple[int, int] | None]


def gather(tx: Tx, due: Sequence[Item], taken: list[Item], part_size: PartSize) -> list[Part]:
    """As many as fit, in order, or none if the one row in `taken` is no part of a message.

    The others' rows are added to `taken`, whose last is at fault if this raises.
    """
    first = taken.pop()
    rows = _candidates(tx, due, first)
    parts: list[Part] = []
    room, blocks, stop_at = _MOST_BYTES, _MOST_BLOCKS, time.thread_time() + timings.merging
    for _, group in groupby(rows, lambda item: item.payload.get("group", item.id)):
        before = len(taken)
        if (part := _load(tx, list(group), taken)) is None:  # It has nothing to say, and goes with the rest.
            continue
        if not first.tag and len(rows) > 1:
            size = part_size(part, parts[-1] if parts else None) if _may_be_brief(part) else None
            is_late = len(parts) > 1 and time.thread_time() > stop_at
            if size is None or size[0] > room or size[1] > blocks or is_late:
                if parts:
                    del taken[before:]
                else:
                    parts.append(part)
                break
            room, blocks = room - size[0], blocks - size[1]
        parts.append(part)
    if not parts or (not first.tag and [part.item.kind for part in parts] == ["card"]):
        taken[:] = [first]
        return []
    return parts


def mark_cards(tx: Tx, parts: Sequence[Part]) -> None:
    """So that no receipt takes the merged message for a card, which an update would overwrite."""
    if cards := [part.item for part in parts if part.item.kind == "card"]:
        outbox.change(tx, cards, payload={"merged": True})


def mark_grant(tx: Tx, parts: Sequence[Part]) -> None:
    """So that its receipt tells the grant where its line is."""
    if len(parts) == 1 and (grant_id := _grant_in(parts[0])):
        outbox.change(tx, [parts[0].item], payload=parts[0].item.payload | {"grant": grant_id})


def _grant_in(part: Part) -> str | None:
    """A grant's line is redrawn when the grant ends, so it has a message to itself."""
    if part.lines and "link" not in part.item.payload and (event := part.lines[0][0]).kind == "granted":
        return str(event.data["grant"]) if is_admin_event(event) else None
    return None


def note_cards(tx: Tx, items: Sequence[Item], permalink: str) -> None:
    for item in items:
        if "merged" in item.payload and (request := requests.get(tx, item.request_id or "")):
            request.card.permalink = permalink
            audit_write.note_card(tx, request.opened_seq, permalink)
            requests.save(tx, request)


def _candidates(tx: Tx, due: Sequence[Item], first: Item) -> list[Item]:
    if first.tag:  # A second attempt must be the same message as the first.
        rows = outbox.tagged(tx, first.tag)
    else:
        rows = list(takewhile(lambda item: _may_join(first, item), due)) if first is due[0] else []
        lines = list(takewhile(lambda item: item.kind == "line", rows))
        if max(len(lines), 1) < len(rows) < _BACKLOG and not _has_waited(tx, first):
            rows = lines or [first]
    return rows if len(rows) > 1 or first.kind in KINDS else []


def _has_waited(tx: Tx, item: Item) -> bool:
    return rate_limits.next_at(tx, item.limit) > item.queued_at


def _may_join(first: Item, item: Item) -> bool:
    if ("group" in item.payload) != ("group" in first.payload):  # A shared card's lines have their own look.
        return False
    if item.kind == "card":
        return item.lane == Lane.REST and "superseded" not in item.payload
    return item.kind in KINDS


def _load(tx: Tx, group: Sequence[Item], taken: list[Item]) -> Part | None:
    part = Part(group[0])
    for item in group:
        taken.append(item)
        # One that is not found was cut from the chain, which `audit verify` reports.
        if item.kind == "line" and (line := audit_write.get(tx, item.payload["seq"])):
            part.lines.append(line)
    if part.item.kind in ("card", outbox.REMINDER):
        request = part.request = requests.get(tx, part.item.request_id or "")
        return part if request and (request.is_open or part.item.kind == "card") else None
    return part if part.lines or part.item.kind == "remark" else None


def _may_be_brief(part: Part) -> bool:
    """A card may, if nobody saw it or decided on it. Nothing more can happen to such a request."""
    if exceeds((part.request, part.lines), SLOW_TO_READ) or _grant_in(part):
        return False
    if part.item.kind != "card" or (request := part.request) is None:
        return True
    ending = request.ending
    is_undecided = ending and (ending.outcome in ("timed_out", "withdrawn") or ending.source == "stop")
    return bool(is_undecided) and request.card.first_shown is None
