"""Audit events that belong to no request, and who is behind them.

They are of type `HIL_NOTE`, and add no field, so that every reader of export format 1 verifies them.
"""

from dataclasses import dataclass, field

from .actions import Via
from .audit import AuditEvent
from .erasure import erased_by
from .people import Who

# By kind. Slack, the list and the report all use these words.
HEADLINES = {
    "stopped": "Stopped",
    "resumed": "Resumed",
    "told": "Left a note for the agent",
    "granted": "Allowed for a while",
    "grant_ended": "A grant ended",
    "rules_loaded": "Rules put in force",
    "rules_refused": "A reload failed, and the old rules stayed",
    "token_created": "Made a token",
    "token_revoked": "Revoked a token",
    "cancelled": "Cancelled a request",
    "reassigned": "Added a deputy",
    "control_refused": "Attempt refused",
    "erased": "Erased content",
    "pruned": "Pruned old content",
}


@dataclass(frozen=True)
class Actor:
    """A person in Slack, or else an operator at the command line."""

    person: Who | None = None
    via: Via | None = None
    operator: str | None = None  # As `user@host`, on the word of that machine.
    facts: dict[str, str] = field(default_factory=dict)  # The person's, from `person_facts`.


def is_admin_event(event: AuditEvent) -> bool:
    return event.type == "HIL_NOTE" and event.request_id is None and not erased_by(event)
