import asyncio
import copy

import langsmith
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from hilbot import ApprovalDenied
from hilbot.adapters.langgraph import human_input_tool, run
from tests.adapters.examples import example
from tests.adapters.reviewing import Amount, cards, edit, errors_of_edit, reject, results, with_a_deadline
from tests.harness import audit

langsmith.configure(enabled=False)

THREAD = {"configurable": {"thread_id": "ticket-7"}}
GO = {"messages": ["Go"]}
YES_OR_NO = {"allowed_decisions": ["approve", "reject"]}


def call(name="refund", call_id="call-1", **arguments):
    return {"id": call_id, "name": name, "args": arguments}


class Scripted(BaseChatModel):
    """Makes each turn's calls, and then repeats all that it was told."""

    turns: tuple
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        taken = sum(message.type == "ai" for message in messages)
        if taken < len(self.turns):
            reply = AIMessage("", tool_calls=self.turns[taken])
        else:
            reply = AIMessage("\n".join(message.text for message in messages if message.type == "tool"))
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Shop:
    def __init__(self, mode):
        self.mode, self.saver = mode, InMemorySaver()
        self.attempts, self.refunds = 0, []
        self.trouble = None

    def agent(self, human, *turns, rule=True, also=()):
        async def refund(order: str, amount: Amount = 10, api_key: str = "") -> str:
            """Refund an order."""
            self.attempts += 1
            if self.trouble:
                await self.trouble()
            self.refunds.append((order, amount))
            return f"Refunded {amount}."

        review = HumanInTheLoopMiddleware({"refund": rule}, interrupt_mode=self.mode)
        tools = [refund, human_input_tool(human)]
        return create_agent(Scripted(turns=turns), tools, middleware=[review, *also], checkpointer=self.saver)

    def start(self, human, *turns, input=GO, config=THREAD, **options):
        async def last_words():
            result = await run(self.agent(human, *turns, **options), input, config, handler=human)
            return result["messages"][-1].text

        return asyncio.create_task(last_words())


@pytest.fixture(params=["batched", "per_call"])
def shop(request):
    return Shop(request.param)


async def bank_is_down():
    raise OSError("The bank is down")


async def test_an_approved_call_runs_and_the_thread_says_so(slack, human, shop):
    running = shop.start(human, [call(order="A", api_key="open sesame")])
    card = await slack.card("refund")
    assert "amount" in card.text and "sesame" not in card.text
    assert shop.refunds == []

    await slack.alice.click(card, "Approve")

    assert (await running, shop.refunds) == ("Refunded 10.", [("A", 10)])
    assert audit()[0].run_id == "ticket-7"
    await slack.message("The call succeeded", thread=card)


async def test_parallel_calls_are_decided_apart_and_a_note_reaches_the_model(slack, human, shop):
    running = shop.start(human, [call(order="first"), call(call_id="call-2", order="second")])

    await reject(slack, await slack.card("second"), "Too late for that")
    await slack.alice.click(await slack.card("first"), "Approve")

    assert "a person rejected it. Their note: Too late for that" in await running
    assert (shop.refunds, results(), cards()) == ([("first", 10)], ["succeeded"], 2)


async def test_an_edit_runs_and_the_model_is_told(slack, human, shop):
    running = shop.start(human, [call(order="A", amount=90)])

    card = await slack.card("refund")
    assert await errors_of_edit(slack, card, {"amount": 500}) == {"amount": "Enter 100 or less."}
    await edit(slack, card, {"amount": 25})

    assert '"amount": 25' in await running
    assert (shop.refunds, results()) == ([("A", 25)], ["succeeded"])


async def test_a_bad_edit_is_asked_again_per_call_and_spoils_no_other_call(slack, human):
    shop = Shop("per_call")
    running = shop.start(human, [call(order="first"), call(call_id="call-2", order="second")])
    first, second = await slack.card("first"), await slack.card("second")

    await edit(slack, first, {"amount": 13})
    await slack.alice.click(second, "Approve")
    await slack.message("that is unlucky")
    await edit(slack, await slack.card("approved before"), {"amount": 50})

    await running
    assert sorted(shop.refunds) == [("first", 50), ("second", 10)]


async def test_a_bad_edit_in_a_batch_fails_the_call(slack, human):
    shop = Shop("batched")
    running = shop.start(human, [call(order="A")])

    await edit(slack, await slack.card("refund"), {"amount": 13})

    assert "that is unlucky" in await running
    assert (shop.refunds, results()) == ([], ["failed"])


async def test_a_note_can_respond_in_the_tools_place(slack, human, shop):
    running = shop.start(human, [call(order="A")])

    await reject(slack, await slack.card("respond:"), "Respond: I refunded it by hand")

    assert (await running, shop.refunds) == ("I refunded it by hand", [])


async def test_a_tool_that_only_takes_a_response_is_a_question(slack, human, shop):
    running = shop.start(human, [call(order="A")], rule={"allowed_decisions": ["respond"]})

    await slack.alice.reply(await slack.card("refund"), "It was paid in May")

    assert (await running, shop.refunds) == ("It was paid in May", [])


async def test_only_allowed_decisions_are_offered_and_sent(slack, human, shop):
    running = shop.start(human, [call(order="A")], rule=YES_OR_NO | {"description": "Money leaves"})
    card = await slack.card("Money leaves")
    assert "Edit" not in card.buttons and "respond" not in card.text

    await reject(slack, card, "respond: Refunded")

    assert "a person rejected it" in await running


async def test_a_refusal_that_the_graph_cannot_take_leaves_it_paused(slack, human, shop):
    rule = {"allowed_decisions": ["approve"]}
    running = shop.start(human, [call(order="A")], rule=rule)

    await slack.alice.click(await slack.card("refund"), "Reject")

    with pytest.raises(ApprovalDenied, match="rejected"):
        await running
    assert (await shop.agent(human, rule=rule).aget_state(THREAD)).interrupts


@pytest.mark.parametrize("asked", [call(order="A"), call("human_input", prompt="Which refund?")])
async def test_a_time_out_is_not_a_no(slack, shop, asked):
    async with with_a_deadline(slack) as (human, let_pass):
        running = shop.start(human, [asked], rule=YES_OR_NO)
        await let_pass(await slack.card("refund"))
        told = await running

    assert "timed out" in told and "reject" not in told
    stored = (await shop.agent(human).aget_state(THREAD)).values["messages"]
    assert (stored[-2].text, shop.refunds) == (told, [])


async def test_an_identical_second_call_gets_a_new_card_even_under_the_same_id(slack, human, shop):
    running = shop.start(human, [call(order="A")], [call(order="A")])

    await slack.alice.click(await slack.card("#1 "), "Approve")
    await slack.alice.click(await slack.card("#2 "), "Reject")

    assert "rejected" in await running
    assert shop.refunds == [("A", 10)]


async def test_a_copy_of_a_paused_thread_rejoins_the_card_and_does_not_run_the_call_again(slack, human, shop):
    turn = [call(order="A")]
    await shop.agent(human, turn).ainvoke(GO, THREAD)
    backup = copy.deepcopy([shop.saver.storage, shop.saver.writes, shop.saver.blobs])
    running = shop.start(human, turn, input=None)
    await slack.alice.click(await slack.card("refund"), "Approve")
    await running

    shop.saver.storage, shop.saver.writes, shop.saver.blobs = backup

    told = await shop.start(human, turn, input=None)
    assert "was not run again" in told and "reject" not in told
    assert (shop.refunds, cards()) == ([("A", 10)], 1)


async def test_going_back_to_any_checkpoint_asks_before_the_call_runs_again(slack, human, shop):
    turn = [call(order="A")]
    running = shop.start(human, turn)
    await slack.alice.click(await slack.card("refund"), "Approve")
    await running
    history = [state async for state in shop.agent(human).aget_state_history(THREAD)]
    before_the_call = [state for state in history if len(state.values["messages"]) == 2]
    assert before_the_call

    for number, state in enumerate(before_the_call, 2):
        running = shop.start(human, turn, input=None, config=state.config)
        await slack.alice.click(await slack.card(f"#{number} "), "Reject")
        await asyncio.gather(running, return_exceptions=True)

    assert shop.refunds == [("A", 10)]


@pytest.mark.parametrize("button", ["Approve", "Reject"])
async def test_a_call_that_failed_is_not_started_again_on_the_old_approval(slack, human, shop, button):
    shop.trouble, turn = bank_is_down, [call(order="A")]
    running = shop.start(human, turn)
    await slack.alice.click(await slack.card("refund"), "Approve")
    with pytest.raises(OSError, match="bank"):
        await running
    assert results() == ["failed"]

    shop.trouble = None
    running = shop.start(human, turn, input=None)
    card = await slack.card("may have run")
    assert shop.attempts == 1
    await slack.alice.click(card, button)

    await asyncio.gather(running, return_exceptions=True)
    assert shop.refunds == ([("A", 10)] if button == "Approve" else [])


async def test_a_call_that_was_cut_short_is_asked_about_again(slack, human, shop):
    shop.trouble, turn = asyncio.Event().wait, [call(order="A")]
    running = shop.start(human, turn)
    await slack.alice.click(await slack.card("refund"), "Approve")
    await slack.until(lambda: shop.attempts)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)

    shop.trouble = None
    running = shop.start(human, turn, input=None)
    await slack.alice.click(await slack.card("may have run"), "Approve")

    assert (await running, results()) == ("Refunded 10.", ["unknown", "succeeded"])


async def test_a_retry_policy_gets_no_second_call_from_one_approval(slack, human, shop):
    shop.trouble = bank_is_down
    running = shop.start(human, [call(order="A")], also=[ToolRetryMiddleware(max_retries=1, initial_delay=0)])
    await slack.alice.click(await slack.card("refund"), "Approve")

    await slack.alice.click(await slack.card("may have run"), "Reject")

    assert "rejected" in await running
    assert shop.attempts == 1


async def test_a_rejected_call_stays_stopped_when_the_predicate_turns_false(slack, human, shop):
    gated = [True]
    running = shop.start(human, [call(order="A")], rule=YES_OR_NO | {"when": lambda request: bool(gated)})
    card = await slack.card("refund")

    gated.clear()
    await slack.alice.click(card, "Reject")

    with pytest.raises(ApprovalDenied):
        await running
    assert shop.attempts == 0


async def test_an_approved_tool_can_ask_a_question_of_its_own(slack, human, shop):
    async def ask():
        interrupt("To which account?", response_schema=str)

    shop.trouble = ask
    running = shop.start(human, [call(order="A")])

    await slack.alice.click(await slack.card("refund"), "Approve")
    await slack.alice.reply(await slack.card("which account"), "The usual")

    assert (await running, results(), cards()) == ("Refunded 10.", ["succeeded"], 2)


async def test_an_agent_inside_a_graph_is_reviewed_too(slack, human, shop):
    saver, shop.saver = shop.saver, None
    builder = StateGraph(MessagesState).add_node("support", shop.agent(human, [call(order="A")]))
    graph = builder.add_edge(START, "support").compile(checkpointer=saver)
    running = asyncio.create_task(run(graph, GO, THREAD, handler=human))

    await slack.alice.click(await slack.card("refund"), "Approve")

    await running
    assert (shop.refunds, results()) == ([("A", 10)], ["succeeded"])


async def test_human_input_rejoins_its_card_and_asks_an_identical_question_anew(slack, human):
    shop, turn = Shop("batched"), [call("human_input", prompt="Which?", choices=["a", "b"])]
    stopped = shop.start(human, turn, turn)
    card = await slack.card("Which?")
    stopped.cancel()
    running = shop.start(human, turn, turn, input=None)

    await slack.alice.click(card, "a")
    await slack.alice.click(await slack.card("#2 "), "b")

    assert (await running, cards()) == ("a\nb", 2)


async def test_human_input_works_in_a_blocking_agent_with_no_checkpointer(slack, human):
    tool = human_input_tool(human)
    agent = create_agent(Scripted(turns=([call("human_input", prompt="Which?")],)), [tool])
    running = asyncio.create_task(asyncio.to_thread(agent.invoke, GO))

    await slack.alice.reply(await slack.card("Which?"), "That one")

    assert (await running)["messages"][-1].text == "That one"
    assert list(tool.args) == ["prompt", "choices"]


async def test_the_example(slack):
    async with example("langgraph_agent.py") as script:
        await slack.alice.click(question := await script.card(slack, "Which order?"), "B-42")
        await slack.alice.click(approval := await script.card(slack, "amount"), "Approve")

        assert await script.output() == "Refunded 40 on B-42.\n"
    assert approval.thread_ts == question.ts
