"""The audit channel: how far it has followed the chain, and where each record's copy is."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from .schema import audit, facts, inbox, threads
from .threads import Thread
from .transaction import Tx

_PREFIX = "mirror:"


class Progress(BaseModel):
    seq: int
    checkpoint_day: str = ""
    # Automatic decisions that are still to be posted as a tally, by what was done and then by rule.
    automatic: dict[str, dict[str, int]] = {}
    automatic_since: float | None = None


def thread_id(channel: str) -> str:
    """Its posts queue like a thread's. That row never gets a root, so each goes to the channel itself."""
    return _PREFIX + channel


def is_mirror(thread: Thread) -> bool:
    return thread.id.startswith(_PREFIX)


def progress(tx: Tx, channel: str) -> Progress | None:
    stored = tx.run(select(facts.c.value).where(facts.c.name == thread_id(channel))).scalar()
    return None if stored is None else Progress.model_validate_json(stored)


def start(tx: Tx, channel: str, first: Progress) -> None:
    tx.run(
        tx.upsert(threads).values(vars(Thread(thread_id(channel), channel, None))).on_conflict_do_nothing()
    )
    save(tx, channel, first)


def save(tx: Tx, channel: str, reached: Progress) -> None:
    value = reached.model_dump_json()
    statement = tx.upsert(facts).values(name=thread_id(channel), value=value)
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def records_after(tx: Tx, seq: int, limit: int) -> Sequence[Any]:
    columns = select(audit.c.seq, audit.c.type, audit.c.permalink)
    return tx.run(columns.where(audit.c.seq > seq).order_by(audit.c.seq).limit(limit)).all()


def note_copies(tx: Tx, seqs: Collection[int], channel: str, ts: str) -> None:
    for seq in seqs:
        copy = {"source": "mirror", "id": str(seq), "request_id": f"{channel} {ts}"}
        tx.run(tx.upsert(inbox).values(copy).on_conflict_do_nothing())


def copies(tx: Tx, seqs: Collection[int]) -> list[tuple[int, str, str]]:
    """The number, channel and `ts` of each of these records that has a copy."""
    wanted = (inbox.c.source == "mirror") & inbox.c.id.in_([str(seq) for seq in seqs])
    places = {int(row.id): row.request_id.split() for row in tx.run(select(inbox).where(wanted))}
    return [(seq, channel, ts) for seq, (channel, ts) in places.items()]
