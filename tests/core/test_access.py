from dataclasses import replace

import pytest

from hilbot.core.access import NotLookedUp, refusal
from hilbot.core.actions import Answer, Approve, Begin, Choose, Order, Reject
from hilbot.core.people import Person
from hilbot.core.policy import Policy
from tests.core.scene import ANN, APPROVAL, BOB, CHOICE, FORM, FREE_TEXT, GUEST, REVIEW, act, decisions, shown

ANYONE = Policy(allow_guests=True, allow_external=True, allow_self_approval=True)


def ann(standing="member", **groups):
    return replace(ANN, standing=standing, groups=groups)


@pytest.mark.parametrize(
    ("policies", "person"),
    [
        ([Policy()], ANN),
        ([Policy(allow_guests=True)], ann("guest")),
        ([Policy(allow_external=True)], ann("external")),
        ([Policy(["UANN"])], ANN),
        ([Policy(["S1", "S2"])], ann(S1=None, S2=True)),
        ([Policy(["S1", "UANN"])], ann(S1=None)),
        ([Policy(["UANN"]), Policy(["S1"])], ann(S1=True)),
    ],
)
def test_who_may_decide(policies, person):
    assert refusal(shown(APPROVAL, *policies), person, approving=True) is None


@pytest.mark.parametrize(
    ("policies", "person", "why"),
    [
        ([Policy()], ann("guest"), "Guests"),
        ([Policy(["UANN"])], ann("guest"), "Guests"),
        ([Policy(allow_guests=True)], ann("external"), "another organisation"),
        ([ANYONE], ann("bot"), "active person"),
        ([ANYONE], ann("deactivated"), "active person"),
        ([ANYONE], ann("lookup_failed"), "could not confirm"),
        ([Policy(["UBOB"])], ANN, "not among"),
        ([Policy(["S1"])], ann(S1=False), "not among"),
        ([Policy(["S1"])], ann(S1=None), "could not be looked up"),
        # The caller's policy cannot loosen the operator's.
        ([Policy(), ANYONE], ann("guest"), "Guests"),
        ([Policy(["UBOB"]), Policy(["UANN"])], ANN, "not among"),
    ],
)
def test_who_may_not_and_why(policies, person, why):
    assert why in refusal(shown(APPROVAL, *policies), person, approving=True)


@pytest.mark.parametrize("person", [Person("UANN", "", "not_looked_up", {"S1": True}), ANN])
def test_nothing_is_judged_before_it_is_looked_up(person):
    with pytest.raises(NotLookedUp) as needed:
        refusal(shown(APPROVAL, Policy(["S1"])), person, approving=True)

    assert needed.value.groups == {"S1"}


@pytest.mark.parametrize(("escalated", "allowed"), [([], False), ([1], False), ([0, 1], True)])
def test_an_escalation_widens_only_its_own_policy(escalated, allowed):
    policy = Policy(["UBOB"], escalate_after=60, escalate_to=["UANN"])

    why = refusal(shown(APPROVAL, policy, policy, escalated=escalated), ANN, approving=True)

    assert (why is None) == allowed


@pytest.mark.parametrize(
    ("content", "policy", "action", "recorded"),
    [
        (APPROVAL, Policy(), Approve(), "refused"),
        (APPROVAL, Policy(), Approve(patch={"days": 2}), "refused"),
        (APPROVAL, Policy(), Begin("edit"), "refused"),
        (APPROVAL, Policy(), Reject(), "reject"),
        (APPROVAL, Policy(allow_self_approval=True), Approve(), "approve"),
        (CHOICE, Policy(), Choose(0), "input"),
    ],
)
def test_the_requester_may_do_all_but_approve(content, policy, action, recorded):
    assert decisions(act(shown(content, policy, requester=ANN.id), ANN, action)) == [recorded]


@pytest.mark.parametrize("via", ["button", "modal", "reply"])
@pytest.mark.parametrize(
    ("content", "actions"),
    [
        (APPROVAL, [Approve(), Approve(patch={"days": 2}), Reject(), Begin("note"), Begin("edit")]),
        (CHOICE, [Choose(0), Answer("eu")]),
        (FREE_TEXT, [Answer("because")]),
        (FORM, [Begin("fill"), Answer({"name": "x"})]),
        (REVIEW, [Begin("retry"), *map(Order, ["continue", "stop", "retry writer", "store a", "search(a)"])]),
    ],
)
def test_one_check_covers_every_way_of_acting(content, actions, via):
    request = shown(content)

    steps = [act(request, GUEST, action, via=via) for action in actions]

    assert decisions(*steps) == ["refused"] * len(actions)
    assert all("Guests cannot" in step.notice for step in steps)
    assert request == shown(content, refused=[GUEST.id])


def test_only_each_persons_first_refusal_is_posted():
    request = shown(APPROVAL, Policy(["UCAT"]))

    steps = [act(request, person, Approve()) for person in (ANN, ANN, BOB)]

    assert [entry.posted for step in steps for entry in step.entries] == [True, False, True]
