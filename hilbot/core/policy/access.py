"""The one check that buttons, modals, typed answers and supervisor commands all pass."""

from collections.abc import Iterable

from ..people import Person
from ..request import Request
from .model import Policy


class NotLookedUp(Exception):
    """The check cannot be made until the person, and these groups, have been looked up."""

    def __init__(self, groups: set[str]) -> None:
        self.groups = groups


def is_group(name: str) -> bool:
    return name.startswith("S")


def groups_in(policies: Iterable[Policy]) -> set[str]:
    return {
        name for policy in policies for name in (*policy.approvers, *policy.escalate_to) if is_group(name)
    }


def refusal(request: Request, person: Person, *, approving: bool) -> str | None:
    """Why this person may not act on the request, or None if they may."""
    groups = groups_in(request.policies)
    if person.standing == "not_looked_up" or not groups <= person.groups.keys():
        raise NotLookedUp(groups)
    requester = request.requester if approving else None
    for position, policy in enumerate(request.policies):
        if reason := breach(policy, person, requester, escalated=position in request.escalated):
            return reason
    return None


def breach(policy: Policy, person: Person, requester: str | None, *, escalated: bool) -> str | None:
    if person.standing == "lookup_failed":
        return "Slack could not confirm who you are. Try again in a moment."
    if person.standing in ("bot", "deactivated"):
        return "Only an active person's account can decide."
    if person.standing == "guest" and not policy.allow_guests:
        return "Guests cannot decide this request."
    if person.standing == "external" and not policy.allow_external:
        return "People from another organisation cannot decide this request."
    if person.id == requester and not policy.allow_self_approval:
        return "You are this run's requester, so someone else must approve it."
    if not policy.approvers:
        return None
    named = [*policy.approvers, *(policy.escalate_to if escalated else ())]
    memberships = [person.groups[name] for name in named if is_group(name)]
    if person.id in named or any(memberships):
        return None
    if None in memberships:
        return "Your group membership could not be looked up. Try again in a moment."
    return "You are not among the approvers named on the card."
