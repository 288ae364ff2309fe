"""What Slack's taking, losing or refusing a shared card means for its calls."""

from ...core.batches import Batch
from ...store import audit_write, outbox, requests
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import batches


def note_posted(tx: Tx, batch_id: str, version: int, ts: str, permalink: str) -> None:
    if (batch := batches.load(tx, batch_id)) is None:
        return
    for call in batch.staying:
        call.card.permalink = permalink
        call.card.first_shown = call.card.first_shown or float(ts)
        call.card.revision_shown = call.card.revision_shown or float(ts)
        audit_write.note_card(tx, call.opened_seq, permalink)
    _move(tx, batch, ts)
    if version != batch.version:
        _enqueue(tx, batch, Item("rebatch", batch_id))


def post_anew(tx: Tx, batch_id: str, lost_ts: str | None, *, is_gone: bool) -> None:
    if (batch := batches.load(tx, batch_id)) and batch.ts is not None and batch.ts == lost_ts:
        for call in batch.waiting if is_gone else ():
            call.card.revision_shown = None
        _move(tx, batch, None)
        _enqueue(tx, batch, Item("batch", batch_id))


def split(tx: Tx, batch_id: str) -> None:
    """Slack will not show the calls together, so each gets a card of its own."""
    if batch := batches.load(tx, batch_id):
        for call in batch.staying if batch.ts is None else batch.waiting:
            _enqueue(tx, batch, *batches.leave(call))
            requests.save(tx, call)


def _move(tx: Tx, batch: Batch, ts: str | None) -> None:
    assert batch.lead.card.shared is not None
    batch.lead.card.shared.ts = ts
    for call in batch.staying:
        call.card.ts = ts
    for call in batch.calls:
        requests.save_as_shown(tx, call)


def _enqueue(tx: Tx, batch: Batch, *items: Item) -> None:
    outbox.add(tx, batch.lead.thread_id, batch.lead.channel, *items)
