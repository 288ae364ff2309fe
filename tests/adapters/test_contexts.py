"""A guarded tool gets its framework's own context, and Slack sees none of it."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.runnables import RunnableConfig

from hilbot import SlackHandler, require_approval
from tests.adapters import test_langgraph_middleware as langchain_script
from tests.adapters import test_openai_agents as openai_script
from tests.adapters import test_pydantic_ai as pydantic_script
from tests.harness import audit

CHAT = "PRIVATE: my card was stolen"
INSTRUCTIONS = "PRIVATE: never refund twice"


@dataclass
class Customer:
    email: str = "PRIVATE@example.com"
    refunds: list[int] = field(default_factory=list)


async def on_openai(guard, customer):
    @agents.function_tool
    @guard
    async def refund(context: agents.RunContextWrapper[Customer], amount: int) -> str:
        context.context.refunds.append(amount)
        return "Refunded."

    model = openai_script.scripted([openai_script.call(amount=5)])
    agent = agents.Agent(name="shop", instructions=INSTRUCTIONS, model=model, tools=[refund])
    return (await agents.Runner.run(agent, CHAT, context=customer)).final_output


async def on_langchain(guard, customer):
    @guard
    async def refund(amount: int, context: ToolRuntime[Customer], config: RunnableConfig) -> str:
        """Refund an order."""
        assert config["configurable"]["user"] == "PRIVATE"
        context.context.refunds.append(amount)
        return "Refunded."

    model = langchain_script.Scripted(turns=([langchain_script.call(amount=5)],))
    agent = create_agent(model, [refund], system_prompt=INSTRUCTIONS, context_schema=Customer)
    state = await agent.ainvoke({"messages": [CHAT]}, {"configurable": {"user": "PRIVATE"}}, context=customer)
    return state["messages"][-1].text


async def on_langchain_with_state(guard, customer):
    @guard
    async def refund(
        amount: int, context: Annotated[dict, InjectedState], chat: Annotated[list, InjectedState("messages")]
    ) -> str:
        """Refund an order."""
        assert context["messages"][0].text == chat[0].text == CHAT
        customer.refunds.append(amount)
        return "Refunded."

    agent = create_agent(langchain_script.Scripted(turns=([langchain_script.call(amount=5)],)), [refund])
    return (await agent.ainvoke({"messages": [CHAT]}))["messages"][-1].text


async def on_pydantic_ai(guard, customer):
    model = pydantic_script.scripted([pydantic_script.call(amount=5)])
    agent = pydantic_ai.Agent(model, instructions=INSTRUCTIONS, deps_type=Customer)

    @agent.tool
    @guard
    async def refund(context: pydantic_ai.RunContext[Customer], amount: int) -> str:
        context.deps.refunds.append(amount)
        return "Refunded."

    return (await agent.run(CHAT, deps=customer)).output


@pytest.mark.parametrize("framework", [on_openai, on_langchain, on_langchain_with_state, on_pydantic_ai])
async def test_the_context_passes_untouched_and_unseen(slack, framework, monkeypatch):
    monkeypatch.setattr(pydantic_ai, "BANNER_ENABLED", False)
    customer = Customer()
    running = asyncio.create_task(
        framework(require_approval(SlackHandler("#approvals"), editable=True), customer)
    )

    await slack.alice.click(await slack.card("refund"), "Approve")

    assert (await running, customer.refunds) == ("Refunded.", [5])
    assert audit()[0].shown["arguments"] == {"amount": 5}
    assert "context" in audit()[0].shown["omitted"]
    assert "PRIVATE" not in str([slack.calls, audit(None)])


async def test_a_context_within_another_argument_passes_too(slack):
    @require_approval(SlackHandler("#approvals"))
    async def refund(*args):
        args[0].context.refunds.append(args[1])

    customer = Customer()
    running = asyncio.create_task(refund(agents.RunContextWrapper(customer), 5))
    await slack.alice.click(await slack.card("refund"), "Approve")
    await running

    assert customer.refunds == [5]
    assert audit()[0].shown["arguments"] == {"args": ["<RunContextWrapper>", 5]}
