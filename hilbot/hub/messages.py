"""What Slack must hear of a change to a request, as rows for the outbox."""

from collections.abc import Sequence

from ..core.audit import AuditEvent
from ..core.change import Change
from ..core.request import FirstCard, Request
from ..store import outbox
from ..store.outbox import Item
from ..store.transaction import Tx
from . import batches, team


def queue(tx: Tx, change: Change, events: Sequence[AuditEvent]) -> None:
    """Call before the request is saved, as this may change the state of its card."""
    request = change.request
    if events:
        batches.stop_gathering(tx, request)
    items = batches.leave(request) if request.card.batch_id and request.revision > 1 else []
    lines = [Item("line", request.id, {"seq": event.seq}) for event in events]
    reminders = _reminders(tx, change)
    items += batches.reminders_for(tx, request, reminders) if request.card.batch_id else lines + reminders
    has_just_ended = request.ending is not None and request.ending.at == change.now
    if has_just_ended and request.has_card and request.card.first_shown is None:
        outbox.demote_card(tx, request.thread_id, request.id)
    if change.superseded is not None:
        remember_first(request, change.superseded)
        items += _replace_card(tx, change.superseded)
    elif change.changed and request.has_card:
        items.insert(0, batches.update_of(request))  # First, so that spent buttons go soonest.
    if change.changed:
        items += ending_on_first(request)
    outbox.add(tx, request.thread_id, request.channel, *items)
    team.copy_lines(tx, request, events)
    if request.card.batch_id:
        batches.queue_lines(tx, request, events, change.press_id)


def update_card(tx: Tx, request: Request) -> None:
    if request.has_card:
        outbox.add(tx, request.thread_id, request.channel, batches.update_of(request))


def _reminders(tx: Tx, change: Change) -> list[Item]:
    request, reminders = change.request, change.reminders
    if reminders and outbox.of_request(tx, request.thread_id, request.id, outbox.REMINDER):
        # Reminders do not pile up behind one that Slack has yet to take.
        reminders = [(kind, to) for kind, to in reminders if kind != "reminded"]
    return [Item(outbox.REMINDER, request.id, {"kind": kind, "to": to}) for kind, to in reminders]


def _replace_card(tx: Tx, earlier: Request) -> list[Item]:
    """The earlier output keeps its card, without controls, and the new one gets its own."""
    frozen = {"superseded": earlier.model_dump(mode="json", exclude={"commands"})}
    unposted = outbox.of_request(tx, earlier.thread_id, earlier.id, "card")
    for card in unposted:
        if "superseded" not in card.payload:
            outbox.change(tx, [card], payload={**card.payload, **frozen})
    update = [Item(outbox.CARD_UPDATE, earlier.id, frozen)] if earlier.card.ts else []
    return [*update, Item("card", earlier.id)]


# A review's first card, which must come to show how the review ended, as the channel shows no other.


def remember_first(request: Request, earlier: Request) -> None:
    """Call when a new output replaces `earlier`'s."""
    if earlier.revision == 1:
        request.card.first = FirstCard(output=earlier.state().output or "", ts=earlier.card.ts)


def ending_on_first(request: Request) -> list[Item]:
    """The first card's last redraw, once the review has ended and that card is posted."""
    first = request.card.first
    if first is None or first.ts is None or request.is_open:
        return []
    content = request.content.model_copy(update={"output": first.output})
    card = request.card.model_copy(update={"ts": first.ts, "attached_revision": 1, "first": None})
    earlier = request.model_copy(update={"content": content, "revision": 1, "card": card})
    return [Item("redraw", request.id, {"superseded": earlier.model_dump(mode="json")})]
