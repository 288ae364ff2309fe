"""Storing a change: the state, its audit events and the messages that follow from it, in one transaction."""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

from ..core.admin_events import Actor
from ..core.audit import AuditEvent, stamp_of
from ..core.change import Change, masked_for_record, revealed_by
from ..core.masking import mask_record
from ..core.request import Request
from ..core.stops import was_stopped
from ..store import audit_write, outbox, requests
from ..store.outbox import Item
from ..store.threads import Thread
from ..store.transaction import Tx
from . import budgets, messages, notes, repeats


def commit(tx: Tx, change: Change) -> None:
    request, to_post = change.request, append_entries(tx, change)
    attach_notes(tx, request)
    if change.changed:
        request.version += 1
    if request.ending and request.ending.at == change.now:
        repeats.remember(tx, request)
    budgets.give_back_if_unused(tx, change)
    messages.queue(tx, change, to_post)
    requests.save(tx, request, announce=change.changed and request.has_card)


def redraw(tx: Tx, request: Request) -> None:
    """Store a change that shows on the card, and that is no event for the audit record."""
    request.version += 1
    messages.update_card(tx, request)
    requests.save(tx, request, announce=True)


def append_entries(tx: Tx, change: Change) -> list[AuditEvent]:
    """Add the change's events to the chain, and return those that belong in the thread."""
    request, to_post = change.request, []
    revealed = revealed_by(request)
    for entry in change.entries:
        event = append(
            tx,
            change.now,
            type=entry.type,
            kind=entry.kind,
            asker=request.asker,
            run_id=request.run_id,
            channel=request.channel,
            request_id=request.id,
            card=request.number if request.has_card else None,
            revision=entry.revision,
            requester=request.requester,
            person=entry.person,
            via=entry.via,
            policies=[_plain(policy) for policy in request.policies],
            shown=entry.shown and masked_for_record(entry.shown, request),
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


# Handing people's notes to the agent with a decision.


def attach_notes(tx: Tx, request: Request) -> None:
    """A request that ends with an error, or with nobody waiting, leaves the notes for a later call."""
    ending = request.ending
    if ending is None or not request.takes_notes:
        return
    request.takes_notes = False
    if ending.outcome != "withdrawn" and not ending.undelivered and not was_stopped(request):
        ending.notes = notes.take(tx, request.asker, request.run_id, request.id)


# Recording what people and operators do outside any request.


def record_admin_event(
    tx: Tx,
    now: float,
    kind: str,
    by: Actor,
    *,
    asker: str = "",
    run_id: str = "",
    post_in: Sequence[Thread] = (),
    **data: Any,
) -> AuditEvent:
    """Add an event to the chain, and its line to each thread. It has a `channel` only if it is posted."""
    event = append(
        tx,
        now,
        type="HIL_NOTE",
        kind=kind,
        asker=asker,
        run_id=run_id,
        channel=post_in[0].channel if post_in else "",
        person=by.person,
        via=by.via,
        data=data | by.facts | ({"operator": by.operator} if by.operator else {}),
    )
    for thread in post_in:
        outbox.add(tx, thread.id, thread.channel, Item("line", payload={"seq": event.seq}))
    return event
