"""Handing people's notes to the agent, and telling the thread so."""

from collections import defaultdict
from contextlib import suppress

from pydantic import ValidationError

from ..store import audit_write, notes, outbox, runs
from ..store.outbox import Item
from ..store.transaction import Tx


def take(tx: Tx, asker: str, run_id: str, taker: str) -> list[str]:
    texts, new = notes.take(tx, asker, run_id, taker)
    _post_receipt(tx, asker, run_id, new, returned=False)
    return texts


def give_back(tx: Tx, asker: str, run_id: str, taker: str) -> None:
    _post_receipt(tx, asker, run_id, notes.give_back(tx, asker, run_id, taker), returned=True)


def _post_receipt(tx: Tx, asker: str, run_id: str, records: list[int], *, returned: bool) -> None:
    """In the thread where each note was left."""
    by_channel: dict[str, list[int]] = defaultdict(list)
    for seq in records:
        with suppress(ValidationError):  # No call may fail for the sake of a receipt.
            if found := audit_write.get(tx, seq):
                by_channel[found[0].channel].append(seq)
    for run in runs.named(tx, run_id, asker) if by_channel else ():
        if its := by_channel.get(run.channel):
            outbox.add(
                tx, run.thread_id, run.channel, Item("receipt", None, {"records": its, "returned": returned})
            )
