"""The one check that buttons, modals, typed answers and supervisor commands all pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Self

from .people import Person
from .policy import Policy
from .request import Request


class NotLookedUp(Exception):
    """The check cannot be made until the person, and these groups, have been looked up."""

    def __init__(self, groups: set[str]) -> None:
        self.groups = groups


class Refusal(Enum):
    """Why a person may not act, in the words that they are told."""

    UNCONFIRMED = "Slack could not confirm who you are. Try again in a moment."
    GROUPS_UNKNOWN = "Your group membership could not be looked up. Try again in a moment."
    NOT_A_PERSON = "Only an active person's account can decide."
    GUEST = "Guests cannot decide this request."
    EXTERNAL = "People from another organisation cannot decide this request."
    REQUESTER = "You are this run's requester, so someone else must approve it."
    NOT_NAMED = "You are not among the approvers named on the card."

    @property
    def is_temporary(self) -> bool:
        return self in (Refusal.UNCONFIRMED, Refusal.GROUPS_UNKNOWN)


@dataclass(frozen=True)
class Deciders:
    """Those who could decide one request. A person must satisfy every policy."""

    policies: tuple[Policy, ...]
    escalated: tuple[int, ...] = ()  # Positions in `policies`.
    bars_requester: bool = True
    had_card: bool = field(default=True, compare=False)

    @classmethod
    def of(cls, request: Request) -> Self:
        policies = tuple(request.policies or request.would_ask or [Policy()])
        return cls(policies, tuple(request.escalated), request.content.bars_requester, request.has_card)

    def refusal(self, person: Person, requester: str | None) -> Refusal | None:
        """None if the person may decide. They must have been looked up: see `require_lookup`."""
        barred = requester if self.bars_requester else None
        reasons = (
            _breach(policy, person, barred, escalated=position in self.escalated)
            for position, policy in enumerate(self.policies)
        )
        return next(filter(None, reasons), None)


@dataclass(frozen=True)
class Audience:
    """Whom a request waits for. It only sorts requests into lists, where like ones are checked together."""

    channel: str
    deciders: Deciders
    requester: str | None = None
    done: tuple[str, ...] = ()  # Those of whom nothing more is needed.

    @classmethod
    def of(cls, request: Request) -> Self:
        # A split vote may never end unless someone changes theirs.
        done = () if request.has_split_vote else tuple(sorted(vote.by.id for vote in request.votes))
        return cls(request.channel, Deciders.of(request), request.requester, done)

    @property
    def groups(self) -> set[str]:
        return groups_in(self.deciders.policies)

    @property
    def names_approvers(self) -> bool:
        return any(policy.approvers for policy in self.deciders.policies)

    def awaits(self, person: Person) -> bool | None:
        """Whether the person may decide, and has yet to. None if a look-up that would tell is missing."""
        if person.id in self.done:
            return False
        if not self.groups <= person.groups.keys():
            return None
        if self.deciders.refusal(person, self.requester) is None:
            return True
        at_best = replace(
            person,
            standing="member" if person.standing == "lookup_failed" else person.standing,
            groups={group: person.groups[group] is not False for group in self.groups},
        )
        return False if self.deciders.refusal(at_best, self.requester) else None


def is_group(name: str) -> bool:
    return name.startswith("S")


def groups_in(policies: Iterable[Policy]) -> set[str]:
    return {
        name for policy in policies for name in (*policy.approvers, *policy.escalate_to) if is_group(name)
    }


def require_lookup(person: Person, deciders: Sequence[Deciders]) -> None:
    groups = groups_in(policy for each in deciders for policy in each.policies)
    if person.standing == "not_looked_up" or not groups <= person.groups.keys():
        raise NotLookedUp(groups)


def refusal(request: Request, person: Person, *, approving: bool) -> str | None:
    """What to tell a person who may not act on the request, or None if they may."""
    deciders = replace(Deciders.of(request), bars_requester=approving)
    require_lookup(person, [deciders])
    reason = deciders.refusal(person, request.requester)
    return reason.value if reason else None


def _breach(policy: Policy, person: Person, requester: str | None, *, escalated: bool) -> Refusal | None:
    if person.standing == "lookup_failed":
        return Refusal.UNCONFIRMED
    if person.standing in ("bot", "deactivated"):
        return Refusal.NOT_A_PERSON
    if person.standing == "guest" and not policy.allow_guests:
        return Refusal.GUEST
    if person.standing == "external" and not policy.allow_external:
        return Refusal.EXTERNAL
    if person.id == requester and not policy.allow_self_approval:
        return Refusal.REQUESTER
    if not policy.approvers:
        return None
    named = [*policy.approvers, *(policy.escalate_to if escalated else ())]
    memberships = [person.groups[name] for name in named if is_group(name)]
    if person.id in named or any(memberships):
        return None
    return Refusal.GROUPS_UNKNOWN if None in memberships else Refusal.NOT_NAMED


# Who may stop a run, resume it, or leave it a note.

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


# Deputies: the people and groups whom an operator adds to the approvers of an open request.


def with_deputies(policies: Sequence[Policy], deputies: Sequence[str]) -> list[Policy]:
    """A policy that names nobody admits every member already, and a name would narrow it."""
    return [
        replace(each, approvers=[*each.approvers, *deputies]) if each.approvers else each for each in policies
    ]


def without_deputies(policy: Policy, request: Request) -> Policy:
    named = [name for name in policy.approvers if name not in request.deputies]
    return replace(policy, approvers=named) if named else policy


def as_in_force(policy: Policy, request: Request) -> Policy:
    """One of the operator's policies, with the deputies that it has gained on this request."""
    for held in request.policies[: len(request.policy_names)]:
        named = [name for name in held.approvers if name in policy.approvers or name not in request.deputies]
        if named and replace(held, approvers=named) == policy:
            return held
    return policy
