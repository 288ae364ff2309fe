"""The audit channel: what it has still to sum up."""

from pydantic import BaseModel

from . import followers, metadata
from .schema import threads
from .threads import Thread
from .transaction import Tx

PREFIX = "mirror:"  # Of its thread's id, its cursor and its fact, as they are stored.


class PendingSummary(BaseModel):
    checkpoint_day: str = ""
    # Automatic decisions that are still to be posted as a tally, by what was done and then by rule.
    automatic: dict[str, dict[str, int]] = {}
    automatic_since: float | None = None


def thread_id(channel: str) -> str:
    """Its posts queue like a thread's. That row never gets a root, so each goes to the channel itself."""
    return PREFIX + channel


def is_audit_channel(thread: Thread) -> bool:
    return thread.id.startswith(PREFIX)


def start(tx: Tx, channel: str) -> None:
    """A new audit channel begins with the next decision."""
    thread = Thread(thread_id(channel), channel, None)
    tx.run(tx.upsert(threads).values(vars(thread)).on_conflict_do_nothing())
    followers.start(tx, thread.id)


def summary(tx: Tx, channel: str) -> PendingSummary:
    return PendingSummary.model_validate_json(metadata.get(tx, thread_id(channel)) or "{}")


def save(tx: Tx, channel: str, summary: PendingSummary) -> None:
    metadata.put(tx, thread_id(channel), summary.model_dump_json())
