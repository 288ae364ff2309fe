"""Judging an edit again, so that it cannot carry a call past the rules that would have met it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .deputies import as_in_force
from .model import Policy

if TYPE_CHECKING:
    from ..request import Request
    from .rulebook import Matches


@dataclass(frozen=True)
class EditReview:
    """What the operator's rules make of the edited call. An `allow` has no say in it."""

    refusal: str | None = None
    policies: list[Policy] = field(default_factory=list)  # Empty if no more of them match than before.
    policy_names: list[str] = field(default_factory=list)
    doubt: str | None = None
    names: dict[str, str] = field(default_factory=dict)  # Of those whom `policies` name, by id.

    def apply_to(self, request: Request) -> None:
        request.doubt = self.doubt
        if self.policies:
            escalated = [request.policies[position] for position in request.escalated]
            request.escalated = [at for at, policy in enumerate(self.policies) if policy in escalated]
            request.policies, request.policy_names = self.policies, self.policy_names


def review_edit(request: Request, matches: Matches) -> EditReview:
    if (deny := matches.deny) is not None:
        return EditReview(f"The rule “{deny.name}” forbids the call as edited. {deny.message or ''}".strip())
    for rule in matches.policies:
        if rule.require_requester and request.requester is None:
            return EditReview(f"As edited, it falls under “{rule.name}”, which needs a run with a requester.")
    operators = [as_in_force(rule.policy, request) for rule in matches.policies]
    if all(policy in request.policies for policy in operators):
        return EditReview(doubt=matches.warning)
    # The policies that the call would have had if it had been made like this. The caller's stays.
    callers = request.policies[len(request.policy_names) :]
    policies = [*operators, *callers]
    return EditReview(None, policies, [rule.name for rule in matches.policies], matches.warning)
