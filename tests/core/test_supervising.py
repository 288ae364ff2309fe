import pytest

from hilbot.core import lifecycle
from hilbot.core.actions import Order
from hilbot.core.behavior import MAX_WAITING, UNSEEN_OUTPUT
from hilbot.core.errors import InvalidRequest
from hilbot.core.results import Claim, Result
from tests.core.scene import ANN, OPENED, REVIEW, act, decisions, outcome, run, shown


def order(request, text, **options):
    return act(request, ANN, Order(text), via="reply", **options)


def claim(request, number, token="first-token"):
    return run(lifecycle.claim, request, Claim(token=token, command=number))


def finish(request, number, token="first-token", status="succeeded", after=1, **result):
    return run(
        lifecycle.report, request, Result(token=token, command=number, status=status, **result), after=after
    )


def carry_out(request, **result):
    number = request.waiting_commands[0].number
    claim(request, number)
    return finish(request, number, **result)


@pytest.mark.parametrize(
    ("typed", "recorded", "ending"),
    [
        (["continue", "stop"], "continue", "answered by Ann"),
        (["stop: wrong customer"], "stop", "rejected by Ann"),
        (["looks good", "", "continue?"], "unknown empty unknown", "open"),
        (["store plan", "what?", "search(a)"], "store unknown tool", "open"),
        (["search(a)", "continue"], "tool continue", "answered by Ann"),
        (["retry writer", "stop"], "retry stop", "rejected by Ann"),
        (["retry writer", "continue"], "refused retry", "open"),
        (["store plan", "continue", "retry writer"], "refused store continue", "answered by Ann"),
        (["store plan", "stop", "continue"], "refused store stop", "rejected by Ann"),
    ],
)
def test_commands_wait_their_turn_and_each_gives_one_decision(typed, recorded, ending):
    request = shown(REVIEW)

    steps = [order(request, text) for text in typed]
    while request.waiting_commands:
        steps.append(carry_out(request))

    assert (decisions(*steps), outcome(request)) == (recorded.split(), ending)


def test_a_command_is_recorded_as_accepted_before_it_runs():
    request = shown(REVIEW)

    (accepted,) = order(request, "store plan").entries
    (decided,) = carry_out(request, detail="Outline").entries

    assert (accepted.type, accepted.kind, decided.person) == ("HIL_COMMAND", "accepted", ANN.who)
    assert (
        decided.data.items()
        >= {"agent_name": "supervisor", "command": "store plan", "result": "Outline"}.items()
    )


@pytest.mark.parametrize(
    ("first", "status", "last", "value"),
    [
        ("retry writer", "succeeded", "continue", "New"),
        ("retry writer", "failed", "continue", "Draft"),
        ("search(a)", "succeeded", "continue", "Draft"),
        ("retry writer", "succeeded", "continue: Mine", "Mine"),
    ],
)
def test_only_a_retry_that_worked_changes_the_output(first, status, last, value):
    request = shown(REVIEW)
    order(request, first)
    carry_out(request, status=status, output="New")

    order(request, last)

    assert request.ending.value == value


@pytest.mark.parametrize("seen", [1, None])
def test_an_output_that_was_not_seen_cannot_be_accepted(seen):
    request = shown(REVIEW)
    order(request, "retry writer")
    replaced = carry_out(request, output="New").superseded

    assert UNSEEN_OUTPUT in order(request, "continue", revision=seen).notice
    assert (outcome(request), replaced.content.output) == ("open", "Draft")


def test_only_the_first_command_is_claimed_and_only_once():
    request = shown(REVIEW)
    order(request, "search(a)")
    order(request, "search(b)")

    claim(request, 2)
    claim(request, 1)
    claim(request, 1, "other-token")

    assert [command.token for command in request.commands] == ["first-token", None]
    assert decisions(finish(request, 1, "other-token"), finish(request, 2)) == []
    assert decisions(finish(request, 1), finish(request, 1)) == ["tool"]


@pytest.mark.parametrize("number", [None, 0, 1])
def test_a_claim_must_name_a_command(number):
    with pytest.raises(InvalidRequest, match="number of one"):
        claim(shown(REVIEW), number)


def test_a_full_queue_still_takes_stop():
    request = shown(REVIEW)
    for _ in range(MAX_WAITING):
        order(request, "store plan")

    assert decisions(order(request, "store plan")) == ["refused"]
    assert "wait its turn" in order(request, "stop").notice


def test_the_clock_stops_while_the_agent_works():
    request = shown(REVIEW, timeout=60)

    order(request, "search(a)")
    assert request.deadline is None

    carry_out(request, after=500)
    assert request.deadline == OPENED + 560


def test_a_withdrawal_settles_every_waiting_command():
    request = shown(REVIEW)
    order(request, "search(a)")
    order(request, "continue")
    claim(request, 1)

    step = run(lifecycle.withdraw, request, "Gone")

    assert decisions(step, finish(request, 1)) == ["tool", "continue", "withdrawn"]
    assert [entry.data["status"] for entry in step.entries[:2]] == ["unknown", "failed"]
    assert outcome(request) == "withdrawn by nobody"


@pytest.mark.parametrize(
    ("default", "recorded", "ending"),
    [
        (None, "timeout", "timed_out by nobody"),
        ("continue", "continue", "answered by nobody"),
        ("stop", "stop", "rejected by nobody"),
        ("nonsense", "unknown timeout", "timed_out by nobody"),
        ("store plan", "store timeout", "timed_out by nobody"),
    ],
)
def test_a_default_is_nobodys_command_and_never_spins(default, recorded, ending):
    request, steps = shown(REVIEW.model_copy(update={"default": default}), timeout=60), []

    for _ in range(5):
        if request.is_open:
            steps.append(carry_out(request) if request.waiting_commands else run(lifecycle.expire, request))

    assert (decisions(*steps), outcome(request)) == (recorded.split(), ending)
    assert {entry.person for step in steps for entry in step.entries} == {None}


def test_a_default_does_not_accept_an_output_that_was_never_shown():
    request = shown(REVIEW.model_copy(update={"default": "continue"}), timeout=60)
    order(request, "retry writer")
    carry_out(request, output="New")

    run(lifecycle.expire, request)

    assert (request.ending.outcome, request.ending.undelivered) == ("timed_out", True)
