"""Storing a change: the state, its audit events and the messages that follow from it, in one transaction."""

import dataclasses
from collections.abc import Collection
from typing import Any

from ..core import recording
from ..core.audit import AuditEvent, stamp_of
from ..core.change import Change
from ..core.masking import mask_record
from ..core.request import Request
from ..store import audit_write, outbox, requests
from ..store.outbox import Item
from ..store.transaction import Tx
from . import batches, notes, repeats, tallies
from .earlier_cards import ending_on_first, remember_first


def commit(tx: Tx, change: Change, press_id: str | None = None) -> None:
    """Changes to a shared card's calls that have the same `press_id` are posted as one message."""
    request, lines = change.request, append_entries(tx, change)
    if lines:
        batches.stop_gathering(tx, request)
    items = batches.leave(request) if request.batch_id and request.revision > 1 else []
    if request.batch_id is None:
        items += [Item("line", request.id, {"seq": event.seq}) for event in lines]
    reminders = change.reminders
    if reminders and outbox.of_request(tx, request.thread_id, request.id, "chase"):
        # Reminders do not pile up behind one that Slack has yet to take.
        reminders = [(kind, to) for kind, to in reminders if kind != "reminded"]
    chases = [Item("chase", request.id, {"kind": kind, "to": to}) for kind, to in reminders]
    items += batches.reminders_for(tx, request, chases) if request.batch_id and chases else chases
    notes.attach(tx, request)
    if change.changed:
        request.version += 1
    if request.ending and request.ending.at == change.now:
        repeats.remember(tx, request)
        if request.has_card and request.first_shown is None:
            outbox.demote_card(tx, request.thread_id, request.id)
    if not request.has_card and any(entry.kind in ("failed", "unknown") for entry in change.entries):
        tallies.count_failure(tx, request)
    if change.superseded is not None:
        remember_first(request, change.superseded)
        items += _replace_card(tx, change.superseded)
    elif change.changed and request.has_card:
        items.insert(0, batches.redraw_of(request))  # First, so that spent buttons go soonest.
    if change.changed:
        items += ending_on_first(request)
    outbox.add(tx, request.thread_id, request.channel, *items)
    requests.save(tx, request, announce=change.changed and request.has_card)
    if request.batch_id:
        batches.queue_lines(tx, request, lines, press_id)


def redraw(tx: Tx, request: Request) -> None:
    """Store a change that shows on the card, and that is no event for the audit record."""
    request.version += 1
    if request.has_card:
        outbox.add(tx, request.thread_id, request.channel, batches.redraw_of(request))
    requests.save(tx, request, announce=True)


def append_entries(tx: Tx, change: Change) -> list[AuditEvent]:
    """Add the change's events to the chain, and return those that belong in the thread."""
    request, to_post = change.request, []
    revealed = recording.revealed_by(request)
    for entry in change.entries:
        event = append(
            tx,
            change.now,
            type=entry.type,
            kind=entry.kind,
            asker=request.owner,
            run_id=request.run_id,
            channel=request.channel,
            request_id=request.id,
            card=request.number if request.has_card else None,
            revision=entry.revision,
            requester=request.requester,
            person=entry.person,
            via=entry.via,
            policies=[_plain(policy) for policy in request.policies],
            shown=entry.shown and recording.masked(entry.shown, request),
            revealed=revealed,
            data=entry.data,
        )
        if entry.posted and (request.has_card or entry.type != "HIL_EXECUTION"):
            to_post.append(event)
    return to_post


def append(
    tx: Tx, now: float, *, data: dict[str, Any], revealed: Collection[str] = (), **fields: Any
) -> AuditEvent:
    return audit_write.append(tx, at=stamp_of(now), data=mask_record(data, revealed), **fields)


def _plain(policy: Any) -> dict[str, Any]:
    values = {field.name: getattr(policy, field.name) for field in dataclasses.fields(policy)}
    for name in ("grant_for", "use_within"):  # Records of policies that do not use these stay as they were.
        if values[name] is None:
            del values[name]
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def _replace_card(tx: Tx, earlier: Request) -> list[Item]:
    """The earlier output keeps its card, without controls, and the new one gets its own."""
    frozen = {"superseded": earlier.model_dump(mode="json", exclude={"commands"})}
    unposted = outbox.of_request(tx, earlier.thread_id, earlier.id, "card")
    for card in unposted:
        if "superseded" not in card.payload:
            outbox.change(tx, [card], payload={**card.payload, **frozen})
    redraw = [Item("redraw", earlier.id, frozen)] if earlier.card_ts else []
    return [*redraw, Item("card", earlier.id)]
