"""Storing a step: the state, its audit events and the messages that it owes, in one transaction."""

import dataclasses
from datetime import UTC, datetime
from typing import Any

from ..core.audit import AuditEvent
from ..core.change import Step
from ..core.masking import mask
from ..core.request import Request
from ..store import audit_write, outbox, requests
from ..store.outbox import Owed
from ..store.transaction import Tx


def commit(tx: Tx, step: Step) -> None:
    request = step.request
    owed = [Owed("line", request.id, {"seq": event.seq}) for event in append_entries(tx, step)]
    chases = step.chases
    if chases and outbox.of_request(tx, request.thread_id, request.id, "chase"):
        # Reminders do not pile up behind one that Slack has yet to take.
        chases = [(kind, to) for kind, to in chases if kind != "reminded"]
    owed += [Owed("chase", request.id, {"kind": kind, "to": to}) for kind, to in chases]
    if step.changed:
        request.version += 1
    if step.superseded is not None:
        owed += _replace_card(tx, step.superseded)
    elif step.changed:
        owed.insert(0, Owed("redraw", request.id))  # First, so that spent buttons go soonest.
    outbox.add(tx, request.thread_id, request.channel, *owed)
    requests.save(tx, request, announce=step.changed)


def append_entries(tx: Tx, step: Step) -> list[AuditEvent]:
    """Add the step's events to the chain, and return those that belong in the thread."""
    request, to_post = step.request, []
    for entry in step.entries:
        event = append(
            tx,
            step.now,
            type=entry.type,
            kind=entry.kind,
            asker=request.owner,
            run_id=request.run_id,
            channel=request.channel,
            request_id=request.id,
            card=request.number,
            revision=entry.revision,
            requester=request.requester,
            person=entry.person,
            via=entry.via,
            policies=[_plain(policy) for policy in request.policies],
            shown=mask(entry.shown),
            data=entry.data,
        )
        if entry.posted:
            to_post.append(event)
    return to_post


def append(tx: Tx, now: float, *, data: dict[str, Any], **fields: Any) -> AuditEvent:
    at = datetime.fromtimestamp(now, UTC).isoformat(timespec="microseconds")
    return audit_write.append(tx, at=at, data={name: mask(value) for name, value in data.items()}, **fields)


def _plain(policy: Any) -> dict[str, Any]:
    values = {field.name: getattr(policy, field.name) for field in dataclasses.fields(policy)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def _replace_card(tx: Tx, earlier: Request) -> list[Owed]:
    """The earlier output keeps its card, without controls, and the new one gets its own."""
    frozen = {"superseded": earlier.model_dump(mode="json", exclude={"commands"})}
    unposted = outbox.of_request(tx, earlier.thread_id, earlier.id, "card")
    for card in unposted:
        if "superseded" not in card.payload:
            outbox.change(tx, [card], payload={**card.payload, **frozen})
    redraw = [Owed("redraw", earlier.id, frozen)] if earlier.card_ts else []
    return [*redraw, Owed("card", earlier.id)]
