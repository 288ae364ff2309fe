"""A note on an approval reaches the model, wherever the framework has a way to pass it on."""

import asyncio
import json

import pytest
from agents import Agent, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message

from hilbot.adapters import openai_agents
from tests.adapters import test_langgraph_middleware as langgraph
from tests.adapters import test_openai_agents as openai
from tests.adapters import test_pydantic_ai as pydantic
from tests.adapters.examples import WAIT_SECONDS
from tests.adapters.test_claude_hook import event
from tests.adapters.test_pydantic_ai import offline  # noqa: F401
from tests.harness import hilbot

NOTE = "Their note: tell the customer"


async def approve_with_a_note(slack):
    card = await slack.card(timeout=WAIT_SECONDS)
    await slack.connected()
    await slack.alice.reply(card, "approve: tell the customer")
    await slack.alice.click(await slack.alice.private_message(), "Approve as shown")


@pytest.mark.parametrize("mode", ["batched", "per_call"])
async def test_langgraph(slack, human, mode):
    running = langgraph.Shop(mode).start(human, [langgraph.call(order="A")])

    await approve_with_a_note(slack)

    assert await running == f"Refunded 10.\n\nA person approved refund. {NOTE}"


async def test_pydantic_ai(slack, human):
    running = pydantic.Shop().start(human, [pydantic.call(order="A")])

    await approve_with_a_note(slack)

    told = (await running).output
    assert "Refunded 10." in told and NOTE in told


@pytest.mark.parametrize(
    ("behaviour", "ending"), [("run_llm_again", NOTE), ("stop_on_first_tool", "Refunded")]
)
async def test_openai_agents(slack, human, behaviour, ending):
    @function_tool(needs_approval=True)
    def refund() -> str:
        return "Refunded"

    def reply(request):
        return [assistant_message(request.input[-1]["content"])] if request.input[1:] else [openai.call()]

    model = ScriptedModel([ModelStep.respond(reply)] * 2)
    agent = Agent("support", model=model, tools=[refund], tool_use_behavior=behaviour)
    running = asyncio.create_task(openai_agents.run(agent, "Go", handler=human))

    await approve_with_a_note(slack)

    assert (await running).final_output.endswith(ending)


async def test_the_hook(slack):
    running = asyncio.create_task(hilbot("hook", stdin=event("PreToolUse")))

    await approve_with_a_note(slack)

    reply = json.loads((await running)[1])["hookSpecificOutput"]
    assert reply["permissionDecision"] == "allow" and NOTE in reply["additionalContext"]
