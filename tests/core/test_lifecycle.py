import pytest

from hilbot.core import lifecycle
from hilbot.core.actions import Approve, Order, Reject
from hilbot.core.errors import InvalidRequest
from hilbot.core.policy import Policy
from hilbot.core.results import Claim, Result
from tests.core.scene import (
    ANN,
    APPROVAL,
    CHOICE,
    FORM,
    FREE_TEXT,
    OPENED,
    REVIEW,
    act,
    decisions,
    outcome,
    run,
    shown,
)

CHASING = Policy(["UANN", "UBOB"], quorum=2, remind_every=60, escalate_after=100, escalate_to=["UCAT"])


@pytest.mark.parametrize(
    ("content", "first_shown", "thread_read", "value", "undelivered"),
    [
        (CHOICE, OPENED, True, "eu", False),
        (CHOICE, None, True, None, True),
        (CHOICE, OPENED, False, None, False),
        (FREE_TEXT, OPENED, True, None, False),
        (FORM, OPENED, True, None, False),
        (APPROVAL, OPENED, True, None, False),
    ],
)
def test_a_default_is_taken_only_if_people_had_their_chance(
    content, first_shown, thread_read, value, undelivered
):
    request = shown(content, timeout=60, first_shown=first_shown)

    step = run(lifecycle.expire, request, after=60, thread_read=thread_read)

    assert (decisions(step), outcome(request)) == (["timeout"], "timed_out by nobody")
    assert (request.ending.value, request.ending.undelivered) == (value, undelivered)


def test_votes_short_of_the_quorum_approve_nothing_at_the_deadline():
    request = shown(APPROVAL, Policy(quorum=2), timeout=60)
    act(request, ANN, Approve())

    assert [lifecycle.is_overdue(request, OPENED + after) for after in (59, 60)] == [False, True]
    run(lifecycle.expire, request, after=60)
    assert outcome(request) == "timed_out by nobody"


def test_a_decided_request_is_not_due_chased_or_withdrawn():
    request = shown(APPROVAL, CHASING, timeout=60)
    act(request, ANN, Reject())

    assert (lifecycle.due_at(request), lifecycle.is_overdue(request, OPENED + 500)) == (None, False)
    assert run(lifecycle.remind, request, after=500).entries == []
    assert run(lifecycle.withdraw, request, "Gone").entries == []
    assert outcome(request) == "rejected by Ann"


def test_a_decided_request_does_not_expire():
    request = shown(CHOICE, timeout=60)
    run(lifecycle.withdraw, request, "Gone")

    run(lifecycle.expire, request, after=60)

    assert outcome(request) == "withdrawn by nobody"


def test_reminders_go_to_those_who_have_not_voted_and_escalation_happens_once():
    request, reminders = shown(APPROVAL, CHASING), []
    act(request, ANN, Approve())

    for _ in range(4):
        after = lifecycle.due_at(request) - OPENED
        reminders += [(after, *chase) for chase in run(lifecycle.remind, request, after=after).reminders]

    assert reminders == [
        (60, "reminded", ["UBOB"]),
        (100, "escalated", ["UCAT"]),
        (120, "reminded", ["UBOB", "UCAT"]),
        (180, "reminded", ["UBOB", "UCAT"]),
    ]


def test_a_long_outage_ends_in_one_message():
    request = shown(APPROVAL, CHASING)

    steps = [run(lifecycle.remind, request, after=5000) for _ in range(2)]

    assert [step.reminders for step in steps] == [[("escalated", ["UCAT"])], []]


def test_nobody_is_reminded_of_a_card_that_is_not_there():
    assert run(lifecycle.remind, shown(APPROVAL, CHASING, first_shown=None), after=60).reminders == []


def test_nobody_is_reminded_while_the_agent_is_the_one_working():
    request = shown(REVIEW, Policy(remind_every=60))
    act(request, ANN, Order("retry writer"))

    assert run(lifecycle.remind, request, after=90).reminders == []


def test_an_approval_is_used_once():
    request = shown(APPROVAL)
    act(request, ANN, Approve())

    steps = [run(lifecycle.claim, request, Claim(token=token)) for token in ("first-token", "other-token")]
    for status in ("failed", "succeeded"):
        steps.append(run(lifecycle.report, request, Result(token="first-token", status=status)))

    assert [entry.kind for step in steps for entry in step.entries] == ["claimed", "failed"]
    assert (request.use.token, request.use.status) == ("first-token", "failed")
    with pytest.raises(InvalidRequest, match="has not claimed"):
        run(lifecycle.report, request, Result(token="other-token", status="succeeded"))


@pytest.mark.parametrize(
    ("token", "has_run", "lapses"),
    [("first-token", False, True), ("other-token", False, False), ("first-token", True, False)],
)
def test_only_the_holder_of_a_claim_with_no_result_can_abandon_it(token, has_run, lapses):
    request = shown(APPROVAL)
    act(request, ANN, Approve())
    run(lifecycle.claim, request, Claim(token="first-token"))
    if has_run:
        run(lifecycle.report, request, Result(token="first-token", status="failed"))

    steps = [run(lifecycle.report, request, Result(token=token, status="abandoned")) for _ in range(2)]

    assert [step.changed for step in steps] == [lapses, False]
    assert (request.ending.lapsed, request.use is None, request.is_unused) == (lapses, lapses, False)
    with pytest.raises(InvalidRequest, match="Only an approval"):
        run(lifecycle.report, request, Result(token=token, command=1, status="abandoned"))


@pytest.mark.parametrize("vote", [Approve(), Reject()], ids=["open", "rejected"])
def test_only_an_approved_request_can_be_claimed(vote):
    request = shown(APPROVAL, Policy(quorum=2))
    act(request, ANN, vote)

    with pytest.raises(InvalidRequest, match="Only an approved"):
        run(lifecycle.claim, request, Claim(token="first-token"))
