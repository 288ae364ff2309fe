"""With `batch=True`, one turn's parallel tool calls share a card."""

import asyncio

import pytest

from hilbot import SlackHandler
from hilbot.adapters import openai_agents
from tests.adapters import test_langgraph_middleware as langgraph
from tests.adapters import test_openai_agents as openai
from tests.adapters import test_pydantic_ai as pydantic
from tests.adapters.test_pydantic_ai import offline  # noqa: F401

ORDERS = ["A", "B", "C"]


async def approve_all(slack, run):
    running = asyncio.ensure_future(run)
    await slack.alice.click(await slack.card("3 × refund"), "Approve all")
    await running
    await slack.message("3 calls succeeded.")


async def test_pydantic_ai(slack):
    shop, turn = pydantic.Shop(), [pydantic.call(call_id=order, order=order) for order in ORDERS]

    await approve_all(slack, shop.agent(SlackHandler(batch=True), turn).run("Go"))

    assert sorted(shop.refunds) == [(order, 10) for order in ORDERS]


async def test_openai_agents(slack):
    shop, human = openai.Shop(), SlackHandler(batch=True)
    agent = shop.agent(human, [openai.call(call_id=order, order=order) for order in ORDERS])

    await approve_all(slack, openai_agents.run(agent, "Go", handler=human))

    assert sorted(shop.refunds) == [(order, 10) for order in ORDERS]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
async def test_langgraph(slack, mode):
    shop, turn = langgraph.Shop(mode), [langgraph.call(call_id=order, order=order) for order in ORDERS]

    await approve_all(slack, shop.start(SlackHandler(batch=True), turn))

    assert sorted(shop.refunds) == [(order, 10) for order in ORDERS]
