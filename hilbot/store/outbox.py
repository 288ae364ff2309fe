"""Queries on the Slack calls that are still to be made, and on the claims that senders hold."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, get_args

from sqlalchemy import Select, bindparam, delete, func, insert, select, update

from .schema import outbox, paces, posts, runs, threads
from .transaction import Tx

# A "chase" is a reminder or an escalation, and a "text" is part of a file that could not be uploaded.
# A "tally" is posted once, and each "retally" redraws it. Their `request_id` is the tally's id.
# A "summary" is a tally or a checkpoint for the audit channel.
# A "batch" is a shared card, and a "rebatch" redraws it. Their `request_id` is that of its first call.
Kind = Literal[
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
    "delete",
]
CARDS = ("card", "batch")
_BUCKETS = {"redraw": "redraw", "rebatch": "redraw", "retally": "retally", "delete": "delete"}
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
    bucket: str = ""
    tag: str | None = None
    tried_at: float | None = None
    lane: int = Lane.REST
    queued_at: float = 0


# Found within the insert, so that it costs a click no statement.
_ASKER = select(runs.c.owner).where(runs.c.thread_id == bindparam("thread")).limit(1).scalar_subquery()
_INSERT = insert(outbox).values(thread_id=bindparam("thread"), asker=func.coalesce(_ASKER, NO_ASKER)).inline()
_POSTS_AHEAD = (
    select(outbox.c.kind, outbox.c.lane)
    .where(outbox.c.thread_id == bindparam("thread_id"), *(outbox.c.kind != kind for kind in _BUCKETS))
    .limit(_FEW + 1)
)
_CLAIM = select(threads.c.claim).where(threads.c.id == bindparam("id")).with_for_update()
_ANY = select(outbox.c.id).limit(1)
# Built once, as each call to Slack takes these, and to build one costs more than to run it.
_ROWS = select(outbox).order_by(outbox.c.id)
_IN_THREAD = _ROWS.where(outbox.c.thread_id == bindparam("thread_id"))
_IN_BUCKET = _IN_THREAD.where(outbox.c.bucket == bindparam("bucket")).limit(50)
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
            bucket=item.bucket or _BUCKETS.get(item.kind, f"post:{channel}"),
            queued_at=now,
            rank=now,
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
    claim_on(tx, thread_id)  # First, as senders lock a thread before its rows.
    its_card = outbox.c.thread_id == thread_id, outbox.c.request_id == request_id, outbox.c.kind == "card"
    tx.run(update(outbox).where(*its_card).values(lane=Lane.REST.value))


def is_post(bucket: str) -> bool:
    return bucket.startswith("post:")


def is_rate_limit(bucket: str) -> bool:
    """Whether it is one of Slack's, which many threads share."""
    return is_post(bucket) or bucket in _BUCKETS.values()


def claim_on(tx: Tx, thread_id: str) -> str | None:
    """Claims are taken outside the writers' lock, so the row is locked to keep this true until the commit."""
    claim: str | None = tx.run(_CLAIM, id=thread_id).scalar()
    return claim


def next_chance(tx: Tx, now: float) -> float | None:
    """When something blocked may next be ready. None if the outbox is empty."""
    if is_empty(tx):
        return None
    paced = select(func.min(paces.c.next_at)).where(paces.c.next_at > now)
    held = select(func.min(threads.c.busy_until)).where(threads.c.busy_until > now)
    return min((at for query in (paced, held) if (at := tx.run(query).scalar())), default=now)


def is_empty(tx: Tx) -> bool:
    return tx.run(tx.skip_set_aside(_ANY, outbox)).first() is None


def in_thread(tx: Tx, thread_id: str, bucket: str) -> list[Item]:
    return _items(tx, _IN_BUCKET, thread_id=thread_id, bucket=bucket)


def of_request(tx: Tx, thread_id: str, request_id: str, kind: Kind) -> list[Item]:
    return _items(tx, _OF_REQUEST, thread_id=thread_id, request_id=request_id, kind=kind)


def held_cards(tx: Tx, thread_id: str, prefix: str) -> list[Item]:
    held = _IN_THREAD.where(outbox.c.kind.in_(CARDS), outbox.c.bucket.startswith(prefix))
    return _items(tx, held, thread_id=thread_id)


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


def hurry_tallies(tx: Tx) -> None:
    """Let them go at the pace of cards' redraws, and not at their own slower one."""
    if tx.run(update(outbox).where(outbox.c.bucket == "retally").values(bucket="redraw")).rowcount:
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


def _items(tx: Tx, query: Select[Any], **parameters: str) -> list[Item]:
    items = []
    for row in tx.run(tx.skip_set_aside(query, outbox), **parameters).all():
        item = Item(row.kind, row.request_id, {}, row.id, row.thread_id, row.bucket, row.tag, row.tried_at)
        item.lane, item.queued_at = row.lane, row.rank
        try:
            item.payload = dict(json.loads(row.payload))
            if item.kind not in get_args(Kind):
                raise LookupError(item.kind)
        except (LookupError, TypeError, ValueError) as error:
            set_aside(tx, item, error)
        else:
            items.append(item)
    return items
