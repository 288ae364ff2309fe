"""What each webhook is still to be sent. Its messages are queued as it follows the audit chain."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from ..core.timings import timings
from ..core.webhooks import Webhook
from ..core.wire import new_id
from ..store import audit_write, followers, requests, webhooks
from ..store.transaction import Tx, UnreadableRow
from ..store.webhooks import WebhookMessage

CALLS_A_CLAIM = 3  # A claim lasts as long as this many calls that time out.
_BATCH = 20


@dataclass(frozen=True)
class WebhookCall:
    message: WebhookMessage
    id: str  # The same at every try, so that a receiver can drop repeats.
    body: str


@dataclass(frozen=True)
class WebhookJob:
    claim: str
    deliveries: Sequence[WebhookCall]


@dataclass(frozen=True)
class WebhookFailure:
    why: str
    gone: bool = False


@dataclass(frozen=True)
class Health:
    backlog: int = 0
    dropped: int = 0
    last_error: str | None = None


def register(tx: Tx, webhook: Webhook) -> None:
    """A new audit feed begins with the first record, and any other with the next decision."""
    webhooks.register(tx, webhook.id)
    followers.start(tx, _follower(webhook), from_first=webhook.in_order)


def due_at(tx: Tx, webhook: Webhook, now: float) -> float | None:
    """When there is next something to claim, if that is known."""
    if (busy_seconds := _busy_seconds(tx, webhook)) > 0:
        return now + busy_seconds
    first = webhooks.waiting(tx, webhook.id, 1, in_order=webhook.in_order)
    if not (first and webhook.in_order) and followers.behind(tx, _follower(webhook)):
        return now
    return first[0].next_at if first else None


def claim(tx: Tx, webhook: Webhook, now: float) -> WebhookJob | None:
    """The messages that are due, for one sender at a time."""
    if _busy_seconds(tx, webhook) > 0:
        return None
    if not (webhook.in_order and webhooks.count(tx, webhook.id)):
        _queue_next_page(tx, webhook, now)
    waiting = webhooks.waiting(tx, webhook.id, _BATCH, in_order=webhook.in_order)
    if not waiting or waiting[0].next_at > now:
        return None
    due = [message for message in waiting if webhook.in_order or message.next_at <= now]
    batch = WebhookJob(new_id(), [_delivery(tx, webhook, message) for message in due])
    webhooks.change(
        tx, webhook.id, claim=batch.claim, busy_until=time.time() + CALLS_A_CLAIM * timings.webhook_call
    )
    return batch


def finish(
    tx: Tx, webhook: Webhook, batch: WebhookJob, results: Mapping[int, WebhookFailure | None], now: float
) -> None:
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
    unqueued = followers.behind(tx, _follower(webhook)) if webhook.in_order else 0
    return Health(webhooks.count(tx, webhook.id) + unqueued, progress.dropped, progress.last_error)


def _follower(webhook: Webhook) -> str:
    return f"webhook:{webhook.id}"


def _busy_seconds(tx: Tx, webhook: Webhook) -> float:
    progress = webhooks.progress(tx, webhook.id)
    return progress.busy_until - time.time() if progress else 0


def _queue_next_page(tx: Tx, webhook: Webhook, now: float) -> None:
    announced: set[str] = set()

    def take(record: Any) -> bool:
        if webhook.in_order:
            # With no copy of the record, so that one erased meanwhile is sent as erased.
            webhooks.add(tx, webhook.id, WebhookMessage(record.seq, None, now, now))
        elif record.type == "HIL_DECISION":
            payload = _decided(tx, record.seq, webhook.asker)
            if payload and payload not in announced:  # One ending can take several records.
                announced.add(payload)
                webhooks.add(tx, webhook.id, WebhookMessage(record.seq, payload, now, now))
        return True

    followers.follow(tx, _follower(webhook), take)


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
                "asker": request.asker,
                "kind": request.content.kind,
                "outcome": request.ending.outcome,
            }
            return json.dumps({"type": "request.decided", "timestamp": event.at, "data": data})
    return None


def _delivery(tx: Tx, webhook: Webhook, message: WebhookMessage) -> WebhookCall:
    record = audit_write.row_at(tx, message.seq)
    message_id = f"msg_{webhook.id}_{message.seq}_{record.hash[:12] if record else 'missing'}"
    if message.payload is not None:
        return WebhookCall(message, message_id, message.payload)
    data = {"seq": message.seq}
    if record is not None:  # Otherwise it was cut from the chain, which the receiver must be able to see.
        data |= {name: getattr(record, name) for name in ("body", "salt", "digest", "previous", "hash")}
    text = record.body if record else ""
    return WebhookCall(message, message_id, _audit_message(record and record.at, data, text))


def _audit_message(at: str | None, data: dict[str, Any], body: str) -> str:
    with suppress(ValueError):
        data = data | {"event": json.loads(body)}
    return json.dumps({"type": "audit.event", "timestamp": at, "data": data})
