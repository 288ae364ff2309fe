"""exo (once orbiter) is not published as a package, so these make the calls that it makes."""

import asyncio

import pytest

from hilbot import InputTimeout, SlackHandler
from tests.adapters.examples import example


@pytest.mark.parametrize(("typed", "answer"), [("Yes", "yes"), ("no", "no")])
async def test_an_approval_is_exactly_yes_or_no_and_never_the_first_choice(slack, human, typed, answer):
    asking = asyncio.create_task(human.get_input("Large trade. Approve?", choices=["yes", "no"]))
    card = await slack.card("Large trade")

    await slack.alice.reply(card, "hmm")
    assert "decided nothing" in await slack.alice.private_notice()
    await slack.alice.reply(card, typed)

    assert await asking == answer


async def test_its_time_out_withdraws_the_card_and_a_late_click_answers_nothing(slack, anyone):
    async def call():
        async with asyncio.timeout(None) as deadline:  # As `wait_for`, with the moment in the test's hands.
            deadlines.append(deadline)
            await anyone.get_input("Which region?", ["eu", "us"])

    deadlines = []
    asking = asyncio.create_task(call())
    card = await slack.card("Which region?")

    deadlines[0].reschedule(0)

    with pytest.raises(TimeoutError):
        await asking
    await slack.message("HIL_DECISION withdrawn", thread=card)
    again = asyncio.create_task(anyone.get_input("Which region?", ["eu", "us"]))
    second = await slack.card("#2")
    await slack.alice.click(card, "eu")
    await slack.alice.private_notice()
    await slack.alice.click(second, "us")
    assert await again == "us"


async def test_the_handlers_own_time_out_raises_and_is_no_answer(slack, human):
    await human.say("Starting.")

    with pytest.raises(InputTimeout):
        await SlackHandler(timeout=2).get_input("Approve?", choices=["yes", "no"])


async def test_a_turns_parallel_questions_never_cross(slack, anyone):
    turn = asyncio.gather(
        anyone.get_input("Which region?", ["eu", "us"]),
        anyone.get_input("Which name?", None),
        anyone.get_input("Approve the trade?", choices=["yes", "no"]),
    )
    region, name, trade = [await slack.card(words) for words in ("region?", "name?", "trade?")]

    await slack.alice.reply(trade, "yes")
    assert "Several cards are open" in await slack.alice.private_notice()
    await slack.alice.click(trade, "no")
    await slack.alice.click(region, "us")
    await slack.alice.reply(name, "Ada")

    assert await turn == ["us", "Ada", "no"]


async def test_the_example(slack):
    async with example("exo_handler.py") as script:
        await slack.alice.click(await script.card(slack, "Which account"), "savings")
        await slack.alice.click(await script.card(slack, "Approve?"), "yes")

        assert await script.output() == "savings yes\n"
