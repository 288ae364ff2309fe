"""Graphs that were written for Agent Inbox."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt

from hilbot import ApprovalDenied
from hilbot.adapters.langgraph import run
from tests.adapters.examples import example
from tests.adapters.reviewing import cards, edit, reject, results, with_a_deadline
from tests.adapters.test_langgraph_interrupts import graph_of, start
from tests.adapters.test_langgraph_middleware import GO, THREAD, Scripted, call

ALL = "accept edit respond ignore"
IGNORED = {"type": "ignore", "args": None}


def request(allowed=ALL, action="refund", **arguments):
    return {
        "action_request": {"action": action, "args": arguments},
        "config": {f"allow_{kind}": kind in allowed for kind in ALL.split()},
        "description": "Please review",
    }


def asking(value, human):
    return start(graph_of(lambda: interrupt(value)), human)


def approved(kind, **arguments):
    return {"type": kind, "args": {"action": "refund", "args": arguments}}


async def test_each_request_gets_a_card_and_the_answers_keep_their_order(slack, human):
    running = asking([request(order=order, amount=10) for order in ("A-1", "B-2", "C-3", "D-4")], human)

    await reject(slack, await slack.card("D-4"), "Offer a voucher")
    await slack.alice.click(await slack.card("C-3"), "Reject")
    await edit(slack, await slack.card("B-2"), {"amount": 7})
    await slack.alice.click(await slack.card("A-1"), "Approve")

    assert await running == [
        approved("accept", order="A-1", amount=10),
        approved("edit", order="B-2", amount=7),
        IGNORED,
        {"type": "response", "args": "Offer a voucher"},
    ]
    assert results() == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("allowed", "button", "answer"),
    [
        ("edit", "Approve", approved("edit", order="A-1")),
        (
            "accept respond",
            "Reject",
            {"type": "response", "args": "refund did not run: a person rejected it."},
        ),
        ("ignore", "Ignore", IGNORED),
    ],
)
async def test_only_an_allowed_answer_is_given(slack, human, allowed, button, answer):
    running = asking(request(allowed, order="A-1"), human)
    card = await slack.card("Please review")
    assert ("Edit" in card.buttons) == ("edit" in allowed)

    await slack.alice.click(card, button)

    assert await running == [answer]


async def test_a_rejection_that_the_graph_cannot_take_raises(slack, human):
    running = asking([request("accept")], human)
    await slack.alice.click(await slack.card("refund"), "Reject")

    with pytest.raises(ApprovalDenied):
        await running


async def test_a_time_out_is_told_as_one(slack):
    async with with_a_deadline(slack) as (human, let_pass):
        running = asking([request()], human)
        await let_pass(await slack.card("refund"))

        [answer] = await running

    assert answer["type"] == "response" and "timed out" in answer["args"]


@pytest.mark.parametrize(
    ("typed", "answer"), [("Friday", {"type": "response", "args": "Friday"}), ("Ignore", IGNORED)]
)
async def test_a_request_with_nothing_to_accept_is_a_question(slack, human, typed, answer):
    running = asking([request("respond ignore", "Question", question="Which day?")], human)
    await slack.alice.reply(await slack.card("Which day?"), typed)

    assert await running == [answer]


async def test_a_tool_that_wraps_another_gets_one_card_a_call_and_a_result(slack, human):
    refunds = []

    @tool
    def refund(amount: int) -> str:
        """Refund."""
        refunds.append(amount)
        return "Refunded."

    @tool("refund", args_schema=refund.args_schema)
    def reviewed(config: RunnableConfig, **arguments):
        """Refund."""
        [answer] = interrupt([request(**arguments)])
        return refund.invoke(answer["args"]["args"], config) if answer["args"] else "Ignored."

    turns = [[call(call_id=f"call-{amount}", amount=amount)] for amount in (1, 2, 3)]
    agent = create_agent(Scripted(turns=turns), [reviewed], checkpointer=InMemorySaver())
    running = asyncio.create_task(run(agent, GO, THREAD, handler=human))
    await edit(slack, await slack.card("#1"), {"amount": 7})
    await slack.alice.click(await slack.card("#2"), "Approve")
    await slack.alice.click(await slack.card("#3"), "Reject")
    await running

    assert (refunds, results(), cards()) == ([7, 2], ["succeeded"] * 2, 3)


async def test_the_example(slack):
    async with example("langgraph_inbox.py") as script:
        await edit(slack, await script.card(slack, "send_email"), {"subject": "Sorry"})

        assert await script.output() == "Sent “Sorry” to customer@example.com\n"
    assert results() == ["succeeded"]
