"""Merging a thread's posts that have piled up: audit lines, remarks, reminders and cards that nobody saw."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...core.audit import AuditEvent
from ...core.request import Request
from ...core.wire import SLOW_TO_READ, exceeds
from ...store import audit_write, outbox, paces, requests
from ...store.outbox import Item, Lane
from ...store.transaction import Tx

MOST_BYTES = 7500
_MOST_BLOCKS = 48  # Slack's 50, less a heading and the tag.
_PILED_UP = 10  # So many are merged even if no rate limit held them back.
_LONGEST_GATHERING = 0.1  # Of processor time. Clicks wait meanwhile.


@dataclass(frozen=True)
class Part:
    """What would have been a message of its own."""

    item: Item
    line: tuple[AuditEvent, str] | None = None  # With its hash.
    request: Request | None = None


# The bytes and blocks that a part takes after the one before it. None if it needs a message to itself.
PartSize = Callable[[Part, Part | None], tuple[int, int] | None]


def candidates(tx: Tx, items: Sequence[Item], first: Item) -> list[Item]:
    """The rows that may go out with `first`. Empty if it goes alone, or with audit lines only."""
    if first.tag:  # A second attempt must be the same message as the first.
        found = outbox.tagged(tx, first.tag)
    else:
        found = list(itertools.takewhile(_may_merge, items)) if first is items[0] else []
    if len(found) < 2 or all(item.kind == "line" for item in found) or not all(map(_may_merge, found)):
        return []
    has_waited = first.tag or len(found) >= _PILED_UP or paces.next_at(tx, first.bucket) > first.queued_at
    return found if has_waited else []


def gather(tx: Tx, found: Sequence[Item], taken: list[Item], part_size: PartSize) -> list[Part]:
    """As many as fit, in order. Their rows are added to `taken`, whose last is at fault if this raises."""
    parts: list[Part] = []
    room, blocks, stop_at = MOST_BYTES, _MOST_BLOCKS, time.thread_time() + _LONGEST_GATHERING
    for item in found:
        taken.append(item)
        if (part := _load(tx, item)) is None:  # It has nothing to say any more, and goes with the rest.
            continue
        if not item.tag:
            may_join = _may_be_brief(part) and not exceeds((part.request, part.line), SLOW_TO_READ)
            size = part_size(part, parts[-1] if parts else None) if may_join else None
            is_late = len(parts) > 1 and time.thread_time() > stop_at
            if size is None or size[0] > room or size[1] > blocks or is_late:
                taken.pop()
                break
            room, blocks = room - size[0], blocks - size[1]
        parts.append(part)
    return parts


def mark_cards(tx: Tx, parts: Sequence[Part]) -> None:
    """So that no receipt takes the merged message for a card, which a redraw would overwrite."""
    if cards := [part.item for part in parts if part.item.kind == "card"]:
        outbox.change(tx, cards, payload={"merged": True})


def note_cards(tx: Tx, items: Sequence[Item], permalink: str) -> None:
    for item in items:
        if "merged" in item.payload and (request := requests.get(tx, item.request_id or "")):
            request.permalink = permalink
            audit_write.note_card(tx, request.opened_seq, permalink)
            requests.save(tx, request)


def _may_merge(item: Item) -> bool:
    if item.kind == "card":
        return item.lane == Lane.REST and "superseded" not in item.payload
    if item.kind == "line":  # A shared card's and the audit channel's are joined in their own ways.
        return not item.payload.keys() & {"group", "link"}
    return item.kind in ("remark", "chase")


def _load(tx: Tx, item: Item) -> Part | None:
    if item.kind == "remark":
        return Part(item)
    if item.kind == "line":
        line = audit_write.get(tx, item.payload["seq"])
        return Part(item, line=line) if line else None
    request = requests.get(tx, item.request_id or "")
    return Part(item, request=request) if request and (request.is_open or item.kind == "card") else None


def _may_be_brief(part: Part) -> bool:
    """A card may, if nobody saw it or decided on it. Nothing more can happen to such a request."""
    if part.item.kind != "card" or (request := part.request) is None:
        return True
    ending = request.ending
    is_undecided = ending and (ending.outcome in ("timed_out", "withdrawn") or ending.source == "stop")
    return bool(is_undecided) and request.first_shown is None
