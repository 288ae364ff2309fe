"""Copying each decision to the audit channel, with a tally of automatic ones and a daily checkpoint."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from pydantic import ValidationError

from ..core.audit import AuditEvent
from ..core.erasure import erased_by
from ..store import audit_write, mirror, outbox, requests
from ..store.mirror import Progress
from ..store.outbox import Item
from ..store.transaction import Tx, UnreadableRow
from .hub import Hub

TURN_SECONDS = 1.0  # Decisions that come within one turn share a message.
TALLY_SECONDS = 300.0
_LINK_SECONDS = 60.0  # How long a decision waits for its thread to exist.
_PAGE = 200


class Mirror:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    async def register(self) -> None:
        """Before any decision can be made, as a new audit channel begins with the next one."""
        if channel := self._hub.policy_file.audit.channel:
            await self._hub.database.write(partial(register, channel=channel))

    async def turn(self) -> None:
        await asyncio.sleep(TURN_SECONDS)
        database, channel = self._hub.database, self._hub.policy_file.audit.channel
        if channel is None:
            return
        while await database.read(partial(_has_work, channel=channel, now=self._hub.clock())):
            if not await database.write(partial(_advance, channel=channel, now=self._hub.clock())):
                return


def register(tx: Tx, channel: str) -> None:
    _progress(tx, channel)


def _progress(tx: Tx, channel: str) -> Progress:
    if (progress := mirror.progress(tx, channel)) is None:
        mirror.start(tx, channel, progress := Progress(seq=audit_write.head(tx)[0]))
    return progress


def _has_work(tx: Tx, channel: str, now: float) -> bool:
    if (progress := mirror.progress(tx, channel)) is None:
        return True
    if (
        outbox.count(tx, mirror.thread_id(channel)) >= _PAGE
    ):  # The chain holds the rest until Slack takes these.
        return False
    head = audit_write.head(tx)[0]
    is_new_day = head > 0 and progress.checkpoint_day != _stamp(now)[:10]
    return head > progress.seq or is_new_day or _tally_is_due(progress, now)


def _advance(tx: Tx, channel: str, now: float) -> bool:
    """Queue what the next page of the chain holds. Returns whether there may be more at once."""
    progress, items = _progress(tx, channel), []
    records, before = mirror.records_after(tx, progress.seq, _PAGE), progress.seq
    for record in records:
        event = _event(tx, record.seq) if record.type == "HIL_DECISION" else None
        if event is not None and event.card is None:
            _count(progress, event, now)
        elif event is not None:
            link = record.permalink or _card_link(tx, event)
            if link is None and now - datetime.fromisoformat(event.at).timestamp() < _LINK_SECONDS:
                break
            items.append(Item("line", payload={"seq": record.seq, "link": link}))
        progress.seq = record.seq
    if _tally_is_due(progress, now):
        items.append(
            Item("summary", payload={"automatic": progress.automatic, "since": progress.automatic_since})
        )
        progress.automatic, progress.automatic_since = {}, None
    seq, hash = audit_write.head(tx)
    if seq > 0 and progress.checkpoint_day != (at := _stamp(now))[:10]:
        items.append(Item("summary", payload={"checkpoint": {"at": at, "seq": seq, "hash": hash}}))
        progress.checkpoint_day = at[:10]
    outbox.add(tx, mirror.thread_id(channel), channel, *items)
    mirror.save(tx, channel, progress)
    return len(records) == _PAGE and progress.seq > before


def _event(tx: Tx, seq: int) -> AuditEvent | None:
    with suppress(ValidationError):  # It is damaged.
        found = audit_write.get(tx, seq)
        return found[0] if found and not erased_by(found[0]) else None
    return None


def _card_link(tx: Tx, event: AuditEvent) -> str | None:
    with suppress(UnreadableRow):
        return request.card.permalink if (request := requests.get(tx, event.request_id or "")) else None
    return None


def _count(progress: Progress, event: AuditEvent, now: float) -> None:
    source = str(event.data.get("source"))
    by_rule = progress.automatic.setdefault(f"{event.kind} {source} {event.channel}", {})
    rule = str(event.data.get("rule")) if source == "rule" else ""
    by_rule[rule] = by_rule.get(rule, 0) + 1
    progress.automatic_since = progress.automatic_since or now


def _tally_is_due(progress: Progress, now: float) -> bool:
    return progress.automatic_since is not None and now - progress.automatic_since >= TALLY_SECONDS


def _stamp(now: float) -> str:
    return datetime.fromtimestamp(now, UTC).isoformat(timespec="microseconds")
