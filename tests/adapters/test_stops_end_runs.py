"""A stop ends the run in LangGraph, the OpenAI Agents SDK and lazybridge, whatever card is open."""

import asyncio

import pytest
from langchain.agents.middleware import ToolRetryMiddleware
from langgraph.types import interrupt
from lazybridge.ext import approval

from hilbot import RunStopped
from hilbot.adapters import lazybridge
from tests.adapters import test_langgraph_inbox as inbox
from tests.adapters import test_langgraph_interrupts as interrupts
from tests.adapters import test_langgraph_middleware as middleware
from tests.adapters import test_lazybridge_tools as tool_loop
from tests.adapters import test_openai_agents as openai
from tests.adapters.reviewing import cards, results

QUESTION = {"name": "human_input", "prompt": "Which order?"}
either_card = pytest.mark.parametrize("first", [{"order": "A-1"}, QUESTION], ids=["approval", "question"])


async def stop(slack):
    await slack.alice.reply(await slack.card("#1"), "stop run: fraud")


async def assert_it_raises(slack, running):
    await stop(slack)
    with pytest.raises(RunStopped, match="fraud"):
        await running
    assert (cards(), results()) == (1, [])


@either_card
@pytest.mark.parametrize("mode", ["batched", "per_call"])
async def test_a_langchain_agent(slack, human, mode, first):
    await assert_it_raises(slack, middleware.Shop(mode).start(human, [middleware.call(**first)]))


async def test_a_langchain_agent_that_turns_errors_into_results(slack, human):
    retry = ToolRetryMiddleware(max_retries=0)

    await assert_it_raises(
        slack, middleware.Shop("batched").start(human, [middleware.call(**QUESTION)], also=[retry])
    )


@pytest.mark.parametrize("value", ["Which region?", [inbox.request()], [inbox.request("respond")]])
async def test_a_graphs_own_interrupt(slack, human, value):
    await assert_it_raises(slack, interrupts.start(interrupts.graph_of(lambda: [interrupt(value)]), human))


@either_card
async def test_an_openai_agent(slack, human, first):
    await assert_it_raises(slack, openai.Shop().start(human, [openai.call(**first)]))


@pytest.mark.parametrize("gate_class", [approval.TieredGate, lazybridge.TieredGate, None])
async def test_lazybridges_tool_loop(slack, human, gate_class):
    ran = []

    def drop(table: str) -> None:
        """Drop a table."""
        ran.append(table)

    def tidy() -> None:
        """A tool that needs no approval."""
        ran.append("tidy")

    rules = (approval.Rule("ask", "drop"), approval.Rule("allow", "tidy"))
    gate = gate_class and gate_class(channel=lazybridge.SlackChannel(human), rules=rules)
    first = ("drop", {"table": "logs"}) if gate else ("human_input", {"prompt": "Which table?"})
    running = tool_loop.start(
        first, ("tidy", {}), tools=[drop, tidy, lazybridge.human_input_tool(human)], gate=gate
    )
    await stop(slack)

    envelope = await running
    assert ran == []
    assert "fraud" in envelope.error.message


@pytest.mark.parametrize("make", [lazybridge.human_agent, lazybridge.supervisor_agent])
async def test_lazybridges_human_agents(slack, human, make):
    running = asyncio.create_task(make(handler=human).run("A draft"))
    await stop(slack)

    error = (await running).error
    assert (error.type, "fraud" in error.message) == ("RunStopped", True)
