"""Storing a change: the state, its audit events and the messages that follow from it, in one transaction."""

import dataclasses
from collections.abc import Collection
from typing import Any

from ..core import recording
from ..core.audit import AuditEvent, stamp_of
from ..core.change import Change
from ..core.masking import mask_record
from ..core.request import Request
from ..store import audit_write, requests
from ..store.transaction import Tx
from . import messages, notes, repeats, tallies


def commit(tx: Tx, change: Change) -> None:
    request, to_post = change.request, append_entries(tx, change)
    notes.attach(tx, request)
    if change.changed:
        request.version += 1
    if request.ending and request.ending.at == change.now:
        repeats.remember(tx, request)
    if not request.has_card and any(entry.kind in ("failed", "unknown") for entry in change.entries):
        tallies.count_failure(tx, request)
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
