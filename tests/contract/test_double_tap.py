"""The second tap on one card must not approve the card that takes its place."""

import asyncio

import pytest

from hilbot import SlackHandler, Supervisor
from tests.harness import kinds

pytestmark = pytest.mark.usefixtures("unhurried")

NEXT_CARDS = {
    "Approve": lambda human: human.approve("second"),
    "Approve all": lambda human: asyncio.gather(
        *(SlackHandler(run_id="r", batch=True).approve("second") for _ in "ab")
    ),
    "Continue": lambda human: Supervisor(handler=human).supervise("second"),
    "yes": lambda human: human.get_input("second", ["yes", "no"]),
}


async def next_card(slack, human, button="Approve"):
    first = asyncio.create_task(human.approve("first"))
    await slack.alice.click(await slack.card("first"), "Approve")
    assert await first
    return asyncio.ensure_future(NEXT_CARDS[button](human)), await slack.card("second")


@pytest.fixture
def every_card_is_new(timings):
    """A busy machine may take over a second to tap."""
    timings.reading = 60
    timings.just_decided = 60


@pytest.mark.parametrize("button", NEXT_CARDS)
async def test_it_is_refused_and_says_why(slack, human, button, every_card_is_new):
    second, card = await next_card(slack, human, button)

    await slack.alice.click(card, button, read=False)

    assert "double tap" in await slack.alice.private_notice() and set(kinds()[1:]) == {"refused"}
    await slack.bob.click(card, button, read=False)
    assert await second


async def test_a_rejection_always_counts(slack, human, every_card_is_new):
    second, card = await next_card(slack, human)

    await slack.alice.click(card, "Reject", read=False)

    assert (await second).outcome == "rejected"


async def test_a_test_that_clicks_one_card_and_at_once_the_next_passes(slack, anyone):
    second, card = await next_card(slack, anyone)

    await slack.alice.click(card, "Approve")

    assert await second and kinds() == ["approve", "approve"]
