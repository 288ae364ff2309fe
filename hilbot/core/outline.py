"""As much of an open request as it takes to say whose list it is on, and where in it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from .people import Person
from .policy.access import breach, groups_in
from .policy.model import Policy
from .request import Request


def has_split_vote(request: Request) -> bool:
    return len({vote.choice for vote in request.votes}) > 1


@dataclass(frozen=True, eq=False)
class Audience:
    """Whom a request waits for. Like requests share one, so that a person is checked once for them all."""

    channel: str
    policies: tuple[Policy, ...]
    escalated: tuple[int, ...]
    barred: str | None
    groups: frozenset[str]
    done: frozenset[str]  # Those of whom nothing more is needed.

    @property
    def names_approvers(self) -> bool:
        return any(policy.approvers for policy in self.policies)

    def awaits(self, person: Person) -> bool | None:
        """Whether the person may decide, and has yet to. None if a look-up that would tell is missing."""
        if person.id in self.done:
            return False
        if not self.groups <= person.groups.keys():
            return None
        if self._allows(person):
            return True
        hoped = {group: person.groups[group] is not False for group in self.groups}
        standing = "member" if person.standing == "lookup_failed" else person.standing
        return None if self._allows(Person(person.id, person.name, standing, hoped)) else False

    def _allows(self, person: Person) -> bool:
        return not any(
            breach(policy, person, self.barred, escalated=position in self.escalated)
            for position, policy in enumerate(self.policies)
        )


_shared_audience = lru_cache(maxsize=1000)(Audience)


@dataclass(frozen=True, slots=True)
class Outline:
    """It only sorts requests into lists. Whoever acts on one is checked against the request itself."""

    id: str
    version: int
    order: tuple[float, float]  # The soonest deadline first, and then the oldest.
    audience: Audience

    @classmethod
    def of(cls, request: Request) -> Self:
        audience = _shared_audience(
            request.channel,
            tuple(request.policies),
            tuple(request.escalated),
            request.requester if request.content.bars_requester else None,
            frozenset(groups_in(request.policies)),
            # A split vote may never end unless someone changes theirs.
            frozenset(() if has_split_vote(request) else (vote.by.id for vote in request.votes)),
        )
        deadline = math.inf if request.deadline is None else request.deadline
        return cls(request.id, request.version, (deadline, request.opened_at), audience)
