"""A person's file reaches the model through the adapters' `human_input` tools."""

import asyncio

from mcp import Client

from hilbot.adapters.calls import human_input
from hilbot.adapters.mcp import create_server

SKIP = ("skip.csv", b"A-17")
ANSWER = "all but these\n\nThe person attached skip.csv:\nA-17"


async def test_the_tool_that_frameworks_share_quotes_a_file(slack, human):
    asking = asyncio.create_task(human_input(human, "Which orders?", None))

    await slack.alice.reply(await slack.card("Which orders?"), "all but these", file=SKIP)

    assert await asking == ANSWER


async def test_over_mcp_a_question_takes_a_file_and_an_approval_says_that_it_cannot(slack, human):
    async with Client(create_server(human)) as client:
        asking = asyncio.create_task(client.call_tool("human_input", {"prompt": "Which orders?"}))
        await slack.alice.reply(await slack.card("Which orders?"), "all but these", file=SKIP)
        assert (await asking).content[0].text == ANSWER

        asking = asyncio.create_task(client.call_tool("request_approval", {"action": "refund"}))
        await slack.alice.reply(await slack.card("refund"), "reject", file=SKIP)
        assert "only text" in await slack.alice.private_notice()
        await asking
