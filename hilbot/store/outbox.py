"""Queries on the Slack calls that are still to be made, and on the leases that senders hold."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Final, Literal, get_args

from sqlalchemy import Select, bindparam, delete, func, insert, select, update

from .schema import outbox, paces, posts, runs, threads
from .transaction import Tx

# A "text" is part of a file that could not be uploaded.
# A "summary" is a tally or a checkpoint for the audit channel.
# A "batch" is a shared card. Its `request_id` is that of its first call, and a "tally"'s is its own id.
# A "list" names automatic calls by the ids in its payload's `calls`, as a "file" can.
# A "receipt" says that the agent has collected notes.
Kind = Literal[
    "list",
    "receipt",
    "tally",
    "retally",
    "batch",
    "rebatch",
    "card",
    "line",
    "remark",
    "chase",
    "file",
    "text",
    "summary",
    "redraw",
    "regrant",
    "delete",
]
CARDS = ("card", "batch")
REMINDER: Final = "chase"  # Or an escalation.
CARD_UPDATE: Final = "redraw"
BATCH_UPDATE: Final = "rebatch"
TALLY_UPDATE: Final = "retally"
GRANT_UPDATE: Final = "regrant"  # Its `request_id` is that of the approval that the grant came with.
UPDATES = (CARD_UPDATE, BATCH_UPDATE, TALLY_UPDATE, GRANT_UPDATE)

# The rate limits that rows spend, apart from each channel's own for posts. A look is for an uploaded file.
CARD_UPDATES, TALLY_UPDATES, LOOKS = "redraw", "retally", "look"
_LIMITS = {
    CARD_UPDATE: CARD_UPDATES,
    BATCH_UPDATE: CARD_UPDATES,
    GRANT_UPDATE: CARD_UPDATES,
    TALLY_UPDATE: TALLY_UPDATES,
    "delete": "delete",
}
_FEW = 10  # A run is quiet while it has no card waiting, and at most this many other posts.
NO_ASKER = "-"  # For the audit channel, and a tally of many runs.


class Lane(IntEnum):
    """How urgent a row makes its thread. The thread's own posts still go in order. These are stored."""

    REST = 0
    CARDS = 1  # A busy run's cards, and the files that cards wait for.
    QUIET = 2  # A quiet run's card.


@dataclass
class Item:
    """One pending call to Slack."""

    kind: Kind
    request_id: str | None = None
    payload: dict[str, Any] = field(default_factory=dict)
    id: int = 0
    thread_id: str = ""
    limit: str = ""
    tag: str | None = None
    tried_at: float | None = None
    lane: int = Lane.REST
    queued_at: float = 0
    not_before: float = 0  # Until then, the rest of its thread passes it.

    @property
    def is_update(self) -> bool:
        return self.kind in UPDATES


# Found within the insert, so that it costs a click no statement.
_ASKER = select(runs.c.asker).where(runs.c.thread_id == bindparam("thread")).limit(1).scalar_subquery()
_INSERT = insert(outbox).values(thread_id=bindparam("thread"), asker=func.coalesce(_ASKER, NO_ASKER)).inline()
_POSTS_AHEAD = (
    select(outbox.c.kind, outbox.c.lane)
    .where(outbox.c.thread_id == bindparam("thread_id"), *(outbox.c.kind != kind for kind in _LIMITS))
    .limit(_FEW + 1)
)
_LEASE = select(threads.c.claim).where(threads.c.id == bindparam("id")).with_for_update()
_ANY = select(outbox.c.id).limit(1)
# Built once, as each call to Slack takes these, and to build one costs more than to run it.
_ROWS = select(outbox).order_by(outbox.c.id)
_IN_THREAD = _ROWS.where(outbox.c.thread_id == bindparam("thread_id"))
_IS_DUE = outbox.c.not_before <= bindparam("now")
_IS_LINE = outbox.c.kind == "line"
_LAST_DUE_LINE = (
    select(outbox.c.id)
    .where(outbox.c.thread_id == bindparam("thread_id"), _IS_LINE, _IS_DUE)
    .order_by(outbox.c.id.desc())
    .limit(1)
    .correlate(None)
    .scalar_subquery()
)
_DUE = _IN_THREAD.where(
    outbox.c.bucket == bindparam("limit"), _IS_DUE | (_IS_LINE & (outbox.c.id < _LAST_DUE_LINE))
).limit(50)
_DELAYED = _IN_THREAD.where(outbox.c.not_before > 0, outbox.c.tag.is_(None))
_NEXT_TIMES = select(
    *(
        select(func.min(column)).where(column > bindparam("now")).scalar_subquery()
        for column in (outbox.c.not_before, paces.c.next_at, threads.c.busy_until)
    )
)
_OF_REQUEST = _IN_THREAD.where(*(outbox.c[name] == bindparam(name) for name in ("request_id", "kind")))
_TAGGED = _ROWS.where(outbox.c.tag == bindparam("tag"))
_IS_AMONG = outbox.c.id.in_(bindparam("ids", expanding=True))
_CHANGE, _REMOVE = update(outbox).where(_IS_AMONG), delete(outbox).where(_IS_AMONG)
_POSTED = select(posts.c.thread_id, posts.c.ts).where(posts.c.tag == bindparam("tag"))
_NOTE_POSTED = insert(posts)


def add(tx: Tx, thread_id: str, channel: str, *items: Item) -> None:
    now = time.time()
    for item in items:
        tx.direct(
            _INSERT,
            thread=thread_id,
            channel=channel,
            lane=_lane(tx, thread_id, item).value,
            kind=item.kind,
            request_id=item.request_id,
            payload=json.dumps(item.payload),
            bucket=_LIMITS.get(item.kind, f"post:{channel}"),
            queued_at=now,
            not_before=item.not_before,
        )
        tx.queued = True


def _lane(tx: Tx, thread_id: str, item: Item) -> Lane:
    if item.kind not in CARDS:
        return Lane.CARDS if item.request_id and item.kind in ("file", "text") else Lane.REST
    ahead = tx.direct(_POSTS_AHEAD, thread_id=thread_id).fetchall()
    is_busy = len(ahead) > _FEW or any(kind in CARDS and lane != Lane.REST for kind, lane in ahead)
    return Lane.CARDS if is_busy else Lane.QUIET


def demote_card(tx: Tx, thread_id: str, request_id: str) -> None:
    """For a card that is no longer urgent, as nobody can answer it."""
    lock_thread(tx, thread_id)  # First, as senders lock a thread before its rows.
    its_card = outbox.c.thread_id == thread_id, outbox.c.request_id == request_id, outbox.c.kind == "card"
    tx.run(update(outbox).where(*its_card).values(lane=Lane.REST.value))


def is_post(limit: str) -> bool:
    return limit.startswith("post:")


def lock_thread(tx: Tx, thread_id: str) -> str | None:
    """Keep it from senders, who work outside the writers' lock, until the commit. Returns its lease."""
    lease: str | None = tx.run(_LEASE, id=thread_id).scalar()
    return lease


def next_chance(tx: Tx, now: float) -> float | None:
    """When something blocked may next be ready. None if the outbox is empty."""
    if is_empty(tx):
        return None
    return min(filter(None, tx.run(_NEXT_TIMES, now=now).one()), default=now)


def is_empty(tx: Tx) -> bool:
    return tx.run(tx.skip_set_aside(_ANY, outbox)).first() is None


def due_in_thread(tx: Tx, thread_id: str, limit: str, now: float) -> list[Item]:
    """Audit lines never pass each other, so a delayed one is due as soon as a later one is."""
    return _items(tx, _DUE, thread_id=thread_id, limit=limit, now=now)


def of_request(tx: Tx, thread_id: str, request_id: str, kind: Kind) -> list[Item]:
    return _items(tx, _OF_REQUEST, thread_id=thread_id, request_id=request_id, kind=kind)


def delayed(tx: Tx, thread_id: str) -> list[Item]:
    """Posts that wait for others to join them. No sender can take one until this transaction ends."""
    lock_thread(tx, thread_id)
    return _items(tx, _DELAYED, thread_id=thread_id)


def delay(tx: Tx, items: Sequence[Item], until: float) -> None:
    """With 0, they are due at once, and nothing more can join them."""
    if items:
        change(tx, items, not_before=until)
        tx.queued = True


def has(tx: Tx, item: Item) -> bool:
    return tx.run(_ANY.where(outbox.c.id == item.id)).first() is not None


def tagged(tx: Tx, tag: str) -> list[Item]:
    return _items(tx, _TAGGED, tag=tag)


def has_card_in_flight(tx: Tx, thread_id: str) -> bool:
    tried = outbox.c.kind.in_(CARDS) & outbox.c.tried_at.is_not(None)
    return bool(_items(tx, _IN_THREAD.where(tried).limit(1), thread_id=thread_id))


def first_try(tx: Tx, thread_id: str) -> float | None:
    """When the thread's earliest unconfirmed post was sent."""
    return tx.run(select(func.min(outbox.c.tried_at)).where(outbox.c.thread_id == thread_id)).scalar()


def has_post_in_flight(tx: Tx, channel: str) -> bool:
    # Few rows have a tag, and this form keeps the planner on that index.
    tried = tx.skip_set_aside(select(outbox.c.bucket).where(outbox.c.tag > ""), outbox)
    return f"post:{channel}" in tx.run(tried).scalars().all()


def has_urgent_post(tx: Tx, channel: str, now: float) -> bool:
    """Whether a card, a card's file or a list of calls waits its turn in the channel."""
    is_urgent = (outbox.c.lane != Lane.REST.value) | outbox.c.kind.in_(("list", "file"))
    query = _ANY.join(threads, threads.c.id == outbox.c.thread_id).where(
        ~threads.c.broken, threads.c.failures == 0
    )
    query = query.where(outbox.c.bucket == f"post:{channel}", outbox.c.not_before <= now, is_urgent)
    return tx.run(tx.skip_set_aside(query, outbox)).first() is not None


def count(tx: Tx, thread_id: str | None = None) -> int:
    query = select(func.count()).select_from(outbox)
    return int(tx.run(query.where(outbox.c.thread_id == thread_id) if thread_id else query).scalar_one())


def waiting_since(tx: Tx) -> float | None:
    return tx.run(select(func.min(outbox.c.queued_at))).scalar()


def has_sendable(tx: Tx) -> bool:
    query = _ANY.join(threads, threads.c.id == outbox.c.thread_id).where(~threads.c.broken)
    return tx.run(tx.skip_set_aside(query, outbox)).first() is not None


def change(tx: Tx, items: Sequence[Item], **values: Any) -> None:
    if "payload" in values:
        values["payload"] = json.dumps(values["payload"])
    tx.run(_CHANGE, ids=[item.id for item in items], **values)


def hurry(tx: Tx) -> None:
    """End posts' delays, and let tallies go at the faster rate of cards' updates."""
    tallies = update(outbox).where(outbox.c.bucket == TALLY_UPDATES).values(bucket=CARD_UPDATES)
    waiting = update(outbox).where(outbox.c.not_before > time.time(), outbox.c.bucket != LOOKS)
    if tx.run(tallies).rowcount + tx.run(waiting.values(not_before=0)).rowcount:
        tx.queued = True


def remove(tx: Tx, items: Sequence[Item]) -> None:
    tx.run(_REMOVE, ids=[item.id for item in items])


def posted(tx: Tx, tag: str) -> tuple[str, str] | None:
    """The thread id and ts of the message that went out with this tag."""
    row = tx.run(_POSTED, tag=tag).first()
    return (row.thread_id, row.ts) if row else None


def note_posted(tx: Tx, tag: str, thread_id: str, ts: str) -> None:
    tx.run(_NOTE_POSTED, tag=tag, thread_id=thread_id, ts=ts)


def set_aside(tx: Tx, item: Item, error: Exception) -> None:
    # The error's own text may quote what was stored, which has no place in a log.
    tx.set_aside(outbox, item.id, f"{type(error).__name__} in its {item.kind!r}.")


def _items(tx: Tx, query: Select[Any], **parameters: str | float) -> list[Item]:
    items = []
    for row in tx.run(tx.skip_set_aside(query, outbox), **parameters).all():
        item = Item(row.kind, row.request_id, {}, row.id, row.thread_id, row.bucket, row.tag, row.tried_at)
        item.lane, item.queued_at, item.not_before = row.lane, row.queued_at, row.not_before
        try:
            item.payload = dict(json.loads(row.payload))
            if item.kind not in get_args(Kind):
                raise LookupError(item.kind)
        except (LookupError, TypeError, ValueError) as error:
            set_aside(tx, item, error)
        else:
            items.append(item)
    return items
