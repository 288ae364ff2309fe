"""Copying each decision to the audit channel, with a tally of automatic ones and a daily checkpoint."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from pydantic import ValidationError

from ..core.audit import AuditEvent, stamp_of
from ..core.erasure import erased_by
from ..store import audit_channel, audit_write, followers, outbox, requests
from ..store.audit_channel import PendingSummary
from ..store.outbox import Item
from ..store.transaction import Tx, UnreadableRow
from .hub import Hub
from .timers import seconds_until

TALLY_SECONDS = 300.0
_LINK_SECONDS = 60.0  # How long a decision waits for its thread to exist.
_MOST_QUEUED = 200  # The chain holds the rest until Slack takes these.


async def copy_decisions(hub: Hub) -> float | None:
    """A job for the scheduler."""
    if (channel := hub.policy_file.audit.channel) is None:
        return None
    has_work = await hub.database.read(partial(_has_work, channel=channel, now=hub.clock()))
    if has_work and await hub.database.write(partial(_advance, channel=channel, now=hub.clock())):
        return 0
    return seconds_until(None, hub.clock)  # Tallies and checkpoints need not be on time to the second.


def _has_work(tx: Tx, channel: str, now: float) -> bool:
    name, summary = audit_channel.thread_id(channel), audit_channel.summary(tx, channel)
    if outbox.count(tx, name) >= _MOST_QUEUED:
        return False
    is_new_day = audit_write.head(tx)[0] > 0 and summary.checkpoint_day != stamp_of(now)[:10]
    return followers.behind(tx, name) > 0 or is_new_day or _tally_is_due(summary, now)


def _advance(tx: Tx, channel: str, now: float) -> bool:
    """Queue what the next page of the chain holds. Returns whether there may be more at once."""
    name, summary = audit_channel.thread_id(channel), audit_channel.summary(tx, channel)
    items: list[Item] = []

    def take(record: Any) -> bool:
        event = _event(tx, record.seq) if record.type == "HIL_DECISION" else None
        if event is not None and event.card is None:
            _count(summary, event, now)
        elif event is not None:
            link = record.permalink or _card_link(tx, event)
            if link is None and now - datetime.fromisoformat(event.at).timestamp() < _LINK_SECONDS:
                return False
            items.append(Item("line", payload={"seq": record.seq, "link": link}))
        return True

    has_more = followers.follow(tx, name, take)
    if _tally_is_due(summary, now):
        items.append(
            Item("summary", payload={"automatic": summary.automatic, "since": summary.automatic_since})
        )
        summary.automatic, summary.automatic_since = {}, None
    seq, hash = audit_write.head(tx)
    if seq > 0 and summary.checkpoint_day != (at := stamp_of(now))[:10]:
        items.append(Item("summary", payload={"checkpoint": {"at": at, "seq": seq, "hash": hash}}))
        summary.checkpoint_day = at[:10]
    outbox.add(tx, name, channel, *items)
    audit_channel.save(tx, channel, summary)
    return has_more


def _event(tx: Tx, seq: int) -> AuditEvent | None:
    with suppress(ValidationError):  # It is damaged.
        found = audit_write.get(tx, seq)
        return found[0] if found and not erased_by(found[0]) else None
    return None


def _card_link(tx: Tx, event: AuditEvent) -> str | None:
    with suppress(UnreadableRow):
        return request.card.permalink if (request := requests.get(tx, event.request_id or "")) else None
    return None


def _count(summary: PendingSummary, event: AuditEvent, now: float) -> None:
    source = str(event.data.get("source"))
    by_rule = summary.automatic.setdefault(f"{event.kind} {source} {event.channel}", {})
    rule = str(event.data.get("rule")) if source == "rule" else ""
    by_rule[rule] = by_rule.get(rule, 0) + 1
    summary.automatic_since = summary.automatic_since or now


def _tally_is_due(summary: PendingSummary, now: float) -> bool:
    return summary.automatic_since is not None and now - summary.automatic_since >= TALLY_SECONDS
