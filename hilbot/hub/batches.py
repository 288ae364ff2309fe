"""Gathering calls on a shared card, and what that card needs from the outbox as they change."""

import hashlib
import time
from collections.abc import Callable, Collection, Sequence

from ..core.audit import AuditEvent, canonical
from ..core.batches import Batch, may_join
from ..core.request import Request, SharedCard
from ..store import erasure, outbox, requests
from ..store.outbox import Item
from ..store.transaction import Tx, UnreadableRow

GATHER_SECONDS = 0.5  # A card is posted once no call has joined it for this long.


def _may_yet_report(call: Request) -> bool:
    if call.use is not None:
        return call.use.status == "claimed"
    return call.ending is not None and call.ending.outcome == "approved" and not call.unclaimed


# Lines that come one call at a time: how long they wait for the next, and which calls may yet add one.
_TRICKLING: dict[str, tuple[float, Callable[[Request], bool]]] = {
    "succeeded": (5.0, _may_yet_report),
    "failed": (1.0, _may_yet_report),
    "unknown": (1.0, _may_yet_report),
    "lapsed": (1.0, _may_yet_report),
    "voided": (1.0, _may_yet_report),
    "timeout": (1.0, lambda call: call.is_open),
    "withdrawn": (1.0, lambda call: call.is_open),
}


def load(tx: Tx, batch_id: str) -> Batch | None:
    if (lead := requests.get(tx, batch_id)) is None:
        return None
    others = lead.card.shared.request_ids if lead.card.shared else []
    found = requests.among(tx, others)
    if unreadable := set(others) & tx.unreadable.get("hilbot_requests", set()):
        raise UnreadableRow(f"A shared card has a call that cannot be read: {min(unreadable)}.")
    return Batch([lead, *sorted(found, key=lambda call: call.number)])


def gather(tx: Tx, request: Request, fits: Callable[[Batch], bool]) -> None:
    """Give a new request a row on a card that is still delayed, or else a card that others may join."""
    request.card.gathers = True
    until = time.time() + GATHER_SECONDS
    for item in _delayed_cards(tx, request):
        batch = load(tx, item.request_id or "")
        if batch and may_join(batch, request) and fits(Batch([*batch.calls, request])):
            lead = batch.lead
            lead.card.shared = SharedCard(request_ids=[call.id for call in [*batch.calls[1:], request]])
            request.card.batch_id = lead.card.batch_id = lead.id
            requests.save(tx, lead)
            return outbox.change(tx, [item], kind="batch", not_before=until)
    outbox.add(tx, request.thread_id, request.channel, Item("card", request.id, not_before=until))


def _delayed_cards(tx: Tx, request: Request) -> list[Item]:
    return [item for item in outbox.delayed(tx, request.thread_id) if item.kind in outbox.CARDS]


def update_of(request: Request) -> Item:
    """For the card that shows it, which may be a shared one."""
    batch_id = request.card.batch_id
    return Item(outbox.BATCH_UPDATE, batch_id) if batch_id else Item(outbox.CARD_UPDATE, request.id)


def leave(request: Request) -> list[Item]:
    """The call goes on with a card of its own."""
    items = [update_of(request), Item("card", request.id)]
    request.card.batch_id = request.card.ts = request.card.revision_shown = None
    return items


def hand_over(tx: Tx, lead: Request, erased: Collection[str]) -> None:
    """The first call of a shared card is being erased, so the next that stays keeps the card."""
    card = lead.card.shared
    others = requests.among(tx, set(card.request_ids) - set(erased)) if card else []
    if card is None or not others:
        return
    heir, *rest = sorted(others, key=lambda call: call.number)
    heir.card.shared = SharedCard(request_ids=[call.id for call in rest], ts=card.ts)
    for call in others:
        call.card.batch_id = call.card.batch_id and heir.id
        requests.save(tx, call)
    erasure.hand_over_card(tx, lead, heir.id)


def stop_gathering(tx: Tx, request: Request) -> None:
    """Something has happened to the call, and its card must come before any line about that."""
    if request.card.gathers and request.card.first_shown is None:
        lead_id = request.card.batch_id or request.id
        outbox.delay(tx, [item for item in _delayed_cards(tx, request) if item.request_id == lead_id], 0)


def queue_lines(tx: Tx, request: Request, events: Sequence[AuditEvent], press_id: str | None) -> None:
    """Lines that share a `group` go out as one message."""
    for event in events:
        alike = [request.card.batch_id, event.kind, event.person and event.person.id, event.data]
        group = press_id or hashlib.sha256(canonical(alike).encode()).hexdigest()[:32]
        item = Item("line", request.id, {"seq": event.seq, "group": group})
        if event.kind in _TRICKLING:
            seconds, may_add_one = _TRICKLING[event.kind]
            item.not_before = time.time() + seconds if any(map(may_add_one, _staying(tx, request))) else 0
            waiting = outbox.delayed(tx, request.thread_id)
            outbox.delay(
                tx, [each for each in waiting if each.payload.get("group") == group], item.not_before
            )
        outbox.add(tx, request.thread_id, request.channel, item)


def reminders_for(tx: Tx, request: Request, items: list[Item]) -> list[Item]:
    """The first call that waits speaks for the card."""
    if not items:
        return []
    waiting = [call for call in _staying(tx, request) if call.is_open]
    if waiting and waiting[0].id != request.id:
        return []
    for item in items:
        item.payload["numbers"] = [call.number for call in waiting]
    return items


def _staying(tx: Tx, request: Request) -> list[Request]:
    """Those that can be read, since one call's change must not fail on account of another's row."""
    found = requests.among(tx, [request.card.batch_id or ""])
    if found and found[0].card.shared:
        found += requests.among(tx, found[0].card.shared.request_ids)
    found = [request if call.id == request.id else call for call in found]  # It is yet to be saved.
    return sorted((call for call in found if call.card.batch_id), key=lambda call: call.number)
