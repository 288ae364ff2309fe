"""What a card lets a person grant."""

from dataclasses import dataclass
from typing import Self

from ..actions import Action, Approve, Begin
from ..durations import seconds
from ..kinds.approval import Approval
from ..policy.call import Call
from ..policy.shell import SHELL_ARGUMENTS, Words
from ..request import Request
from .prefixes import prefixes_of
from .terms import Terms

MOST_USES = 1_000_000
_MOST_ARGUMENTS = 50


@dataclass(frozen=True)
class Offer:
    longest: float
    call: Call

    @classmethod
    def of(cls, request: Request) -> Self | None:
        lengths = [seconds(policy.grant_for) or 0 for policy in request.policies]
        if not isinstance(request.content, Approval) or not all(lengths) or request.quorum > 1:
            return None
        # No later call could be like one that has files, an edit, a deputy or a doubt about a `deny`.
        if request.attachments or request.patch or request.deputies or request.doubt:
            return None
        call = Call.of(request, {})
        return cls(min(lengths), call) if len(names_in(call)) <= _MOST_ARGUMENTS else None

    @property
    def can_unpin(self) -> list[str]:
        return [name for name in names_in(self.call) if name not in SHELL_ARGUMENTS]

    @property
    def shell_arguments(self) -> list[str]:
        return [name for name in names_in(self.call) if name in SHELL_ARGUMENTS]

    def prefixes(self, name: str) -> list[Words]:
        is_known = name in self.shell_arguments and name not in self.call.unseen
        return prefixes_of(self.call.arguments[name]) if is_known else []

    def allows(self, terms: Terms) -> bool:
        return (
            0 < terms.seconds <= self.longest
            and (terms.uses is None or 1 <= terms.uses <= MOST_USES)
            and terms.unpinned <= set(self.can_unpin)
            and all(words in self.prefixes(name) for name, words in terms.prefixes.items())
        )

    def unseen_pins(self, terms: Terms) -> list[str]:
        """With any of these, a grant could cover no call."""
        return sorted(self.call.unseen - terms.unpinned)


def names_in(call: Call) -> list[str]:
    """Of all that the call gets, so with the omitted ones."""
    return [*call.arguments, *sorted(call.unseen - call.arguments.keys())]


def is_offered(action: Action, request: Request) -> bool:
    """False for "Allow for a while" on a card that lacks it, and for terms that its dialog lacks."""
    if isinstance(action, Approve) and action.terms is not None:
        offer = Offer.of(request)
        return offer is not None and not action.patch and offer.allows(action.terms)
    return action != Begin("grant") or Offer.of(request) is not None
