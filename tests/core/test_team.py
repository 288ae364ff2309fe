"""Who decides the calls of a personal token."""

from hilbot import Policy
from hilbot.core.rules import Rule
from hilbot.core.team import policies_in_force


def test_a_caller_that_names_only_the_person_leaves_the_decision_with_them():
    [policy] = policies_in_force([], [Policy(["UALICE"])], "UALICE")

    assert (list(policy.approvers), policy.allow_self_approval) == (["UALICE"], True)


def test_a_rule_that_forbids_self_approval_takes_the_decision_from_the_person():
    silent = Rule("", "refunds", actions=("refund",))
    forbids = Rule("", "refunds", actions=("refund",), written=frozenset({"allow_self_approval"}))

    assert all(policy.allow_self_approval for policy in policies_in_force([silent], [], "UALICE"))
    assert policies_in_force([forbids], [], "UALICE") == [Policy()]
