"""Posts that wait a moment for others to join them. Meanwhile they have a paused bucket to themselves."""

import time

from sqlalchemy import bindparam, delete, select, update

from . import outbox, paces, schema
from .outbox import Item
from .transaction import Tx

_HELD = "held:"
_LINES_AHEAD = (
    select(schema.outbox.c.bucket)
    .where(schema.outbox.c.thread_id == bindparam("thread_id"), schema.outbox.c.id < bindparam("id"))
    .where(schema.outbox.c.kind == "line", schema.outbox.c.bucket.startswith(_HELD))
    .distinct()
)


def is_hold(bucket: str) -> bool:
    return bucket.startswith(_HELD)


def add(tx: Tx, thread_id: str, channel: str, name: str, item: Item, seconds: float) -> None:
    item.bucket = _HELD + name
    outbox.claim_on(tx, thread_id)
    outbox.add(tx, thread_id, channel, item)
    extend(tx, item, seconds)


def extend(tx: Tx, item: Item, seconds: float) -> None:
    paces.pause(tx, item.bucket, time.time() + seconds)


def cards(tx: Tx, thread_id: str) -> list[Item]:
    """The thread's held cards. No sender can take one until this transaction ends."""
    outbox.claim_on(tx, thread_id)
    return outbox.held_cards(tx, thread_id, _HELD)


def end(tx: Tx, thread_id: str, channel: str, name: str) -> None:
    """`name` may also be the bucket's."""
    bucket, rows = _HELD + name.removeprefix(_HELD), schema.outbox
    outbox.claim_on(tx, thread_id)  # First, as senders lock a thread before its rows.
    held = update(rows).where(rows.c.thread_id == thread_id, rows.c.bucket == bucket)
    if tx.run(held.values(bucket=f"post:{channel}")).rowcount:
        tx.queued = True
    paces.remove(tx, bucket)


def end_those_ahead(tx: Tx, thread_id: str, channel: str, line: Item) -> bool:
    """Held audit lines wait no longer once a later one is due. Returns whether there were any."""
    buckets = tx.run(_LINES_AHEAD, thread_id=thread_id, id=line.id).scalars().all()
    for bucket in buckets:
        end(tx, thread_id, channel, bucket)
    return bool(buckets)


def hurry(tx: Tx) -> None:
    if tx.run(delete(schema.paces).where(schema.paces.c.bucket.startswith(_HELD))).rowcount:
        tx.queued = True
