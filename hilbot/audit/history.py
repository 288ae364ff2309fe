"""One request's records, folded into who decided what, when, and whether it ran."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..core.admin_events import is_admin_event
from ..core.audit import AuditEvent, stamp_of
from ..core.calls import Call
from ..core.conditions import NEEDS_CEL, Condition, Doubt
from ..core.effects import Effects
from ..core.erasure import RUNNING_SECONDS
from ..core.errors import InvalidRequest, SetupError
from ..core.kinds.approval import Approval
from ..core.people import Who
from .query import Grouping, Query
from .records import Context, Record, seconds

OUTCOMES = ("approved", "rejected", "answered", "timed_out", "withdrawn", "open", "erased", "unreadable")
RESULTS = ("succeeded", "failed", "unknown", "not_tracked", "never_ran")
EXCEPTIONS = ("edited", "refused", "self_approved", "repeated", "unknown")

# How the warning on a card begins, if an edit on another card led to it. Stored records hold these words.
AFTER_AN_EDIT = "A person edited this call on an earlier card."

_VOTES = {"approve": "approved", "edit": "approved", "input": "answered"}
_ENDINGS = {
    "allow": "approved",
    "reject": "rejected",
    "deny": "rejected",
    "timeout": "timed_out",
    "withdrawn": "withdrawn",
}
_ENDING_COMMANDS = {"continue": "answered", "stop": "rejected"}
_RESULTS = {
    "succeeded": "succeeded",
    "failed": "failed",
    **dict.fromkeys(("voided", "lapsed", "cancelled", "unclaimed"), "never_ran"),
}
_MOST_REASONS = 3
_JUDGED = ("action", "arguments", "formats", "omitted", "masked", "described")
_BLANK = Approval.model_construct(action="")


def acted_at(event: AuditEvent) -> str:
    """When the person acted, which for a reply may be long before the event was stored."""
    typed = event.data.get("acted_at")
    return typed if isinstance(typed, str) else event.at


def giver(event: AuditEvent) -> dict[str, Any]:
    """The `id` and `name` of the person whose grant allowed a call."""
    who = event.data.get("granted_by")
    return who if isinstance(who, dict) else {}


def request_of(event: AuditEvent) -> str | None:
    """An operator's cancellation or reassignment names its request in `data`."""
    named = event.data.get("request") if is_admin_event(event) else event.request_id
    return named if isinstance(named, str) else None


def call_in(event: AuditEvent, shown: dict[str, Any]) -> Call | None:
    """The approval that `shown` holds, as the rules see it."""
    if not isinstance(shown.get("action"), str) or not isinstance(shown.get("arguments"), dict):
        return None
    # Not validated again, which would take longer than the rules do.
    content = _BLANK.model_copy(update={name: shown[name] for name in _JUDGED if name in shown})
    if shown.get("effects"):
        with suppress(ValueError):  # An erasure may have taken some of them.
            content = content.model_copy(update={"effects": Effects.model_validate(shown["effects"])})
    channel = str(event.data.get("run_channel") or event.channel)  # Rules go by the run, not the card.
    return Call(content, channel, None, event.asker, event.run_id, event.requester, at=seconds(event.at))


@dataclass
class History:
    """A request, or a stretch of records that are erased or unreadable, and so have no known request."""

    records: list[Record]
    title: str | None = None  # The run's.
    repeats: int | None = None  # The first record of a request for the same call that people had rejected.
    moved_to: AuditEvent | None = None  # The opening of the card that asked again about the edited call.
    may_have_ended: bool = False  # It looks open, and a later record cannot be read.

    events: list[AuditEvent] = field(init=False)
    shown: dict[str, Any] = field(default_factory=dict)  # As it last stood, so after any edit.
    outcome: str = "open"
    ending: AuditEvent | None = None
    votes: list[AuditEvent] = field(default_factory=list)  # Those that still stood at the end.
    void_votes: list[AuditEvent] = field(default_factory=list)
    edits: list[AuditEvent] = field(default_factory=list)
    refusals: list[AuditEvent] = field(default_factory=list)
    commands: list[AuditEvent] = field(default_factory=list)  # A supervisor's, but for the last.
    controls: list[AuditEvent] = field(default_factory=list)  # What an operator did to it.
    execution: AuditEvent | None = None  # The latest word on whether the call ran.
    result: str | None = None  # For an approved call, `running` or one of `RESULTS`.

    def __post_init__(self) -> None:
        self.events = [record.event for record in self.records if record.event and not record.is_erased]
        if not self.events:
            self.outcome = "erased" if self.records[0].is_erased else "unreadable"
        for event in self.events:
            self.shown = event.shown or self.shown
            if event.type == "HIL_DECISION":
                self._add_decision(event)
            elif event.type == "HIL_EXECUTION" or (event.type, event.kind) == ("HIL_NOTE", "unclaimed"):
                self.execution = event
            elif is_admin_event(event):
                self.controls.append(event)
        self._give_context()

    @property
    def may_have_moved(self) -> bool:
        return bool(self.edits) and self.outcome == "approved" and self.result in ("not_tracked", "never_ran")

    def follow_edit(self, later_openings: Iterable[AuditEvent]) -> None:
        edited = _same_call(self.events[0], self.shown)
        self.moved_to = next((each for each in later_openings if _same_call(each) == edited), None)
        self._give_context()

    def _give_context(self) -> None:
        """A filter may show one record alone, so each is told what the others say of it."""
        self.result = result = self._find_result()
        void, shown = {vote.seq for vote in self.void_votes}, None
        # A vote to approve must not be read as a call that ran, if the request then ended otherwise.
        is_denied = self.action is not None and self.ending is not None and result is None
        in_vain = void | {vote.seq for vote in self.votes} if is_denied else set()
        for record in self.records:
            own = record.event and record.event.shown
            shown, its_result = own or shown, "never_ran" if record.seq in in_vain else result
            record.context = Context(None if own else shown, its_result, record.seq in void, self.moved_to)

    def _add_decision(self, event: AuditEvent) -> None:
        if event.kind == "refused":
            self.refusals.append(event)
        elif event.kind in _VOTES:
            self._add_vote(event)
        elif event.kind in _ENDINGS:
            self.outcome, self.ending = _ENDINGS[event.kind], event
        elif event.kind in _ENDING_COMMANDS and event.data.get("status") == "succeeded":
            self.outcome, self.ending = _ENDING_COMMANDS[event.kind], event
        else:
            self.commands.append(event)

    def _add_vote(self, event: AuditEvent) -> None:
        is_edit, voter = event.kind == "edit", event.person and event.person.id
        void = [vote for vote in self.votes if is_edit or (vote.person and vote.person.id) == voter]
        self.void_votes += void
        self.votes = [vote for vote in self.votes if vote not in void]
        if is_edit:
            self.edits.append(event)
        if event.data.get("votes") != 0:
            self.votes.append(event)
        if event.data.get("final"):
            self.outcome, self.ending = _VOTES[event.kind], event

    @property
    def seq(self) -> int:
        return self.records[0].seq

    @property
    def opening(self) -> AuditEvent | None:
        return self.events[0] if self.events and self.events[0].type == "HIL_REQUEST" else None

    @property
    def link(self) -> str | None:
        return next((record.permalink for record in self.records if record.permalink), None)

    @property
    def action(self) -> str | None:
        return str(self.shown["action"]) if "action" in self.shown else None

    @property
    def arguments(self) -> dict[str, Any]:
        arguments = self.shown.get("arguments")
        return arguments if isinstance(arguments, dict) else {}

    @property
    def source(self) -> str | None:
        """`person`, `rule`, `grant` or `stop`. None while it is open, or if nobody and nothing decided."""
        if self.ending is None:
            return None
        return str(self.ending.data.get("source") or "") or ("person" if self.ending.person else None)

    @property
    def deciders(self) -> list[AuditEvent]:
        """The events that carried the decision: a quorum's votes, or else the one that ended it."""
        if (ending := self.ending) is None:
            return []
        if ending.kind not in _VOTES:
            return [ending]
        return [vote for vote in self.votes if vote.data.get("value") == ending.data.get("value")]

    @property
    def other_votes(self) -> list[AuditEvent]:
        """Votes that stood, and did not carry it."""
        carried = {event.seq for event in self.deciders}
        return [vote for vote in self.votes if vote.seq not in carried]

    @property
    def decided_at(self) -> str | None:
        return acted_at(self.ending) if self.ending else None

    @property
    def seconds_to_decide(self) -> float | None:
        return self.seconds_until(self.ending) if self.ending else None

    def seconds_until(self, event: AuditEvent) -> float | None:
        if self.opening is None:
            return None
        try:
            return max(seconds(acted_at(event)) - seconds(self.opening.at), 0)  # Two clocks are compared.
        except ValueError:
            return None

    @property
    def policy_names(self) -> list[str]:
        """Of the operator's policies that it fell under, as it opened or after an edit."""
        named = (event.data.get("policy_names") for event in self.events)
        return list(dict.fromkeys(str(name) for names in named if isinstance(names, list) for name in names))

    @property
    def asked(self) -> list[str]:
        """The ids of the people and groups that its card named at the last."""
        policies = (self.ending or self.events[-1]).policies if self.events else []
        named = (policy.get("approvers") for policy in policies)
        return list(dict.fromkeys(str(name) for names in named if isinstance(names, list) for name in names))

    def _find_result(self) -> str | None:
        """An event not known here gives `unknown`."""
        if self.moved_to is not None:
            return "never_ran"
        if (event := self.execution) is None or event.data.get("untracked"):
            return "not_tracked" if self.outcome == "approved" else None
        if event.kind == "claimed" and event.at > stamp_of(time.time() - RUNNING_SECONDS):
            return "running"
        return _RESULTS.get(event.kind, "unknown")

    @property
    def is_self_approved(self) -> bool:
        if self.outcome != "approved":
            return False
        approvers = ((e.requester, e.person.id if e.person else giver(e).get("id")) for e in self.deciders)
        return any(requester is not None and requester == approver for requester, approver in approvers)

    @property
    def exceptions(self) -> list[str]:
        is_repeat = self.repeats is not None or (self.opening and self.opening.data.get("rejected_before"))
        found = (self.edits, self.refusals, self.is_self_approved, is_repeat, self.result == "unknown")
        return [name for name, applies in zip(EXCEPTIONS, found, strict=True) if applies]


class Rejections:
    """The calls that people rejected, a hash for each. Note requests in the order of their opening."""

    def __init__(self) -> None:
        self._first: dict[bytes, tuple[int, int]] = {}  # The numbers of the opening and of the rejection.

    def note(self, history: History) -> None:
        is_rejection = (history.outcome, history.source) == ("rejected", "person")
        if is_rejection and history.opening and history.ending and history.action:
            self._first.setdefault(_same_call(history.opening), (history.seq, history.ending.seq))

    def repeated_by(self, history: History) -> int | None:
        """The bot's word stands wherever it gave one: that is what the card told its approvers."""
        if (opening := history.opening) is None or not self._first:
            return None
        was_judged = opening.card is not None and "names" in opening.data  # 0.1.0 wrote no `names`.
        if was_judged and not opening.data.get("rejected_before"):
            return None
        opened, rejected = self._first.get(_same_call(opening), (None, opening.seq))
        return opened if rejected < opening.seq else None


def _same_call(opening: AuditEvent, shown: dict[str, Any] | None = None) -> bytes:
    shown = shown or opening.shown or {}
    call = [opening.asker, opening.run_id, opening.channel, shown.get("action"), shown.get("arguments")]
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).digest()


class Matcher:
    """Puts a query to requests, and keeps count of those that its condition could not judge."""

    def __init__(self, query: Query) -> None:
        self._query, self._keeps_all = query, query.keeps_all
        self._condition = None if query.where is None else compile_where(query.where)
        self.doubts: Counter[str] = Counter()

    def chosen(self, history: History) -> set[int]:
        """The numbers of the request's records that the query keeps."""
        query = self._query
        if self._keeps_all:
            return {event.seq for event in history.events}
        if query.by != Grouping.request:
            kept = {event.seq for event in history.events if query.matches(event)}
        else:
            is_met = any(query.matches(like) for event in history.events for like in _counts_as(event))
            kept = {event.seq for event in history.events} if is_met else set()
        return kept if kept and self._admits(history) else set()

    def _admits(self, history: History) -> bool:
        query, action = self._query, history.action
        if query.actions and not (action and query.names_action(action)):
            return False
        # A filter must not depend on the clock, or an export would stop matching the database.
        result = "unknown" if history.result == "running" else history.result
        if query.outcomes and {history.outcome, result, *history.exceptions}.isdisjoint(query.outcomes):
            return False
        if self._condition is None:
            return True
        if (call := call_in(history.events[0], history.shown)) is None:
            return False
        if isinstance(verdict := self._condition.test(call), Doubt):
            is_listed = verdict.why in self.doubts or len(self.doubts) < _MOST_REASONS
            self.doubts[verdict.why if is_listed else "other reasons"] += 1
        return verdict is True


def compile_where(text: str) -> Condition:
    try:
        return Condition(text)
    except ValueError as error:
        raise InvalidRequest(
            f"--where is not a condition: {error}. Write it as in a rule, such as 'args.amount > 1000'."
        ) from None
    except ImportError:
        raise SetupError(f"--where {NEEDS_CEL}") from None


def _counts_as(event: AuditEvent) -> list[AuditEvent]:
    """An edit that approves is an approval too, and a call that a grant allowed is its giver's."""
    if event.type == "HIL_DECISION" and event.kind == "edit" and event.data.get("votes") != 0:
        return [event, event.model_copy(update={"kind": "approve"})]
    if event.kind == "allow" and (who := giver(event)):
        return [event, event.model_copy(update={"person": Who.model_construct(**who)})]
    return [event]
