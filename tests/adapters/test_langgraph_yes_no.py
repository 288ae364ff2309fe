"""LangGraph's documented `if interrupt(...)`, where any text is true."""

import pytest
from langgraph.types import interrupt

from tests.adapters.test_langgraph_interrupts import graph_of, start


def deploy():
    return ["ran" if interrupt({"question": "Deploy?"}) else "skipped"]


@pytest.mark.parametrize(("button", "answer"), [("Yes", True), ("No", False)])
async def test_the_buttons_give_booleans(slack, human, button, answer):
    running = start(graph_of(lambda: [interrupt("Deploy?")]), human)

    await slack.alice.click(await slack.card("Deploy?"), button)

    assert (await running)[0] is answer


async def test_a_typed_refusal_does_not_run_the_approved_branch(slack, human):
    running = start(graph_of(deploy), human)
    card = await slack.card("Deploy?")

    for text in ("no", "reject", "false", "later", "off"):
        await slack.alice.reply(card, text)
        question = await slack.alice.private_message()
        assert question.buttons == ["No", "Send as text"]
    await slack.alice.click(question, "No")

    assert await running == ["skipped"]


async def test_its_writer_can_send_it_as_text(slack, human):
    running = start(graph_of(lambda: [interrupt("Any allergies?")]), human)

    await slack.alice.reply(await slack.card("allergies"), "No nuts")
    await slack.alice.click(await slack.alice.private_message(), "Send as text")

    assert await running == ["No nuts"]
