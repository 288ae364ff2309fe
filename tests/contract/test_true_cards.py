"""A card says what happened, and only what is known."""

import asyncio

import pytest

from hilbot import Policy, SlackHandler, Supervisor, connect
from tests.contract.test_supervising import Writer
from tests.harness import Clock, kinds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def agent(slack, clock):
    with connect(clock=clock) as connection:
        yield SlackHandler("#approvals", connection=connection)


async def abandoned(slack, asking, words):
    """The card of a keyed request, whose agent has stopped waiting."""
    task = asyncio.ensure_future(asking)
    card = await slack.card(words)
    task.cancel()
    await asyncio.wait([task])
    return card


async def test_an_approval_that_nobody_claims_says_so_until_the_agent_is_back(slack, agent, clock):
    card = await abandoned(slack, agent.authorize("pay", key="k"), "pay")

    await slack.alice.click(card, "Approve")
    await slack.until(lambda: "has not started yet" in card.text)
    clock.skipped = 61
    await slack.until(lambda: "The call never ran" in card.text)
    assert "can still run" in card.text and kinds("HIL_NOTE") == ["unclaimed"]

    await agent.report(await agent.authorize("pay", key="k"))
    await slack.until(lambda: "The call succeeded" in card.text)
    assert "never ran" not in card.text


@pytest.mark.parametrize("opened_by", ["approve", "authorize"])
async def test_a_plain_approve_is_never_said_not_to_have_run(slack, agent, clock, opened_by):
    card = await abandoned(slack, getattr(agent, opened_by)("pay", key="k"), "pay")
    witness = await abandoned(slack, agent.authorize("wipe", key="w"), "wipe")
    await slack.alice.click(card, "Approve")
    assert await agent.approve("pay", key="k")

    await slack.alice.click(witness, "Approve")
    clock.skipped = 61
    await slack.until(lambda: "never ran" in witness.text)

    assert "Approved" in card.text and "The call" not in card.text


@pytest.mark.parametrize(("button", "words"), [("Continue", "Continued by bob"), ("Stop", "Stopped by bob")])
async def test_a_reviews_first_card_shows_how_it_ended(slack, anyone, button, words):
    reviewing = asyncio.create_task(Supervisor(handler=anyone, agents=[Writer()]).supervise("Version 1"))
    root = await slack.card("Version 1")
    for version in (2, 3):
        await slack.alice.reply(root, "retry writer: shorter")
        last = await slack.card(f"Version {version}")

    await slack.bob.click(last, button)

    await slack.until(lambda: words in root.text)
    assert "Version 1" in root.text and "on a later output" in root.text and root.buttons == []
    await asyncio.gather(reviewing, return_exceptions=True)


async def test_a_refusal_shows_in_the_thread_too_when_the_card_does(slack):
    human = SlackHandler("#approvals", policy=Policy(["UALICE"]))
    asking = [asyncio.create_task(human.approve("first"))]
    root = await slack.card("first")
    asking.append(asyncio.create_task(human.approve("second")))
    broadcast = await slack.card("second")

    for person, card in ((slack.bob, root), (slack.carol, broadcast)):
        await person.click(card, "Approve")

        notices = slack._workspace.notices[person.id]
        await slack.until(lambda notices=notices: len(notices) == 2)
        assert {notice.wire.get("thread_ts") for notice in notices if notice.shown} == {None, root.ts}
        assert "not among" in await person.private_notice()
        with pytest.raises(AssertionError, match="no new notice"):
            await person.private_notice(timeout=0)
        await slack.alice.click(card, "Approve")
    assert all(await asyncio.gather(*asking))
