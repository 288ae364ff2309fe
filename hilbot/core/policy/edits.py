"""Judging an edit again, so that it cannot carry a call past the rules that would have met it."""

from ..actions import EditReview
from ..request import Request
from .deputies import as_in_force
from .rulebook import Matches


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
