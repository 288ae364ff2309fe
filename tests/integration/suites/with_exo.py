"""Run by check_exo.py."""

import asyncio
import json

import pytest
from exo import Agent, Tool, ToolContext, run, tool
from exo.tool import ToolError
from exo.types import AgentOutput, ToolCall

from hilbot import RunStopped, SlackHandler
from hilbot.adapters.exo import HumanInputTool, guard, stoppable
from tests.adapters.examples import example
from tests.adapters.reviewing import edit, reject, results, with_a_deadline

either_mode = pytest.mark.parametrize("ptc", [False, True])


class Reply(AgentOutput):
    content: str = ""


def call(name="refund", **arguments):
    return name, json.dumps(arguments)


class Shop:
    """Also the model, which makes each turn's calls and then repeats all that it was told."""

    def __init__(self):
        self.refunds, self.offered = [], []

    async def complete(self, messages, tools, **_):
        self.offered.append({schema["function"]["name"] for schema in tools})
        if turn := next(self._turns, None):
            return Reply(
                tool_calls=[ToolCall(id=str(n), name=c[0], arguments=c[1]) for n, c in enumerate(turn)]
            )
        return Reply(content="\n".join(m.error or m.content for m in messages if m.role == "tool"))

    def start(self, human, *turns, ptc=False):
        @tool
        def refund(ctx: ToolContext, order: str, amount: int = 10) -> str:
            """Refund an order."""
            if order == "broken":
                raise OSError("The bank is down")
            self.refunds.append((order, amount))
            return f"{ctx.agent_name} refunded {amount}."

        @tool
        def look_up(order: str) -> str:
            """Needs no approval."""
            return order

        tools = [refund, look_up, HumanInputTool(handler=human)]
        agent = guard(
            Agent(name="support", tools=tools, hitl_tools=["refund"], ptc=ptc), human, editable=True
        )
        self._turns = iter(turns)

        async def last_words():
            with stoppable():
                return (await run(agent, "Go", provider=self)).output

        return asyncio.create_task(last_words())


@pytest.fixture
def shop():
    return Shop()


@either_mode
async def test_calls_are_approved_edited_and_rejected(slack, human, shop, ptc):
    turn = [call(order=order) for order in ("A-1", "B-2", "broken")]
    running = shop.start(human, [call("human_input", prompt="Which?", choices=["eu", "us"])], turn, ptc=ptc)
    await slack.alice.click(await slack.card("Which?"), "us")
    await reject(slack, await slack.card("A-1"), "Too old")
    await edit(slack, await slack.card("B-2"), {"amount": 7})
    await slack.alice.click(await slack.card("broken"), "Approve")

    told = await running

    assert (
        told.startswith("us\n")
        and "Too old" in told
        and '{"amount": 7}' in told
        and "support refunded 7" in told
    )
    assert (shop.refunds, sorted(results())) == ([("B-2", 7)], ["failed", "succeeded"])
    assert {"human_input", "refund"} <= shop.offered[0] and ("look_up" in shop.offered[0]) != ptc


async def test_the_tool_is_exos_and_so_is_its_error(slack):
    async with with_a_deadline(slack) as (human, let_pass):
        asking = HumanInputTool(handler=human)
        running = asyncio.create_task(asking.execute(prompt="Which?"))
        await let_pass(await slack.card("Which?"))

        with pytest.raises(ToolError, match="timed out"):
            await running
    assert isinstance(asking, Tool)


async def test_nothing_runs_if_nobody_can_be_asked(slack, human, shop):
    assert "did not run" in await shop.start(SlackHandler("#no-such-channel"), [call(order="A-1")])
    assert shop.refunds == []


@pytest.mark.parametrize("first", [call(order="A-1"), call("human_input", prompt="Which?")])
async def test_a_stop_ends_the_run(slack, human, shop, first):
    running = shop.start(human, [first], [call(order="B-2")])
    await slack.alice.reply(await slack.card("#1"), "stop run: fraud")

    with pytest.raises(RunStopped, match="fraud"):
        await running
    assert (shop.refunds, len(shop.offered)) == ([], 1)


async def test_the_example(slack):
    async with example("exo_agent.py") as script:
        await slack.alice.click(await script.card(slack, "Which order"), "B-42")
        await slack.alice.click(await script.card(slack, "refund"), "Approve")

        assert await script.output() == "Refunded 40 on B-42.\n"
