"""Who decides a call and where, once the operator's policies, the caller's and a personal token meet."""

from collections.abc import Sequence
from dataclasses import replace

from .durations import seconds
from .policy import Policy
from .rules import Rule


def policies_in_force(rules: Sequence[Rule], callers: Sequence[Policy], person: str | None) -> list[Policy]:
    """The operator's, then the caller's, and last that of a personal token's `person` if they decide."""
    policies = [*(rule.policy for rule in rules), *callers]
    silent = [*(rule.left_to_others for rule in rules), *map(_left_by_caller, callers)]
    if person is not None and not _others_decide(rules, callers, person):
        policies = [replace(each, allow_self_approval=True) for each in policies]
        if not any(each.approvers for each in callers):  # One that names anybody names just this person.
            policies.append(Policy([person], allow_self_approval=True))
            silent.append(frozenset({"grant_for"}))

    def with_a_say(option: str) -> list[Policy]:
        return [each for each, left in zip(policies, silent, strict=True) if option not in left]

    longest = min((seconds(each.grant_for) or 0 for each in with_a_say("grant_for")), default=0) or None
    waivers = [each.allow_self_approval for each in with_a_say("allow_self_approval")]
    # A personal token's requester is certain, so its caller cannot waive what the operator's approvers guard.
    is_guarded = person is not None and any(
        _names_others(rule.policy) and not rule.policy.allow_self_approval for rule in rules
    )
    may_approve_own = bool(waivers) and all(waivers) and not is_guarded
    return [
        replace(
            each,
            grant_for=longest if "grant_for" in left else each.grant_for,
            allow_self_approval=each.allow_self_approval
            or (may_approve_own and "allow_self_approval" in left),
        )
        for each, left in zip(policies, silent, strict=True)
    ]


def _others_decide(rules: Sequence[Rule], callers: Sequence[Policy], person: str) -> bool:
    by_operator = any(_names_others(rule.policy) or rule.bars_requester for rule in rules)
    return by_operator or any(each.quorum > 1 or set(each.approvers) - {person} for each in callers)


def _names_others(policy: Policy) -> bool:
    return bool(policy.approvers) or policy.quorum > 1


def _left_by_caller(policy: Policy) -> frozenset[str]:
    only_who = Policy(policy.approvers, allow_self_approval=policy.allow_self_approval)
    return frozenset({"grant_for"} if policy.approvers and policy == only_who else ())


def places_to_ask(rules: Sequence[Rule]) -> list[str]:
    """The channels that these policies name. One that picks out calls comes before one for all calls."""
    in_order = sorted(rules, key=lambda rule: not rule.names_calls)
    return list(dict.fromkeys(rule.ask_in for rule in in_order if rule.ask_in))
