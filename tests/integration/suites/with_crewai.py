"""Run by check_crewai.py."""

import asyncio
import json

import pytest
from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import BaseTool
from pydantic import BaseModel

from hilbot import InvalidRequest, RunStopped, SlackHandler, run_context
from hilbot.adapters.crewai import guard, human_input_tool, stoppable
from tests.adapters.examples import example
from tests.adapters.reviewing import Amount, cards, edit, errors_of_edit, reject, results, with_a_deadline
from tests.harness import audit
from tests.integration.suites.people import tell_and_approve

either_protocol = pytest.mark.parametrize("native", [True, False], ids=["tool calls", "text"])


def call(name="refund", **arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


class Scripted(BaseLLM):
    """Makes each turn's calls, and keeps all that it was told."""

    turns: list
    native: bool
    told: list = []

    def supports_function_calling(self):
        return self.native

    def call(self, messages, *_, **__):
        self.told.append("\n".join(str(message["content"]) for message in messages))
        if not self.turns:
            return "Final Answer: Done"
        turn = self.turns.pop(0)
        if self.native:
            return [{"id": f"call-{len(self.told)}-{n}", "function": made} for n, made in enumerate(turn)]
        return f"Thought: Go\nAction: {turn[0]['name']}\nAction Input: {turn[0]['arguments']}"


class Order(BaseModel):
    order: str
    amount: Amount = 10


class Shop:
    def __init__(self):
        self.refunds = []

    def start(self, human, *turns, native=True, **options):
        refunds = self.refunds

        class Refund(BaseTool):
            name: str = "refund"
            description: str = "Refund an order."
            args_schema: type[BaseModel] = Order

            def _run(self, order, amount):
                refunds.append((order, amount))
                if order == "broken":
                    raise OSError("The bank is down")
                return f"Refunded {amount}."

        self.model = Scripted(model="scripted", turns=list(turns), native=native)
        tools = [guard(Refund(), human, editable=True, **options), human_input_tool(human)]
        agent = Agent(role="Support", goal="Help", backstory="Careful", llm=self.model, tools=tools)
        crew = Crew(
            agents=[agent], tasks=[Task(description="Go", expected_output="Text", agent=agent)], cache=True
        )

        async def last_told():
            with run_context("ticket-7"), stoppable():
                await crew.kickoff_async()
            return self.model.told[-1]

        return asyncio.create_task(last_told())


@pytest.fixture
def shop():
    return Shop()


@either_protocol
async def test_calls_are_approved_edited_and_rejected(slack, human, shop, native):
    running = shop.start(human, *([call(order=order)] for order in ("A-1", "B-2", "C-3")), native=native)
    await tell_and_approve(slack, await slack.card("A-1"), "be polite")
    assert await errors_of_edit(slack, await slack.card("B-2"), {"amount": 500})
    await edit(slack, await slack.card("B-2"), {"amount": 7})
    await reject(slack, await slack.card("C-3"), "Too old")

    told = await running

    assert shop.refunds == [("A-1", 10), ("B-2", 7)]
    assert "be polite" in told and '{"amount": 7}' in told and "Too old" in told
    assert results() == ["succeeded"] * 2


async def test_parallel_calls_share_the_runs_thread_and_a_repeat_is_not_cached(slack, human, shop):
    running = shop.start(human, [call(order="A-1"), call(order="B-2")], [call(order="A-1")])
    for number in ("#1", "#2", "#3"):
        await slack.alice.click(await slack.card(number), "Approve")
    await running

    assert len(shop.refunds) == 3
    assert {event.run_id for event in audit("HIL_REQUEST")} == {"ticket-7"}


async def test_an_edit_that_a_validator_refuses_is_asked_again(slack, human, shop):
    running = shop.start(
        human, [call(order="A-1", amount=1)], [call(order="B-2")], when=lambda given: given["amount"] > 5
    )
    await edit(slack, await slack.card("B-2"), {"amount": 13})
    await slack.alice.click(await slack.card("#2"), "Approve")
    await running

    assert (shop.refunds, results()) == ([("A-1", 1), ("B-2", 10)], ["failed", "succeeded"])


@either_protocol
async def test_a_call_that_fails_runs_once_and_is_recorded(slack, human, shop, native):
    running = shop.start(human, [call(order="broken")], native=native)
    await slack.alice.click(await slack.card("broken"), "Approve")

    assert "The bank is down" in await running
    assert (len(shop.refunds), cards(), results()) == (1, 1, ["failed"])


async def test_a_time_out_is_no_rejection(slack, shop):
    async with with_a_deadline(slack) as (human, let_pass):
        running = shop.start(human, [call(order="A-1")])
        await let_pass(await slack.card("A-1"))

        assert "timed out" in await running
    assert shop.refunds == []


async def test_nothing_runs_if_nobody_can_be_asked(slack, human, shop):
    assert "did not run" in await shop.start(SlackHandler("#no-such-channel"), [call(order="A-1")])
    await shop.start(human, [call(order="A-1")], when=lambda given: given["misspelt"])

    assert shop.refunds == []


@either_protocol
@pytest.mark.parametrize("first", [call(order="A-1"), call("human_input", prompt="Which?")])
async def test_a_stop_ends_the_crew(slack, human, shop, first, native):
    running = shop.start(human, [first], [call(order="B-2")], native=native)
    await slack.alice.reply(await slack.card("#1"), "stop run: fraud")

    with pytest.raises(RunStopped, match="fraud"):
        await running
    assert (shop.refunds, len(shop.model.told)) == ([], 1)


def test_bad_input_is_refused():
    with pytest.raises(InvalidRequest, match="@tool"):
        guard(print, SlackHandler())
    with pytest.raises(InvalidRequest, match="wait=True"):
        human_input_tool(SlackHandler(wait=False))


async def test_the_example(slack):
    async with example("crewai_crew.py") as script:
        await slack.alice.click(await script.card(slack, "Which order"), "B-42")
        await slack.alice.click(await script.card(slack, "refund"), "Approve")

        assert "Refunded 40 on B-42.\n" in await script.output()
