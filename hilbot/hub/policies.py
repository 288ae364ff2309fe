"""The policies under which people decide a request, checked against the workspace."""

import asyncio
import dataclasses
from collections.abc import Iterable, Sequence

from ..core.access import is_group
from ..core.calls import Call
from ..core.conditions import Doubt
from ..core.durations import seconds
from ..core.errors import InvalidRequest
from ..core.policy import Policy
from ..core.request import Request, quorum_of
from ..core.rules import Rule, Rulebook
from ..core.team import places_to_ask, policies_in_force
from .hub import Channel, Hub, Workspace

_MOST_LOOKED_FOR = 5  # In a channel, to explain a refusal. Each may take a call to Slack.
_IN_A_DM = (
    "Only one person can see a DM. Ask in a channel, give the operator's policy an ask_in, or use a personal "
    "token (`hilbot token create NAME --person ID`) to approve your own agent's calls."
)


async def policies_for(
    workspace: Workspace, channel: Channel, call: Call, rules: Sequence[Rule], caller: Policy | None
) -> tuple[list[Policy], Channel]:
    """Those in force, and the card's channel. Raises `InvalidRequest` if nobody could meet them all."""
    for rule in rules:
        if rule.require_requester and call.requester is None:
            raise InvalidRequest(
                f"The operator requires a requester here ({rule.place}). "
                "Pass requester= with the Slack member id of the person who began the run."
            )
    callers = [await workspace.with_ids(caller)] if caller else []
    if caller is not None:
        await check_escalation(workspace, channel, caller, rules)
    policies = policies_in_force(rules, callers, call.person) or [Policy()]
    places = [await workspace.channel(place) for place in places_to_ask(rules)] or [channel]
    # What one policy keeps to a private channel is not shown in another's public one.
    for place in [each for each in places if each.private] or places:
        able, quorum = await count_deciders(workspace, place, call, policies)
        if able >= quorum:
            return policies, place
    sources = f" together with the operator's ({'; '.join(rule.place for rule in rules)})" if rules else ""
    doubts = [
        f" “{rule.name}” applies only because it could not be checked: {found.why}."
        for rule in rules
        if isinstance(found := rule.test(call), Doubt)
    ]
    raise InvalidRequest(
        f"This policy{sources} can never be met: it takes {quorum} to decide, and {able} can. Guests, "
        "outsiders, bots, deactivated accounts, those who cannot see the channel and an approval's "
        f"requester do not count.{await _name_unable(workspace, place, policies)} "
        f"{_IN_A_DM if place.direct_with else 'Add approvers, or lower the quorum.'}{''.join(doubts)}"
    )


async def rehearse(
    workspace: Workspace, rulebook: Rulebook, channel: Channel, call: Call, caller: Policy | None
) -> None:
    """Raises as a real call would, under the policies for all such calls, and with each of the others."""
    rules = [
        rule
        for rule in rulebook.rules
        if rule.kind == "policy"
        and rule.is_here(call)
        and rule.is_for(call.asker)
        and rule.covers(call.action)
    ]
    always = [rule for rule in rules if rule.test(call) is True]
    # A condition may never hold for this caller.
    for more in ([], *([rule] for rule in rules if rule not in always and rule.when is None)):
        await policies_for(workspace, channel, call, [*always, *more], caller)


async def _name_unable(workspace: Workspace, channel: Channel, policies: Sequence[Policy]) -> str:
    named = {name for policy in policies for name in policy.approvers if not is_group(name)}
    people = await asyncio.gather(*(workspace.look_up(name, ()) for name in sorted(named)))
    why = {one.id: "is deactivated" for one in people if one.standing == "deactivated"}
    if channel.private:
        asked = [one for one in people if one.id not in why][:_MOST_LOOKED_FOR]
        can_read = await asyncio.gather(*(workspace.can_read(one, channel) for one in asked))
        for one, can in zip(asked, can_read, strict=True):
            if can is False:
                why[one.id] = "is not in this private channel, and needs an invitation"
    return "".join(f" {one.name} ({one.id}) {why[one.id]}." for one in people if one.id in why)


async def count_deciders(
    workspace: Workspace, channel: Channel, call: Call, policies: Sequence[Policy]
) -> tuple[int, int]:
    """How many people could decide, counting no further than the quorum, and the quorum."""
    quorum = quorum_of(policies, call.content)
    barred = call.requester if call.content.bars_requester else None
    return await workspace.count_deciders(policies, channel, barred, quorum), quorum


# Checking, as a request opens, that those whom its caller escalates to will be able to decide.


async def check_escalation(
    workspace: Workspace, channel: Channel, policy: Policy, rules: Sequence[Rule]
) -> None:
    """Raises if the caller's `policy` would mention someone whom one of the operator's `rules` refuses."""
    after = seconds(policy.escalate_after) or 0
    for name in policy.escalate_to:
        only_them = await workspace.with_ids(Policy([name], allow_guests=True, allow_external=True))
        for rule in rules:
            policies = [only_them, _in_force(rule.policy, after)]
            # As if the channel were public, since who can see it is not the rule's doing.
            if not await workspace.count_deciders(policies, Channel(channel.id), None, 1):
                raise InvalidRequest(
                    f"escalate_to names {name}, whom the operator's policy ({rule.place}) would refuse at "
                    "that time. Escalate to someone it allows, or ask the operator to add them."
                )


def _in_force(policy: Policy, after: float) -> Policy:
    """The policy without an escalation that is still to come, `after` seconds in."""
    if (seconds(policy.escalate_after) or 0) <= after:
        return policy
    return dataclasses.replace(policy, escalate_after=None, escalate_to=())


# The names behind a request's ids, for an auditor who reads the record without Slack.


def names_in(hub: Hub, request: Request) -> dict[str, str]:
    """Its channel, its requester, and those whom its policies name, as they are called now."""
    names = names_of_deciders(hub, request.policies)
    names |= hub.workspace.known_names([request.requester] if request.requester else [])
    return names | ({request.channel: f"#{request.channel_name}"} if request.channel_name else {})


def names_of_deciders(hub: Hub, policies: Iterable[Policy]) -> dict[str, str]:
    return hub.workspace.known_names(
        name for policy in policies for name in (*policy.approvers, *policy.escalate_to)
    )
