"""One change to a request, with all that follows from it: audit events, messages and a private notice."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue

from .access import refusal
from .actions import Approve, Attempt, EditReview, Via
from .audit import EventType
from .decision import Outcome
from .kinds import Approval
from .masking import mask_edited, mask_record
from .people import Who
from .request import HeldReply, Request, Vote
from .results import Ending
from .wire import LARGE, exceeds

# What the audit chain keeps of a request's content, masked.

# The parts that can be large, and that `Kind.for_storage` and `Kind.with_masks` have masked.
_MASKED_AT_THE_DOOR = frozenset(
    ["arguments", "reason", "prompt", "choices", "default", "fields", "output", "store_keys"]
)


def shown_by(request: Request) -> dict[str, JsonValue]:
    """It is not masked yet."""
    shown = request.content.for_audit()
    if request.patch:
        shown["arguments"] = request.arguments
    if request.attachments:
        shown["attachments"] = [file.model_dump() for file in request.attachments]
    return shown


def masked_for_record(shown: dict[str, JsonValue], request: Request) -> dict[str, JsonValue]:
    """What is known to be masked is not masked again, as a click may wait behind this."""
    revealed, done = revealed_by(request), _MASKED_AT_THE_DOOR if request.is_masked else frozenset()
    rest = mask_record({name: part for name, part in shown.items() if name not in done}, revealed)
    if done and request.patch and isinstance(arguments := shown.get("arguments"), dict):
        rest["arguments"] = mask_edited(arguments, request.patch, revealed)
    return shown | rest


def revealed_by(request: Request) -> list[str]:
    return request.content.revealed if isinstance(request.content, Approval) else []


Ping = Literal["reminded", "escalated", "reassigned"]

REFUSED = "That was refused, and decided nothing."
STALE = "The request has changed since you saw it, so that counted for nothing. Read the card again."
TOO_SOON = "That came before the request was shown in full. Read all of it, and then answer again."

_OTHERS_DECIDE = "It now falls under another policy, and waits for those whom the card names."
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
class Change:
    request: Request
    now: float
    entries: list[Entry] = field(default_factory=list)
    reminders: list[tuple[Ping, list[str]]] = field(default_factory=list)
    notice: str | None = None
    refused: bool = False
    held: HeldReply | None = None  # Its writer is to be asked what it meant.
    changed: bool = False  # The card and the waiting agent are out of date.
    superseded: Request | None = None  # A supervisor's earlier output, whose card gives way to a new one.
    attempt: Attempt | None = None  # What a person did to bring it about.
    press_id: str | None = None  # The same for all the changes that one click or reply made.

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
        request, shown = self.request, None
        if shows and not exceeds(request.content, LARGE):
            shown = shown_by(request)
        elif shows:
            if request.recorded_revision != request.revision:
                shown, request.recorded_revision = shown_by(request), request.revision
            if type == "HIL_DECISION" and (action := request.content.action_name):
                data["action"] = action  # For its line.
        if self.attempt and via and person == self.attempt.person.who:
            data |= self.attempt.facts
        posted = posted and type in _POSTED_TYPES
        self.entries.append(Entry(type, kind, data, posted, request.revision, person, via, shown))

    def refuse(self, attempt: Attempt, reason: str) -> None:
        self.attempt = attempt
        first = attempt.person.id not in self.request.refused
        if first:
            self.request.refused.append(attempt.person.id)
        who, what = attempt.person.who, attempt.name
        self.record("HIL_DECISION", "refused", who, attempt.via, posted=first, attempt=what, reason=reason)
        self.notice, self.refused = f"{REFUSED} {reason}", True

    def is_current(self, attempt: Attempt) -> bool:
        """Whether the person saw the request as it stands. If not, their attempt is refused."""
        if attempt.revision != self.request.revision:
            has_changed = attempt.revision is not None or self.request.revision > 1
            self.refuse(attempt, STALE if has_changed else TOO_SOON)
        return not self.refused

    def vote(
        self, attempt: Attempt, kind: str, details: dict[str, JsonValue], choice: str | None = None
    ) -> list[Who]:
        """Count one vote a person. Returns those who agree, but only once they make the quorum."""
        request, who = self.request, attempt.person.who
        note = attempt.action.comment if isinstance(attempt.action, Approve) else None
        if any(vote.by.id == who.id and vote.choice == choice for vote in request.votes):
            self.notice = f"Your vote is already counted. It takes {request.quorum} different people."
            return []
        request.votes = [
            *(vote for vote in request.votes if vote.by.id != who.id),
            Vote(by=who, choice=choice, note=note),
        ]
        agreeing = [vote.by for vote in request.votes if vote.choice == choice]
        final = len(agreeing) >= request.quorum
        tally = {"votes": len(agreeing), "quorum": request.quorum, "final": final}
        self.record("HIL_DECISION", kind, who, attempt.via, posted=True, **details, **tally)
        self.changed = True
        return agreeing if final else []

    def adopt_review(self, attempt: Attempt, details: dict[str, JsonValue]) -> bool:
        """Put an edited call under the policies that now match. False if its editor cannot approve it."""
        request, review = self.request, attempt.review
        has_unread_warning = review.doubt not in (None, request.doubt)
        apply_review(request, review)
        if review.policies:
            details |= {"policy_names": [*review.policy_names], "names": {**review.names}}
        if not has_unread_warning and refusal(request, attempt.person, approving=True) is None:
            return True
        tally = {"votes": 0, "quorum": request.quorum, "final": False}
        self.record("HIL_DECISION", "edit", attempt.person.who, attempt.via, posted=True, **details, **tally)
        self.changed = True
        self.notice = f"Your edit stands, but the call is not approved yet. {review.doubt or _OTHERS_DECIDE}"
        return False

    def time_out(
        self, *, default: str | None = None, problem: str | None = None, undelivered: bool = False
    ) -> None:
        """`problem` says why people had no fair chance to answer."""
        self.record("HIL_DECISION", "timeout", default=default, reason=problem)
        self.end("timed_out", value=default, comment=problem, undelivered=undelivered)

    def end(self, outcome: Outcome, *, slack_time: float | None = None, **details: Any) -> None:
        self.request.ending = Ending(outcome=outcome, at=self.now, **details)
        self.request.held = []
        self.request.closed = slack_time or time.time()
        self.changed = True


def apply_review(request: Request, review: EditReview) -> None:
    request.doubt = review.doubt
    if review.policies:
        escalated = [request.policies[position] for position in request.escalated]
        request.escalated = [at for at, policy in enumerate(review.policies) if policy in escalated]
        request.policies, request.policy_names = review.policies, review.policy_names
