"""Approvals that share a card. Each stays a request of its own, and the first one also keeps the card.

A row shows a call as it was proposed, so it never changes. A call that is edited leaves for its own card.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from . import transitions
from .actions import Action, Attempt, Via
from .change import Change
from .kinds import Approval
from .people import Person
from .request import Request
from .wire import LARGE, exceeds

MOST_CALLS = 30  # The audit lines of one press must fit in one message.


@dataclass(frozen=True)
class Batch:
    calls: Sequence[Request]  # In the order of their rows.

    @property
    def lead(self) -> Request:
        return self.calls[0]

    @property
    def ts(self) -> str | None:
        return self.lead.card.shared.ts if self.lead.card.shared else None

    @property
    def staying(self) -> list[Request]:
        """The calls that have not left for a card of their own."""
        return [call for call in self.calls if call.card.batch_id is not None]

    @property
    def waiting(self) -> list[Request]:
        return [call for call in self.staying if call.is_open]

    @property
    def version(self) -> int:
        return sum(call.version for call in self.calls)


def may_share(request: Request) -> bool:
    """A row has no place for a file or a caution, so a call that has one gets its own card."""
    needs_more = request.attachments or request.warning or request.doubt or request.repeat
    needs_more = needs_more or request.over_budget
    return isinstance(request.content, Approval) and not needs_more and not exceeds(request.content, LARGE)


def may_join(batch: Batch, request: Request) -> bool:
    return len(batch.calls) < MOST_CALLS and _terms(batch.lead) == _terms(request)


def _terms(request: Request) -> tuple[object, ...]:
    """What a shared card says once, for all of its rows."""
    who_asks = request.asker, request.run_id, request.title, request.requester, request.run_channel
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
    on_new_card: bool = False  # As for an `Attempt`.
    is_double_tap: bool = False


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
        seen = 1 if is_seen else None
        attempt = Attempt(person, action, pressed.via, seen, pressed.at, is_double_tap=pressed.is_double_tap)
        transitions.apply(change, attempt)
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
