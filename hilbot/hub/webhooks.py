"""What each webhook is still to be sent.

Its messages are queued from the audit chain, by a cursor. So they are as durable as the decision itself,
and add nothing to a click's transaction.
"""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from ..core.webhook import Webhook
from ..core.wire import new_id
from ..store import audit_write, requests, webhooks
from ..store.transaction import Tx, UnreadableRow
from ..store.webhooks import Message

CLAIM_SECONDS = 45.0
_PAGE = 100
_BATCH = 20


@dataclass(frozen=True)
class Delivery:
    message: Message
    id: str  # The same at every try, so that a receiver can drop repeats.
    body: str


@dataclass(frozen=True)
class Batch:
    claim: str
    deliveries: Sequence[Delivery]


@dataclass(frozen=True)
class Refusal:
    why: str
    gone: bool = False


@dataclass(frozen=True)
class Health:
    backlog: int = 0
    dropped: int = 0
    last_error: str | None = None


def register(tx: Tx, webhook: Webhook) -> None:
    """A new audit feed begins with the first record, and any other with the next decision."""
    webhooks.register(tx, webhook.id, 0 if webhook.in_order else audit_write.head(tx)[0])


def has_work(tx: Tx, webhook: Webhook, now: float) -> bool:
    if (progress := webhooks.progress(tx, webhook.id)) is None:
        return True
    if progress.busy_until > time.time():
        return False
    first = webhooks.waiting(tx, webhook.id, 1, in_order=webhook.in_order)
    if first and (first[0].next_at <= now or webhook.in_order):
        return first[0].next_at <= now
    return progress.cursor < audit_write.head(tx)[0]


def claim(tx: Tx, webhook: Webhook, now: float) -> Batch | None:
    """The messages that are due, for one sender at a time."""
    if (progress := webhooks.progress(tx, webhook.id)) is None:
        register(tx, webhook)
        return None
    if progress.busy_until > time.time():
        return None
    if not (webhook.in_order and webhooks.count(tx, webhook.id)):
        _queue_next_page(tx, webhook, progress.cursor, now)
    waiting = webhooks.waiting(tx, webhook.id, _BATCH, in_order=webhook.in_order)
    if not waiting or waiting[0].next_at > now:
        return None
    due = [message for message in waiting if webhook.in_order or message.next_at <= now]
    batch = Batch(new_id(), [_delivery(tx, webhook, message) for message in due])
    webhooks.change(tx, webhook.id, claim=batch.claim, busy_until=time.time() + CLAIM_SECONDS)
    return batch


def finish(tx: Tx, webhook: Webhook, batch: Batch, results: Mapping[int, Refusal | None], now: float) -> None:
    """`results` are by record number, and hold only the messages that were tried."""
    progress = webhooks.progress(tx, webhook.id)
    if progress is None or progress.claim != batch.claim:
        return  # Another sender has them, and sends them again.
    ended = [seq for seq, refusal in results.items() if refusal is None]
    if ended and progress.last_error is not None and not webhook.in_order:
        webhooks.hurry(tx, webhook.id, now)  # It is back, so nothing need sit out a long pause.
    error, dropped = progress.last_error if not results else None, progress.dropped
    for message in (delivery.message for delivery in batch.deliveries):
        if refusal := results.get(message.seq):
            error = refusal.why
            if pause := webhook.pause(message.failures + 1, now - message.queued_at, gone=refusal.gone):
                webhooks.postpone(tx, webhook.id, message.seq, now + pause)
            else:
                ended.append(message.seq)
                dropped += 1
    webhooks.remove(tx, webhook.id, ended)
    webhooks.change(tx, webhook.id, claim=None, busy_until=0, last_error=error, dropped=dropped)


def health(tx: Tx, webhook: Webhook) -> Health:
    if (progress := webhooks.progress(tx, webhook.id)) is None:
        return Health()
    unqueued = audit_write.head(tx)[0] - progress.cursor if webhook.in_order else 0
    return Health(webhooks.count(tx, webhook.id) + unqueued, progress.dropped, progress.last_error)


def _queue_next_page(tx: Tx, webhook: Webhook, cursor: int, now: float) -> None:
    records, announced = _next_page(tx, cursor), set()
    for record in records:
        if webhook.in_order:
            # With no copy of the record, so that one erased meanwhile is sent as erased.
            webhooks.add(tx, webhook.id, Message(record.seq, None, now, now))
        elif record.type == "HIL_DECISION":
            payload = _decided(tx, record.seq, webhook.asker)
            if payload and payload not in announced:  # One ending can take several records.
                announced.add(payload)
                webhooks.add(tx, webhook.id, Message(record.seq, payload, now, now))
    if records:
        webhooks.change(tx, webhook.id, cursor=records[-1].seq)


def _next_page(tx: Tx, cursor: int) -> list[Any]:
    """It never ends among records of one time, or an ending could be announced twice, under two ids."""
    page = list(webhooks.records_after(tx, cursor, _PAGE))
    while len(page) >= _PAGE:
        following = webhooks.records_after(tx, page[-1].seq, 1)
        if not following or following[0].at != page[-1].at:
            break
        page += following
    return page


def _decided(tx: Tx, seq: int, asker: str | None) -> str | None:
    """The payload, if this record ended a request that somebody may be waiting on."""
    with suppress(ValidationError, UnreadableRow):  # Erased or damaged, so nobody can collect it either.
        event, _ = audit_write.get(tx, seq) or (None, None)
        if (
            event is None
            or event.request_id is None
            or event.card is None
            or asker not in (None, event.asker)
        ):
            return None
        request = requests.get(tx, event.request_id)
        if request is None or request.ending is None:
            return None
        if datetime.fromtimestamp(request.ending.at, UTC) == datetime.fromisoformat(event.at):
            data = request.model_dump(include={"run_id", "key"}) | {
                "request_id": request.id,
                "asker": request.owner,
                "kind": request.content.kind,
                "outcome": request.ending.outcome,
            }
            return json.dumps({"type": "request.decided", "timestamp": event.at, "data": data})
    return None


def _delivery(tx: Tx, webhook: Webhook, message: Message) -> Delivery:
    record = webhooks.record(tx, message.seq)
    message_id = f"msg_{webhook.id}_{message.seq}_{record.hash[:12] if record else 'missing'}"
    if message.payload is not None:
        return Delivery(message, message_id, message.payload)
    data = {"seq": message.seq}
    if record is not None:  # Otherwise it was cut from the chain, which the receiver must be able to see.
        data |= {name: getattr(record, name) for name in ("body", "salt", "digest", "previous", "hash")}
    text = record.body if record else ""
    return Delivery(message, message_id, _audit_message(record and record.at, data, text))


def _audit_message(at: str | None, data: dict[str, Any], body: str) -> str:
    with suppress(ValueError):
        data = data | {"event": json.loads(body)}
    return json.dumps({"type": "audit.event", "timestamp": at, "data": data})
