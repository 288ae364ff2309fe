"""One change to a request, with all that it owes: audit events, messages and a private notice."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue

from .actions import Attempt, Via
from .audit import EventType
from .content import Approval, Form
from .decision import Outcome
from .masking import MASK, is_secret_name
from .protocol import Ending, Who
from .request import Request

REFUSED = "That was refused, and decided nothing."

_POSTED_TYPES = ("HIL_DECISION", "HIL_EXECUTION", "HIL_REPORTED")


@dataclass(frozen=True)
class Entry:
    """An audit event that has no place in the chain yet."""

    type: EventType
    kind: str
    data: dict[str, JsonValue]
    posted: bool
    revision: int | None = None
    person: Who | None = None
    via: Via | None = None
    shown: dict[str, JsonValue] | None = None


@dataclass
class Step:
    request: Request
    now: float
    entries: list[Entry] = field(default_factory=list)
    chases: list[tuple[Literal["reminded", "escalated"], list[str]]] = field(default_factory=list)
    notice: str | None = None
    changed: bool = False  # The card and the waiting agent are out of date.
    superseded: Request | None = None  # A supervisor's earlier output, whose card gives way to a new one.

    def record(
        self,
        type: EventType,
        kind: str,
        person: Who | None = None,
        via: Via | None = None,
        *,
        posted: bool = True,
        **data: Any,
    ) -> None:
        shows = type == "HIL_REQUEST" or (type == "HIL_DECISION" and kind != "refused")
        shown = _shown(self.request) if shows else None
        posted = posted and type in _POSTED_TYPES
        if isinstance(self.request.content, Form) and "value" in data:
            data["value"] = self.request.content.without_secrets(data["value"])
        self.entries.append(Entry(type, kind, data, posted, self.request.revision, person, via, shown))

    def refuse(self, attempt: Attempt, what: str, reason: str) -> None:
        first = attempt.person.id not in self.request.refused
        if first:
            self.request.refused.append(attempt.person.id)
        who = attempt.person.who
        self.record("HIL_DECISION", "refused", who, attempt.via, posted=first, attempt=what, reason=reason)
        self.notice = f"{REFUSED} {reason}"

    def end(self, outcome: Outcome, *, slack_time: float | None = None, **details: Any) -> None:
        self.request.ending = Ending(outcome=outcome, at=self.now, **details)
        self.request.closed = slack_time or time.time()
        self.changed = True


def _shown(request: Request) -> dict[str, JsonValue]:
    shown = request.content.model_dump(mode="json")
    if isinstance(request.content, Approval):
        shown["arguments"] = request.arguments
    if isinstance(request.content, Form):
        for form_field in shown["fields"]:
            is_secret = form_field["secret"] or is_secret_name(form_field["name"])
            if is_secret and form_field["initial"] is not None:
                form_field["initial"] = MASK
    return shown
