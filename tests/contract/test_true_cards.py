"""A card says what happened, and only what is known."""

import asyncio
from contextlib import ExitStack

import pytest

from hilbot import Policy, SlackHandler, Supervisor, connect
from tests.contract.test_supervising import Writer
from tests.harness import ServerInThread, kinds


@pytest.fixture
def agent(slack):
    """Makes the handler of another process of one agent. Closing its connection ends that process."""
    with ServerInThread(hilbot_lease_seconds=1) as server, ExitStack() as stack:
        token = server.token()

        def start():
            connection = stack.enter_context(connect(url=server.url, token=token))
            return SlackHandler("#approvals", run_id="run", connection=connection)

        yield start


async def abandoned(slack, handler, method, action, **options):
    """The card of a keyed request, whose agent is gone."""
    async with handler.connection:
        task = asyncio.ensure_future(getattr(handler, method)(action, key=action, **options))
        card = await slack.card(action)
        task.cancel()
        await asyncio.wait([task])
    return card


@pytest.mark.parametrize(("method", "options"), [("authorize", {}), ("approve", {"will_claim": True})])
async def test_an_approval_whose_agent_is_gone_says_so_until_it_is_back(slack, agent, method, options):
    card = await abandoned(slack, agent(), method, "pay", **options)

    await slack.alice.click(card, "Approve")
    await slack.until(lambda: "The call never ran" in card.text)
    assert "can still run" in card.text and kinds("HIL_NOTE") == ["unclaimed"]

    back = agent()
    await back.report(await back.authorize("pay", key="pay"))
    await slack.until(lambda: "The call succeeded" in card.text)
    assert "never ran" not in card.text


async def test_never_ran_is_not_said_of_a_plain_approve_or_while_the_agent_lives(slack, agent):
    live = agent()
    plain = await abandoned(slack, agent(), "approve", "pay")
    collected = await abandoned(slack, agent(), "authorize", "mail")
    asking = asyncio.create_task(live.approve("ship", key="ship", will_claim=True))
    waiting, witness = await slack.card("ship"), await abandoned(slack, agent(), "authorize", "wipe")
    collecting = asyncio.create_task(live.approve("mail", key="mail"))

    for card in (plain, collected, waiting):
        await slack.alice.click(card, "Approve")
    assert await asking and await collecting
    await slack.alice.click(witness, "Approve")
    await slack.until(lambda: "never ran" in witness.text)

    assert all("Approved" in card.text and "The call" not in card.text for card in (plain, collected))
    assert "has not started yet" in waiting.text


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
