"""Queries on webhooks: how each is faring, and the messages that wait for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from .schema import webhook_outbox, webhooks
from .transaction import Tx

# Built once, as the audit feed takes every record.
_PROGRESS = select(webhooks).where(webhooks.c.id == bindparam("webhook"))
_CHANGE = update(webhooks).where(webhooks.c.id == bindparam("webhook"))
_ADD = insert(webhook_outbox)
_IS_ITS_OWN = webhook_outbox.c.webhook == bindparam("webhook")
_WAITING = select(webhook_outbox).where(_IS_ITS_OWN).limit(bindparam("most"))
_IN_ORDER = _WAITING.order_by(webhook_outbox.c.seq)
_SOONEST_FIRST = _WAITING.order_by(webhook_outbox.c.next_at, webhook_outbox.c.seq)
_COUNT = select(func.count()).where(_IS_ITS_OWN)
_REMOVE = delete(webhook_outbox).where(
    _IS_ITS_OWN, webhook_outbox.c.seq.in_(bindparam("seqs", expanding=True))
)


@dataclass(frozen=True)
class WebhookState:
    id: str
    claim: str | None = None
    busy_until: float = 0
    last_error: str | None = None
    dropped: int = 0


@dataclass(frozen=True)
class WebhookMessage:
    seq: int
    payload: str | None
    queued_at: float
    next_at: float
    failures: int = 0


def register(tx: Tx, webhook: str) -> None:
    tx.run(tx.upsert(webhooks).values(vars(WebhookState(webhook))).on_conflict_do_nothing())


def progress(tx: Tx, webhook: str) -> WebhookState | None:
    row = tx.run(_PROGRESS, webhook=webhook).first()
    return WebhookState(**row._asdict()) if row else None


def change(tx: Tx, webhook: str, **values: Any) -> None:
    tx.run(_CHANGE, webhook=webhook, **values)


def add(tx: Tx, webhook: str, message: WebhookMessage) -> None:
    tx.run(_ADD, webhook=webhook, **vars(message))


def waiting(tx: Tx, webhook: str, limit: int, *, in_order: bool) -> list[WebhookMessage]:
    """In the record's order, or else the soonest due first."""
    rows = tx.run(_IN_ORDER if in_order else _SOONEST_FIRST, webhook=webhook, most=limit)
    return [WebhookMessage(row.seq, row.payload, row.queued_at, row.next_at, row.failures) for row in rows]


def count(tx: Tx, webhook: str) -> int:
    return int(tx.run(_COUNT, webhook=webhook).scalar_one())


def postpone(tx: Tx, webhook: str, seq: int, until: float) -> None:
    this = (webhook_outbox.c.webhook == webhook) & (webhook_outbox.c.seq == seq)
    tx.run(update(webhook_outbox).where(this).values(next_at=until, failures=webhook_outbox.c.failures + 1))


def hurry(tx: Tx, webhook: str, now: float) -> None:
    later = (webhook_outbox.c.webhook == webhook) & (webhook_outbox.c.next_at > now)
    tx.run(update(webhook_outbox).where(later).values(next_at=now))


def remove(tx: Tx, webhook: str, seqs: Sequence[int]) -> None:
    tx.run(_REMOVE, webhook=webhook, seqs=list(seqs))
