"""Which card a typed reply is for. Every reply here is typed at the time 50."""

import pytest

from hilbot.core.actions import Answer, Approve, Order, Reject
from hilbot.core.kinds.question import Question
from hilbot.core.reply_targets import Reading
from hilbot.core.results import Ending
from tests.core.scene import APPROVAL, CHOICE, FORM, FREE_TEXT, REVIEW, shown, typed


def card(content, since=10, until=None):
    ending = until and Ending(outcome="withdrawn", at=until)
    return shown(content, first_shown=since, closed=until, ending=ending)


def read(text, cards):
    numbered = [each.model_copy(update={"number": number}) for number, each in enumerate(cards, 1)]
    return typed(text, *numbered, at=50)


@pytest.mark.parametrize(
    ("cards", "text", "number", "action"),
    [
        ([card(APPROVAL)], "yes", 1, Approve()),
        ([card(CHOICE)], "US", 1, Answer("us")),
        ([card(FREE_TEXT)], "#1: because ", 1, Answer("because")),
        ([card(REVIEW)], "anything", 1, Order("anything")),
        ([card(APPROVAL), card(APPROVAL)], "#2 yes", 2, Approve()),
        ([card(APPROVAL, until=20), card(APPROVAL)], "reject: why", 2, Reject("why")),
        ([card(CHOICE, until=60), card(CHOICE, since=70)], "eu", 1, Answer("eu")),
    ],
)
def test_a_reply_answers_the_card_that_was_open(cards, text, number, action):
    reading = read(text, cards)

    assert (reading.request.number, reading.action) == (number, action)


@pytest.mark.parametrize(
    ("cards", "text", "hint"),
    [
        ([card(APPROVAL)], "maybe", "`#1 approve`"),
        ([card(CHOICE)], "asia", "Pick a choice"),
        ([card(FREE_TEXT)], "", "Type the answer"),
        ([card(FORM)], "Ann", "fill in the form"),
        ([card(CHOICE), card(APPROVAL)], "yes", "(#1, #2)"),
        ([card(APPROVAL, until=20), card(APPROVAL)], "yes", "`#2 approve`"),
        ([card(APPROVAL, until=20), card(APPROVAL)], "#1 yes", "#1 had already ended"),
        ([card(APPROVAL), card(APPROVAL, since=60)], "#2 yes", "No card #2 was open"),
        ([card(APPROVAL)], "#9 yes", "No card #9 was open"),
        ([card(APPROVAL, until=20)], "approve", "already ended"),
        ([card(CHOICE, until=20)], "#1 eu", "already ended"),
        ([card(REVIEW, until=20)], "continue", "already ended"),
    ],
)
def test_a_reply_that_decides_nothing_gets_a_hint(cards, text, hint):
    reading = read(text, cards)

    assert reading.action is None
    assert hint in reading.hint


@pytest.mark.parametrize(
    ("cards", "text"),
    [
        ([], "yes"),
        ([card(APPROVAL, since=None)], "yes"),
        ([card(APPROVAL, since=60)], "#1 yes"),
        ([card(REVIEW, until=20)], "nice work"),
        ([card(FREE_TEXT, until=20)], "#1 was a good question"),
    ],
)
def test_with_nothing_open_a_reply_is_talk(cards, text):
    assert read(text, cards) == Reading()


@pytest.mark.parametrize("choice", ["#412", "#1 priority"])
def test_a_choice_that_opens_with_a_number_sign_can_be_typed(choice):
    question = Question(prompt="Which?", choices=["#412", "#1 priority", "priority"])

    assert read(choice, [card(question)]).action == Answer(choice)


@pytest.mark.parametrize(
    "text",
    [
        "#1 reject: too big, #2 reject: duplicate",
        "#1 reject: too big\n2 reject: duplicate",
        "#1 reject: too big, and reject 2",
        "＃１ reject：＃２ too",
        "#1 approve #2 approve",
        "#1, #2 approve",
        "#1 reject 2 and 3",
    ],
)
@pytest.mark.parametrize("first", [APPROVAL, FREE_TEXT, REVIEW])
def test_a_reply_that_names_another_open_card_is_not_taken_in_part(first, text):
    reading = read(text, [card(first), card(APPROVAL)])

    assert reading.action is None and "also names #2" in reading.hint


@pytest.mark.parametrize("why", ["like #2", "see #412", "#1 is too big", "3 is too many"])
def test_a_reason_may_hold_any_other_number(why):
    cards = [card(APPROVAL), card(APPROVAL, until=20), card(APPROVAL)]

    assert read(f"#1 reject: {why}", cards).action == Reject(why)
