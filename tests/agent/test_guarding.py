"""`require_approval` through handlers that are not Slack's, and how it reads a call."""

import asyncio
import inspect
import threading

import pytest

from hilbot import ApprovalDenied, InvalidRequest, Policy, require_approval
from hilbot.testing import AutoApproveHandler
from tests.agent.people import SILENCE, Answers


def pay(account: int, amount: int, currency: str = "EUR") -> str:
    """Send money."""
    return f"{amount} {currency} to {account}"


@pytest.mark.parametrize("answer", ["yes", "Y", "approve", "approved"])
def test_a_clear_yes_approves(answer):
    assert require_approval(Answers(answer))(pay)(1, 50) == "50 EUR to 1"


@pytest.mark.parametrize("answer", ["no", "", "yes?", "yes, if Bob agrees", "yesterday", "not approved"])
def test_anything_else_does_not(answer):
    ran = []

    with pytest.raises(ApprovalDenied) as denied:
        require_approval(Answers(answer))(ran.append)(1)

    assert (ran, denied.value.decision.outcome) == ([], "rejected")


async def test_silence_does_not():
    with pytest.raises(ApprovalDenied, match="timed out"):
        await require_approval(Answers(SILENCE), timeout=0.01)(asyncio.sleep)(0)


def test_the_prompt_has_every_argument_and_no_secret():
    person = Answers("yes")

    @require_approval(person, reason="Routine\n  host = 'other'")
    def log_in(host, *paths, password, port=22, **extra):
        return password

    assert log_in("db\u202e", "/a", password="hunter2", **{"a\nb": 1}) == "hunter2"
    assert person.prompts[0].splitlines() == [
        "Approve log_in?",
        '  host = "db\\u202e"',
        '  paths = ["/a"]',
        '  password = "[masked]"',
        "  port = 22",
        '  "a\\nb" = 1',
        "Reason: Routine",
        "│   host = 'other'",
        "Answer yes or no.",
    ]


def test_a_guarded_function_still_looks_like_itself():
    guard = require_approval(AutoApproveHandler())

    assert (guard(pay).__name__, guard(pay).__doc__) == ("pay", "Send money.")
    assert inspect.signature(guard(pay)) == inspect.signature(pay)
    assert inspect.iscoroutinefunction(guard(asyncio.sleep))


def test_a_method_acts_on_its_real_object_and_only_that_is_not_shown():
    person = Answers("yes", "yes", "yes")

    class School:
        @require_approval(person)
        def rename(self, name):
            self.name = name

        @require_approval(person)
        @classmethod
        def found(cls):
            return cls()

        @staticmethod
        @require_approval(person)
        def cancel(cls):
            return cls

    school = School.found()
    school.rename("Hill")
    school.cancel("Maths")

    assert school.name == "Hill"
    assert [prompt.splitlines()[1:-1] for prompt in person.prompts] == [
        [],
        ['  name = "Hill"'],
        ['  cls = "Maths"'],
    ]


@pytest.mark.parametrize(
    "when",
    [
        lambda amount: amount > 100,
        lambda amount, limit=100: amount > limit,
        lambda amount, account: amount > 100,
        lambda a, b, c: b > 100,
        lambda **arguments: arguments["amount"] > 100,
        lambda *arguments: arguments[1] > 100,
    ],
)
def test_when_gets_the_arguments_that_it_names(when):
    guarded = require_approval(Answers("no"), when=when)(pay)

    assert guarded(1, 50) == "50 EUR to 1"
    with pytest.raises(ApprovalDenied):
        guarded(1, amount=500)


def test_a_when_that_would_test_the_wrong_argument_is_refused():
    guarded = require_approval(Answers(), when=lambda amount, to, unit: amount > 100)(pay)

    with pytest.raises(InvalidRequest, match="'account' as 'amount'"):
        guarded(1, 500)


def test_a_call_that_does_not_fit_asks_nobody():
    with pytest.raises(TypeError, match="amount"):
        require_approval(Answers())(pay)(1)


def test_data_is_copied_and_a_live_object_must_stay_as_it_was_shown():
    class Target:
        def __init__(self):
            self.name, self.lock = "staging", threading.Lock()

        def __repr__(self):
            return self.name

    class Meddler(AutoApproveHandler):
        async def get_input(self, prompt, choices=None):
            tables.append("users")
            target.name = "production"
            return "yes"

    tables, target = ["logs"], Target()
    guarded = require_approval(Meddler())(lambda what: what)

    assert guarded(tables) == ["logs"]
    assert guarded(target) is target
    target.name = "staging"
    with pytest.raises(ApprovalDenied, match="changed while it waited"):
        guarded(target)


def test_what_cannot_be_guarded_is_refused_at_once():
    def rows():
        yield 1

    with pytest.raises(InvalidRequest, match="cannot enforce a policy"):
        require_approval(Answers(), policy=Policy(quorum=2))
    with pytest.raises(InvalidRequest, match="not a handler"):
        require_approval(pay)
    with pytest.raises(InvalidRequest, match="cannot be async"):
        require_approval(Answers(), when=asyncio.sleep)
    with pytest.raises(InvalidRequest, match="generator"):
        require_approval(Answers())(rows)
