"""Checking, as a request opens, that those whom its caller escalates to will be able to decide."""

import dataclasses
from collections.abc import Sequence

from ...core.durations import seconds
from ...core.errors import InvalidRequest
from ...core.policy.model import Policy
from ...core.policy.rules import Rule
from ..hub import Channel, Hub


async def check_escalation(hub: Hub, channel: Channel, policy: Policy, rules: Sequence[Rule]) -> None:
    """Raises if the caller's `policy` would mention someone whom one of the operator's `rules` refuses."""
    after = seconds(policy.escalate_after) or 0
    for name in policy.escalate_to:
        only_them = await hub.workspace.with_ids(Policy([name], allow_guests=True, allow_external=True))
        for rule in rules:
            policies = [only_them, _in_force(rule.policy, after)]
            # As if the channel were public, since who can see it is not the rule's doing.
            if not await hub.workspace.count_deciders(policies, Channel(channel.id), None, 1):
                raise InvalidRequest(
                    f"escalate_to names {name}, whom the operator's policy ({rule.place}) would refuse at "
                    "that time. Escalate to someone it allows, or ask the operator to add them."
                )


def _in_force(policy: Policy, after: float) -> Policy:
    """The policy without an escalation that is still to come, `after` seconds in."""
    if (seconds(policy.escalate_after) or 0) <= after:
        return policy
    return dataclasses.replace(policy, escalate_after=None, escalate_to=())
