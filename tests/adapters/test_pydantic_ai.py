import asyncio
from typing import Annotated

import pydantic_ai
import pytest
from pydantic import BaseModel, Field
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    ModelMessagesTypeAdapter,
    ModelResponse,
    ModelRetry,
    RunContext,
    TextPart,
    Tool,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel

from hilbot import ConsoleHandler, InvalidRequest, SlackHandler
from hilbot.adapters.pydantic_ai import SlackApprovals, human_input_tool
from tests.adapters.examples import example
from tests.adapters.reviewing import Amount, cards, edit, errors_of_edit, reject, results, with_a_deadline
from tests.harness import audit


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(pydantic_ai, "BANNER_ENABLED", False)
    monkeypatch.setattr(pydantic_ai.models, "ALLOW_MODEL_REQUESTS", False)


def call(name="refund", call_id="call-1", **arguments):
    return ToolCallPart(name, arguments, call_id)


def scripted(*turns):
    """Makes each turn's calls, and then repeats what it was told last."""

    def reply(messages, info):
        taken = [index for index, message in enumerate(messages) if isinstance(message, ModelResponse)]
        if len(taken) < len(turns):
            return ModelResponse(list(turns[len(taken)]))
        told = [str(part.content) for message in messages[taken[-1] + 1 :] for part in message.parts]
        return ModelResponse([TextPart("\n".join(told))])

    return FunctionModel(reply)


class Shop:
    def __init__(self):
        self.refunds = []

    def refund(self, order: str, amount: Amount = 10) -> str:
        if order == "lost":
            raise ModelRetry("No such order")
        if order == "broken":
            raise OSError("The bank is down")
        self.refunds.append((order, amount))
        return f"Refunded {amount}."

    def agent(self, human, *turns, editable=True, **options):
        tools = [Tool(self.refund, requires_approval=True), human_input_tool(human)]
        approvals = [SlackApprovals(human, editable=editable)] if editable is not None else []
        return Agent(scripted(*turns), tools=tools, capabilities=approvals, **options)

    def start(self, human, *turns, **options):
        return asyncio.create_task(self.agent(human, *turns, **options).run("Go"))

    async def saved_history(self, human, *turns):
        agent = self.agent(human, *turns, editable=None, output_type=[str, DeferredToolRequests])
        return ModelMessagesTypeAdapter.validate_json((await agent.run("Go")).all_messages_json())


@pytest.fixture
def shop():
    return Shop()


async def test_an_approved_call_runs_and_both_records_say_so(slack, human, shop):
    running = shop.start(human, [call(order="A")], editable=False)
    card = await slack.card("refund")
    assert "amount" in card.text and "Edit" not in card.buttons
    assert shop.refunds == []

    await slack.alice.click(card, "Approve")

    result = await running
    assert (result.output, shop.refunds) == ("Refunded 10.", [("A", 10)])
    assert result.all_messages()[2].parts[0].answered_by == slack.alice.id
    assert audit()[0].run_id == result.conversation_id
    await slack.message("The call succeeded", thread=card)


async def test_parallel_calls_are_decided_apart_and_a_note_reaches_the_model(slack, human, shop):
    running = shop.start(human, [call(order="first"), call(call_id="call-2", order="second")])

    await reject(slack, await slack.card("second"), "Too late for that")
    await slack.alice.click(await slack.card("first"), "Approve")

    assert "a person rejected it. Their note: Too late for that" in (await running).output
    assert shop.refunds == [("first", 10)]


@pytest.mark.parametrize("asked", [call(order="A"), call("human_input", prompt="Which refund?")])
async def test_a_time_out_is_not_a_no(slack, shop, asked):
    async with with_a_deadline(slack) as (human, let_pass):
        running = shop.start(human, [asked])
        await let_pass(await slack.card("refund"))
        told = (await running).output

    assert "timed out" in told and "reject" not in told
    assert shop.refunds == []


async def test_an_edit_runs_and_the_model_is_told(slack, human, shop):
    running = shop.start(human, [call(order="A", amount=90)])

    card = await slack.card("refund")
    assert await errors_of_edit(slack, card, {"amount": 500}) == {"amount": "Enter 100 or less."}
    await edit(slack, card, {"amount": 25})

    told = (await running).output
    assert "edited" in told and '{"amount": 25}' in told and "Refunded 25." in told
    assert shop.refunds == [("A", 25)]


async def test_a_bad_edit_goes_back_to_the_person_and_not_to_the_model(slack, human, shop):
    running = shop.start(human, [call(order="A")])

    await edit(slack, await slack.card("refund"), {"amount": 13})
    await slack.message("that is unlucky")
    await edit(slack, await slack.card("card #1"), {"amount": 50})

    assert "13" not in (await running).output
    assert (shop.refunds, results()) == ([("A", 50)], ["failed", "succeeded"])


async def test_a_tool_that_takes_one_model_can_be_edited(slack, human):
    class Expense(BaseModel):
        amount: int
        currency: str = "EUR"

    def pay(expense: Expense) -> str:
        return f"Paid {expense.amount} {expense.currency}."

    agent = Agent(
        scripted([call("pay", amount=5)]),
        tools=[Tool(pay, requires_approval=True)],
        capabilities=[SlackApprovals(human, editable=True)],
    )
    running = asyncio.create_task(agent.run("Go"))

    await edit(slack, await slack.card("EUR"), {"currency": "CHF"})

    assert "Paid 5 CHF." in (await running).output


async def test_a_tool_with_an_alias_offers_no_edit(slack, human):
    def mail(sender: Annotated[str, Field(alias="from")]) -> str:
        return f"Sent as {sender}."

    agent = Agent(
        scripted([call("mail", **{"from": "ada"})]),
        tools=[Tool(mail, requires_approval=True)],
        capabilities=[SlackApprovals(human, editable=True)],
    )
    running = asyncio.create_task(agent.run("Go"))
    card = await slack.card("ada")
    assert "Edit" not in card.buttons

    await slack.alice.click(card, "Approve")

    assert (await running).output == "Sent as ada."


async def test_a_tool_can_ask_for_approval_itself_and_give_a_reason(slack, human):
    def wire(context: RunContext, amount: int) -> str:
        if not context.tool_call_approved:
            raise ApprovalRequired({"reason": "Over the limit"})
        return "Sent."

    agent = Agent(scripted([call("wire", amount=5)]), tools=[wire], capabilities=[SlackApprovals(human)])
    running = asyncio.create_task(agent.run("Go"))

    await slack.alice.click(await slack.card("Over the limit"), "Approve")

    assert ((await running).output, results()) == ("Sent.", ["succeeded"])


async def test_other_deferred_calls_are_left_to_the_caller(slack, human):
    def render() -> str:
        raise CallDeferred

    agent = Agent(
        scripted([call("render")]),
        tools=[render],
        capabilities=[SlackApprovals(human)],
        output_type=[str, DeferredToolRequests],
    )

    assert [part.tool_name for part in (await agent.run("Go")).output.calls] == ["render"]
    assert slack.messages() == []


async def test_an_identical_second_call_gets_a_new_card_even_under_the_same_id(slack, shop):
    human = SlackHandler(run_id="support")
    for first in (1, 3):
        running = shop.start(human, [call(order="A")], [call(order="A")])
        await slack.alice.click(await slack.card(f"#{first} "), "Approve")
        await slack.alice.click(await slack.card(f"#{first + 1} "), "Reject")
        assert "rejected" in (await running).output

    assert shop.refunds == [("A", 10)] * 2


async def test_a_saved_history_rejoins_its_card_and_runs_the_call_once(slack, human, shop):
    turn = [call(order="A")]
    history = await shop.saved_history(human, turn)

    def resume():
        return asyncio.create_task(shop.agent(SlackHandler(), turn).run(message_history=history))

    stopped = resume()
    card = await slack.card("refund")
    stopped.cancel()
    running = resume()
    await slack.alice.click(card, "Approve")

    assert (await running).output == "Refunded 10."
    assert "was not run again" in (await resume()).output
    assert (shop.refunds, cards()) == ([("A", 10)], 1)


async def test_a_call_that_asks_the_model_to_retry_is_recorded_as_failed(slack, human, shop):
    running = shop.start(human, [call(order="lost")])

    await slack.alice.click(await slack.card("refund"), "Approve")

    assert "No such order" in (await running).output
    assert results() == ["failed"]


async def test_a_call_that_raises_is_recorded_as_failed(slack, human, shop):
    running = shop.start(human, [call(order="broken")])

    await slack.alice.click(card := await slack.card("refund"), "Approve")

    with pytest.raises(OSError, match="bank"):
        await running
    await slack.message("The bank is down", thread=card)
    assert results() == ["failed"]


@pytest.mark.parametrize("arguments", [{}, {"prompt": " "}, {"prompt": "Which?", "choices": "a"}])
async def test_a_bad_question_is_the_models_to_mend(slack, human, shop, arguments):
    result = await shop.start(human, [call("human_input", **arguments)])

    assert result.output.startswith("Nobody was asked.")
    assert slack.messages() == []


@pytest.mark.parametrize("make", [SlackApprovals, human_input_tool])
def test_another_kind_of_handler_is_refused(make):
    with pytest.raises(InvalidRequest, match="needs a SlackHandler"):
        make(ConsoleHandler())


async def test_the_example(slack):
    async with example("pydantic_ai_agent.py") as script:
        await slack.alice.click(question := await script.card(slack, "Which order?"), "B-42")
        await edit(slack, approval := await script.card(slack, "refund"), {"amount": 25})

        assert await script.output() == "Refunded 25 on B-42.\n"
    assert approval.thread_ts == question.ts
