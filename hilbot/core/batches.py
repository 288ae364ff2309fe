"""Approvals that share a card. Each stays a request of its own, and the first one also keeps the card.

A row shows a call as it was proposed, so it never changes. A call that is edited leaves for its own card.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from . import transitions
from .actions import Action, Approve, Attempt, Reject, Via
from .change import Change
from .kinds import Approval
from .packing import Packed
from .parsing.for_all import how_to_decide_shared, split_for_all, verdict_for_all
from .people import Person
from .request import Request

MOST_CALLS = 30  # The audit lines of one press must fit in one message.


@dataclass(frozen=True)
class Batch:
    calls: Sequence[Request]  # In the order of their rows.

    @property
    def lead(self) -> Request:
        return self.calls[0]

    @property
    def ts(self) -> str | None:
        return self.lead.shared_card.ts if self.lead.shared_card else None

    @property
    def staying(self) -> list[Request]:
        """The calls that have not left for a card of their own."""
        return [call for call in self.calls if call.batch_id is not None]

    @property
    def waiting(self) -> list[Request]:
        return [call for call in self.staying if call.is_open]

    @property
    def version(self) -> int:
        return sum(call.version for call in self.calls)


def may_share(request: Request) -> bool:
    """A row has no place for a file or a caution, so a call that has one gets its own card."""
    needs_more = request.attachments or request.warning or request.doubt or request.repeat
    return (
        isinstance(request.content, Approval) and not needs_more and not isinstance(request.content, Packed)
    )


def may_join(batch: Batch, request: Request) -> bool:
    return len(batch.calls) < MOST_CALLS and _terms(batch.lead) == _terms(request)


def _terms(request: Request) -> tuple[object, ...]:
    """What a shared card says once, for all of its rows."""
    who_asks = request.owner, request.run_id, request.title, request.requester
    return *who_asks, request.policies, request.policy_names, request.timeout


def numbered(numbers: Iterable[int]) -> str:
    """Card numbers for a person to read, with each run given by its ends."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"#{run[0]}" + (f"–#{run[-1]}" if len(run) > 1 else "") for run in runs)


@dataclass(frozen=True)
class Press:
    """What one click, modal or reply asks of a shared card."""

    batch_id: str
    actions: Mapping[int, Action]  # By the number of each call that the person saw waiting.
    via: Via
    at: float


@dataclass(frozen=True)
class Pressed:
    changes: list[Change]
    notice: str | None = None
    refused: bool = False


def press(batch: Batch, pressed: Press, person: Person, now: float) -> Pressed:
    """Each call is judged by itself. If any is refused, none is decided: half a choice is nobody's choice."""
    changes = [Change(call, now) for call in batch.staying if call.number in pressed.actions]
    for change in changes:
        action = pressed.actions[change.request.number]
        is_seen = pressed.via != "reply" or change.request.was_shown_by(pressed.at)
        transitions.apply(change, Attempt(person, action, pressed.via, 1 if is_seen else None, pressed.at))
    if refused := [change for change in changes if change.refused]:
        return Pressed(refused, refused[0].notice, refused=True)
    notices = [change.notice for change in changes if change.notice]
    if len(notices) > 3:
        notices[1:] = [f"{len(notices) - 1} more calls were left as they stood."]
    if edited := pressed.actions.keys() - {change.request.number for change in changes}:
        notices.append(f"That did not count for {numbered(edited)}: an edited call has its own card.")
    counted = [change for change in changes if change.entries]
    if len(counted) > 1:  # An auditor would want to know that these were not judged one at a time.
        for entry in (entry for change in counted for entry in change.entries):
            entry.data["batch"] = len(counted)
    if counted and notices:
        notices.append(f"It did count for {numbered(change.request.number for change in counted)}.")
    return Pressed(counted, " ".join(dict.fromkeys(notices)) or None)


def read_for_all(text: str, at: float, requests: Sequence[Request], cards: int) -> Press | str | None:
    """`approve all` or `reject all: why`, as a press or a hint. None if it is not for a shared card."""
    if (found := split_for_all(text)) is None:
        return None
    number, typed = found
    shown = [each for each in requests if each.first_shown is not None and each.first_shown < at]
    open_then = [each for each in shown if each.closed is None or each.closed > at]
    named = open_then if number is None else [each for each in shown if each.number == number]
    if not (shared := [each for each in named if each.batch_id]):
        return None
    first = min(shared, key=lambda each: each.number)
    assert first.batch_id is not None
    calls = [each for each in open_then if each.batch_id == first.batch_id] or [first]
    if (verdict := verdict_for_all(typed, [call.number for call in calls])) is None:
        return f"That decided nothing. {how_to_decide_shared(calls[0].number)}"
    # Otherwise an approval that was meant for an earlier card could land on this one.
    is_only_card = len(calls) == (cards if verdict.approved else len(open_then))
    if number is None and not is_only_card:
        verb = "approve" if verdict.approved else "reject"
        return f"That decided nothing. Name one of the card's calls, as in `#{first.number} {verb} all`."
    action = Approve(verdict.comment) if verdict.approved else Reject(verdict.comment)
    return Press(first.batch_id, {call.number: action for call in calls}, "reply", at)
