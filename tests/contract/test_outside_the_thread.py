"""What people type in the channel's own box, under a card."""

import asyncio

from hilbot import SlackHandler
from tests.harness import outbox_size


async def test_an_answer_in_the_channel_gets_a_private_pointer_and_talk_gets_none(slack, connection):
    human = SlackHandler("#approvals", connection=connection)
    approving = asyncio.create_task(human.approve("refund", {"amount": 5}))
    approval = await slack.card("refund")
    asking = asyncio.create_task(human.get_input("Where?", ["Europe", "Asia"]))
    question = await slack.card("Where?")
    await slack.until(lambda: outbox_size() == 0)

    await slack.alice.post("#general", "no")
    for talk in ("no idea where lunch is", "stop by my desk", "// no", "Morning!", "#1 is odd"):
        await slack.alice.post("#approvals", talk)
    await slack.alice.post("#approvals", "asia")
    pointer = await slack.alice.private_message()
    assert pointer.links == [question.permalink] and pointer.thread_ts is None

    for typed in ("no", "Yes!", "reject too much", "#1 approve", "stop run now", "#1: no way"):
        await slack.alice.post("#approvals", typed)
        pointer = await slack.alice.private_message()
        assert "decided nothing" in pointer.text and approval.permalink.partition("?")[0] in pointer.links

    await slack.alice.click(approval, "Approve")
    await slack.alice.click(question, "Europe")
    assert (await approving).approved and await asking == "Europe"
