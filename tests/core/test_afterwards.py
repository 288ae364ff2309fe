"""What is recorded of a request after it has been decided."""

import pytest

from hilbot import InvalidRequest, Policy
from hilbot.core import lifecycle
from hilbot.core.actions import Answer, Approve, Reject
from hilbot.core.results import Result
from tests.core.scene import ANN, APPROVAL, BOB, FORM, OPENED, act, decisions, run, shown


@pytest.mark.parametrize(
    ("action", "grace", "after", "noted"),
    [
        (Approve(), 60, 61, True),
        (Approve(), 60, 60, False),
        (Approve(), None, 99, False),
        (Reject(), 60, 99, False),
    ],
)
def test_only_an_approval_whose_promised_claim_is_late_is_noted_and_only_once(action, grace, after, noted):
    request = shown(APPROVAL, claim_grace=grace)
    act(request, ANN, action)

    steps = [run(lifecycle.note_unclaimed, request, after=after) for _ in range(2)]

    assert [step.changed for step in steps] == [noted, False]
    assert lifecycle.due_at(request) == (OPENED + 61 if after == 60 else None)


def test_only_a_submitted_form_can_be_refused_and_only_once():
    request, refusal = shown(FORM), Result(token="a-token-1", status="failed", detail="Name: too short")
    with pytest.raises(InvalidRequest, match="submitted form"):
        run(lifecycle.report, request, refusal)
    act(request, ANN, Answer({"name": "A"}))

    assert decisions(*(run(lifecycle.report, request, refusal) for _ in range(2))) == ["refused"]


@pytest.mark.parametrize(("revision", "first"), [(2, ANN.who), (3, None)])
def test_edits_that_the_release_stored_are_credited_only_if_there_was_one(revision, first):
    request = shown(APPROVAL, Policy(quorum=2), patch={"days": 2}, edited_by=ANN.who, revision=revision)

    act(request, BOB, Approve(patch={"name": "tmp"}))

    assert [(e.by, e.patch) for e in request.edit_history] == [
        (first, {"days": 2}),
        (BOB.who, {"name": "tmp"}),
    ]
