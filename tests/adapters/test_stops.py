"""A stop ends each framework's run, so that the model does not try again."""

import asyncio
import json

import pytest
from pydantic_ai import Agent, Tool

from hilbot import RunStopped, SlackHandler
from hilbot.adapters.claude.permission import decide_hook
from hilbot.adapters.claude.protocol import hook_reply
from hilbot.adapters.pydantic_ai import SlackApprovals
from tests.adapters.test_claude_hook import EVENTS, event
from tests.adapters.test_pydantic_ai import Shop, call, offline, scripted  # noqa: F401


async def test_pydantic_ai_raises(slack):
    shop = Shop()
    agent = Agent(
        scripted([call(order="A-1")], [call(order="A-2")]),
        tools=[Tool(shop.refund, requires_approval=True)],
        capabilities=[SlackApprovals(SlackHandler())],
    )
    running = asyncio.create_task(agent.run("Refund it"))
    await slack.alice.reply(await slack.card("refund"), "stop run: fraud")

    with pytest.raises(RunStopped, match="fraud"):
        await running
    assert shop.refunds == []


@pytest.mark.parametrize("name", EVENTS)
async def test_a_hook_ends_claudes_turn(slack, name):
    deciding = asyncio.create_task(decide_hook(SlackHandler(), json.loads(event(name)), editable=False))
    await slack.alice.reply(await slack.card("Bash"), "stop: wrong branch")

    reply = hook_reply({"hook_event_name": name}, await deciding)

    assert (reply["continue"], "wrong branch" in reply["stopReason"]) == (False, True)
    assert '"deny"' in json.dumps(reply["hookSpecificOutput"])
