"""The policies under which people decide a request, checked against the workspace."""

import asyncio
from collections.abc import Sequence

from ...core.errors import InvalidRequest
from ...core.policy.access import is_group
from ...core.policy.call import Call
from ...core.policy.conditions import Doubt
from ...core.policy.model import Policy
from ...core.policy.rules import Rule
from ...core.request import quorum_of
from ..hub import Channel, Hub
from .escalation import check_escalation


async def policies_for(
    hub: Hub, channel: Channel, call: Call, rules: Sequence[Rule], caller: Policy | None
) -> list[Policy]:
    """The operator's, then the caller's. Raises `InvalidRequest` if nobody could meet them all."""
    policies = [rule.policy for rule in rules]
    for rule in rules:
        if rule.require_requester and call.requester is None:
            raise InvalidRequest(
                f"The operator requires a requester here ({rule.place}). "
                "Pass requester= with the Slack member id of the person who began the run."
            )
    if caller is not None:
        policies.append(await hub.workspace.with_ids(caller))
        await check_escalation(hub, channel, caller, rules)
    policies = policies or [Policy()]
    able, quorum = await count_deciders(hub, channel, call, policies)
    if able < quorum:
        sources = (
            f" together with the operator's ({'; '.join(rule.place for rule in rules)})" if rules else ""
        )
        doubts = [
            f" “{rule.name}” applies only because it could not be checked: {found.why}."
            for rule in rules
            if isinstance(found := rule.test(call), Doubt)
        ]
        raise InvalidRequest(
            f"This policy{sources} can never be met: it takes {quorum} to decide, and {able} can. Guests, "
            "outsiders, bots, deactivated accounts, those who cannot see the channel and an approval's "
            f"requester do not count.{await _name_deactivated(hub, policies)} "
            f"Add approvers, or lower the quorum.{''.join(doubts)}"
        )
    return policies


async def _name_deactivated(hub: Hub, policies: Sequence[Policy]) -> str:
    named = {name for policy in policies for name in policy.approvers if not is_group(name)}
    people = await asyncio.gather(*(hub.workspace.look_up(name, ()) for name in sorted(named)))
    return "".join(
        f" {one.name} ({one.id}) is deactivated." for one in people if one.standing == "deactivated"
    )


async def count_deciders(
    hub: Hub, channel: Channel, call: Call, policies: Sequence[Policy]
) -> tuple[int, int]:
    """How many people could decide, counting no further than the quorum, and the quorum."""
    quorum = quorum_of(policies, call.content)
    barred = call.requester if call.content.bars_requester else None
    return await hub.workspace.count_deciders(policies, channel, barred, quorum), quorum
