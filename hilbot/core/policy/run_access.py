"""Who may stop a run, resume it, or leave it a note."""

from collections.abc import Sequence

from ..people import Person
from ..request import Request
from .access import Deciders

_NOT_A_DECIDER = "You are not among those who could decide for this run."
_NOT_BY_REQUESTER = "You are this run's requester, so someone who could approve its calls must resume it."


def deciders_of(requests: Sequence[Request], erased: Sequence[Deciders] = ()) -> list[Deciders]:
    """A call that no person was asked about must not widen the circle that the run's cards name."""
    found = [*erased, *map(Deciders.of, requests)]
    return list(dict.fromkeys([each for each in found if each.had_card] or found))


def run_refusal(
    person: Person, deciders: Sequence[Deciders], requester: str | None, *, resuming: bool
) -> str | None:
    """Why this person may not, or None if they may. Call `require_lookup` first."""
    is_requester = person.id == requester and person.standing not in ("bot", "deactivated")
    reasons = [each.refusal(person, requester) for each in deciders]
    if None in reasons or (is_requester and not resuming):
        return None
    if temporary := next((reason for reason in reasons if reason and reason.is_temporary), None):
        return temporary.value
    return _NOT_BY_REQUESTER if is_requester else _NOT_A_DECIDER
