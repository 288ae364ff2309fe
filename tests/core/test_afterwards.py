"""What is recorded of a request after it has been decided."""

import pytest

from hilbot import InvalidRequest
from hilbot.core import lifecycle, stops
from hilbot.core.actions import Answer, Approve, Reject
from hilbot.core.admin_events import Actor
from hilbot.core.erasure import RUNNING_SECONDS, why_kept
from hilbot.core.results import Claim, Result
from tests.core.scene import ANN, APPROVAL, FORM, OPENED, act, decisions, run, shown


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


def test_a_call_that_is_about_to_run_or_may_be_running_is_not_erased():
    request = shown(APPROVAL, claim_grace=60)
    act(request, ANN, Approve())
    assert "about to make the call" in why_kept(request, OPENED + 2)

    run(lifecycle.claim, request, Claim(token="a-token-1"))

    assert "may still be running" in why_kept(request, OPENED + 2)
    assert why_kept(request, OPENED + RUNNING_SECONDS + 2) is None


def test_an_operators_stop_names_them_on_the_request_that_it_ends():
    stop = stops.Stop(asker="local", run_id="run-1", seq=1, at=OPENED, by=Actor(operator="root@db"))

    (entry,) = run(stops.end_open, shown(APPROVAL), stop).entries

    assert (entry.kind, entry.data["operator"]) == ("reject", "root@db")
