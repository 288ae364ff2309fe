"""Who may stop a run, resume it, or leave it a note."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..people import Person
from ..request import Request
from .access import NotLookedUp, breach, groups_in
from .model import Policy

_NOT_A_DECIDER = "You are not among those who could decide for this run."
_NOT_BY_REQUESTER = "You are this run's requester, so someone who could approve its calls must resume it."


@dataclass(frozen=True)
class Deciders:
    """Those who could decide one request."""

    policies: tuple[Policy, ...]
    escalated: tuple[int, ...] = ()
    bars_requester: bool = True
    had_card: bool = field(default=True, compare=False)

    def breach(self, person: Person, requester: str | None) -> str | None:
        barred = requester if self.bars_requester else None
        reasons = (
            breach(policy, person, barred, escalated=position in self.escalated)
            for position, policy in enumerate(self.policies)
        )
        return next(filter(None, reasons), None)


def deciders_of(requests: Sequence[Request], erased: Sequence[Deciders] = ()) -> list[Deciders]:
    """A call that no person was asked about must not widen the circle that the run's cards name."""
    found = [*erased] + [
        Deciders(
            tuple(request.policies or request.would_ask or [Policy()]),
            tuple(request.escalated),
            request.content.bars_requester,
            request.has_card,
        )
        for request in requests
    ]
    return list(dict.fromkeys([each for each in found if each.had_card] or found))


def require_lookup(person: Person, deciders: Sequence[Deciders]) -> None:
    groups = groups_in(policy for each in deciders for policy in each.policies)
    if person.standing == "not_looked_up" or not groups <= person.groups.keys():
        raise NotLookedUp(groups)


def run_refusal(
    person: Person, deciders: Sequence[Deciders], requester: str | None, *, resuming: bool
) -> str | None:
    """Why this person may not, or None if they may. Call `require_lookup` first."""
    is_requester = person.id == requester and person.standing not in ("bot", "deactivated")
    reasons = [each.breach(person, requester) for each in deciders]
    if None in reasons or (is_requester and not resuming):
        return None
    passing = next((reason for reason in reasons if reason and "Try again" in reason), None)
    return passing or (_NOT_BY_REQUESTER if is_requester else _NOT_A_DECIDER)
