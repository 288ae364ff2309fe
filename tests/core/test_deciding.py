import pytest

from hilbot.core.actions import Answer, Approve, Begin, Choose, Order, Reject
from hilbot.core.change import STALE
from hilbot.core.kinds.approval import Approval
from hilbot.core.policy import Policy
from hilbot.core.transitions import NOT_OFFERED
from tests.core.scene import (
    ANN,
    APPROVAL,
    BOB,
    CAT,
    CHOICE,
    FORM,
    FREE_TEXT,
    GUEST,
    REVIEW,
    act,
    decisions,
    outcome,
    shown,
)

YES, NO, EDIT = Approve(), Reject(), Approve(patch={"name": "tmp"})
EU, US = Choose(0), Choose(1)


@pytest.mark.parametrize(
    ("content", "quorum", "votes", "recorded", "ending"),
    [
        (APPROVAL, 1, [(ANN, YES), (BOB, NO)], "approve", "approved by Ann"),
        (APPROVAL, 1, [(ANN, NO), (BOB, YES)], "reject", "rejected by Ann"),
        (APPROVAL, 1, [(ANN, EDIT)], "edit", "approved by Ann"),
        (APPROVAL, 1, [(ANN, Begin("edit")), (ANN, Begin("note"))], "", "open"),
        (APPROVAL, 2, [(ANN, YES), (ANN, YES)], "approve", "open"),
        (APPROVAL, 2, [(ANN, YES), (GUEST, YES)], "approve refused", "open"),
        (APPROVAL, 2, [(ANN, YES), (BOB, YES), (CAT, YES)], "approve approve", "approved by Ann Bob"),
        (APPROVAL, 2, [(ANN, YES), (ANN, NO)], "approve reject", "rejected by Ann"),
        (APPROVAL, 3, [(ANN, YES), (BOB, YES), (CAT, NO)], "approve approve reject", "rejected by Cat"),
        (APPROVAL, 2, [(ANN, YES), (BOB, EDIT)], "approve edit", "open"),
        (APPROVAL, 2, [(ANN, YES), (ANN, EDIT), (ANN, YES)], "approve edit", "open"),
        (APPROVAL, 2, [(ANN, YES), (BOB, EDIT), (ANN, YES)], "approve edit approve", "approved by Bob Ann"),
        (CHOICE, 1, [(ANN, US), (BOB, EU)], "input", "answered by Ann"),
        (CHOICE, 2, [(ANN, EU), (BOB, US)], "input input", "open"),
        (CHOICE, 2, [(ANN, EU), (ANN, Answer("eu"))], "input", "open"),
        (CHOICE, 2, [(ANN, EU), (BOB, US), (CAT, Answer("us"))], "input input input", "answered by Bob Cat"),
        (CHOICE, 2, [(ANN, EU), (ANN, US), (BOB, EU)], "input input input", "open"),
        # An operator's quorum covers a whole channel, where some requests take no votes.
        (FREE_TEXT, 2, [(ANN, Answer("because"))], "input", "answered by Ann"),
        (FORM, 2, [(ANN, Answer({"name": "x"}))], "input", "answered by Ann"),
    ],
)
def test_a_sequence_of_votes(content, quorum, votes, recorded, ending):
    request = shown(content, Policy(), Policy(quorum=quorum))

    steps = [act(request, person, action) for person, action in votes]

    assert (decisions(*steps), outcome(request)) == (recorded.split(), ending)
    for step, (_, action) in zip(steps, votes, strict=True):
        assert step.changed or step.notice or isinstance(action, Begin), "Every action gets an answer."


def test_edits_add_up_and_each_is_recorded_with_what_it_replaced():
    request = shown(APPROVAL, Policy(quorum=2))

    act(request, ANN, Approve(patch={"name": "tmp", "days": 2}))
    (entry,) = act(request, BOB, Approve(patch={"days": 3})).entries

    assert (entry.data["before"], entry.data["after"]) == ({"days": 2}, {"days": 3})
    assert entry.shown["arguments"] == request.arguments == {"name": "tmp", "days": 3}
    assert (request.revision, request.card.revision_shown, request.edits[-1].by) == (3, None, BOB.who)


@pytest.mark.parametrize(
    ("action", "via", "revision"),
    [
        (YES, "button", 1),
        (YES, "reply", None),
        (EDIT, "modal", 1),
        (Begin("edit"), "button", 1),
    ],
)
def test_nothing_counts_toward_an_edit_that_was_not_seen(action, via, revision):
    request = shown(APPROVAL, Policy(quorum=2))
    act(request, ANN, EDIT)

    step = act(request, BOB, action, via=via, revision=revision)

    assert STALE in step.notice
    assert (outcome(request), len(request.votes), request.revision) == ("open", 1, 2)


def test_an_edit_does_not_overtake_a_typed_rejection():
    request = shown(APPROVAL, Policy(quorum=2))
    act(request, ANN, EDIT)

    act(request, BOB, Reject("In use"), via="reply", revision=None)

    assert (outcome(request), request.ending.comment) == ("rejected by Bob", "In use")


@pytest.mark.parametrize(
    ("content", "action"),
    [
        (CHOICE, Choose(2)),
        (CHOICE, Choose(-1)),
        (CHOICE, Answer("asia")),
        (CHOICE, YES),
        (FREE_TEXT, Answer(1)),
        (FORM, Answer("x")),
        (REVIEW, YES),
        (APPROVAL, Order("continue")),
        (APPROVAL, Begin("fill")),
        (Approval(action="drop", arguments={"name": "logs"}), EDIT),
        (Approval(action="drop"), Begin("edit")),
    ],
)
def test_what_a_card_does_not_offer_changes_nothing(content, action):
    request = shown(content)

    assert act(request, ANN, action).notice == NOT_OFFERED
    assert request == shown(content)


@pytest.mark.parametrize("name", ["days", "unknown"])
def test_a_patch_to_a_locked_or_unknown_argument_is_not_offered(name):
    request = shown(APPROVAL.model_copy(update={"locked": ["days"]}))

    assert act(request, ANN, Approve(patch={name: 2})).notice == NOT_OFFERED


@pytest.mark.parametrize(
    ("via", "typed_after", "ending"),
    [("button", 59, "open"), ("modal", 59, "open"), ("reply", 61, "open"), ("reply", 59, "approved by Ann")],
)
def test_past_the_deadline_only_a_reply_typed_in_time_counts(via, typed_after, ending):
    request = shown(APPROVAL, timeout=60)

    act(request, ANN, YES, via=via, after=90, typed_after=typed_after)

    assert outcome(request) == ending


@pytest.mark.parametrize(
    ("content", "action", "notice"),
    [
        (APPROVAL, NO, "already rejected by Ann"),
        (CHOICE, EU, "already answered by Ann"),
        (REVIEW, Order("continue"), "already continued by Ann"),
        (REVIEW, Order("stop"), "already stopped by Ann"),
    ],
)
def test_a_latecomer_is_told_who_decided(content, action, notice):
    request = shown(content)
    act(request, ANN, action)

    assert notice in act(request, BOB, action).notice


@pytest.mark.parametrize(("action", "ending"), [(Approve(), "open"), (Reject(), "rejected by Ann")])
def test_a_double_tap_can_only_reject(action, ending):
    request = shown(APPROVAL)

    act(request, ANN, action, is_double_tap=True)

    assert outcome(request) == ending
