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

_MOST_LOOKED_FOR = 5  # In a channel, to explain a refusal. Each may take a call to Slack.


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
            f"requester do not count.{await _name_unable(hub, channel, policies)} "
            f"Add approvers, or lower the quorum.{''.join(doubts)}"
        )
    return policies


async def _name_unable(hub: Hub, channel: Channel, policies: Sequence[Policy]) -> str:
    named = {name for policy in policies for name in policy.approvers if not is_group(name)}
    people = await asyncio.gather(*(hub.workspace.look_up(name, ()) for name in sorted(named)))
    why = {one.id: "is deactivated" for one in people if one.standing == "deactivated"}
    if channel.private:
        asked = [one for one in people if one.id not in why][:_MOST_LOOKED_FOR]
        can_read = await asyncio.gather(*(hub.workspace.can_read(one, channel) for one in asked))
        for one, can in zip(asked, can_read, strict=True):
            if can is False:
                why[one.id] = "is not in this private channel, and needs an invitation"
    return "".join(f" {one.name} ({one.id}) {why[one.id]}." for one in people if one.id in why)


async def count_deciders(
    hub: Hub, channel: Channel, call: Call, policies: Sequence[Policy]
) -> tuple[int, int]:
    """How many people could decide, counting no further than the quorum, and the quorum."""
    quorum = quorum_of(policies, call.content)
    barred = call.requester if call.content.bars_requester else None
    return await hub.workspace.count_deciders(policies, channel, barred, quorum), quorum
