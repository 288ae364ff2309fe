"""Deputies: the people and groups whom an operator adds to the approvers of an open request."""

from collections.abc import Sequence
from dataclasses import replace

from ..request import Request
from .model import Policy


def with_deputies(policies: Sequence[Policy], deputies: Sequence[str]) -> list[Policy]:
    """A policy that names nobody admits every member already, and a name would narrow it."""
    return [
        replace(each, approvers=[*each.approvers, *deputies]) if each.approvers else each for each in policies
    ]


def as_in_force(policy: Policy, request: Request) -> Policy:
    """One of the operator's policies, with the deputies that it has gained on this request."""
    for held in request.policies[: len(request.policy_names)]:
        named = [name for name in held.approvers if name in policy.approvers or name not in request.deputies]
        if named and replace(held, approvers=named) == policy:
            return held
    return policy
