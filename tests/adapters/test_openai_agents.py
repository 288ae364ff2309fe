import asyncio
import copy
from contextlib import closing

import pytest
from agents import (
    Agent,
    RunConfig,
    RunContextWrapper,
    RunHooks,
    Runner,
    RunState,
    ShellTool,
    SQLiteSession,
    UserError,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from hilbot import InvalidRequest, SlackHandler
from hilbot.adapters.openai_agents import human_input_tool, run
from tests.adapters.examples import example
from tests.adapters.reviewing import cards, reject, results, with_a_deadline
from tests.harness import audit

set_tracing_disabled(True)


def call(name="refund", call_id="call-1", **arguments):
    return function_call(name, arguments, call_id=call_id)


def scripted(*turns):
    """Makes each turn's calls, and then repeats all that it was told."""

    def reply(request):
        told = [str(item["output"]) for item in request.input if "output" in item]
        made = 0
        for turn in turns:
            if made == len(told):
                return copy.deepcopy(turn)
            made += len(turn)
        return [assistant_message("\n".join(told))]

    return ScriptedModel([ModelStep.respond(reply)] * 10)


class Shop:
    def __init__(self):
        self.refunds = []

    def agent(self, human, *turns, needs_approval=True, **options):
        @function_tool(needs_approval=needs_approval, **options)
        async def refund(order: str, amount: int = 10, note: str | None = None) -> str:
            if order == "broken":
                raise OSError("The bank is down")
            if order == "slow":
                await asyncio.Event().wait()
            self.refunds.append((order, amount))
            return f"Refunded {amount}."

        return Agent("support", model=scripted(*turns), tools=[refund, human_input_tool(human)])

    def start(self, human, *turns, **options):
        return asyncio.create_task(run(self.agent(human, *turns, **options), "Go", handler=human))


@pytest.fixture
def shop():
    return Shop()


async def test_an_approved_call_runs_and_the_thread_says_so(slack, human, shop):
    running = shop.start(human, [call(order="A")])
    card = await slack.card("refund")
    assert "amount" in card.text and "note" in card.text.split("Who may")[0]
    assert card.buttons == ["Approve", "Reject", "Reject with note"]
    assert shop.refunds == []

    await slack.alice.click(card, "Approve")

    assert ((await running).final_output, shop.refunds) == ("Refunded 10.", [("A", 10)])
    await slack.message("The call succeeded", thread=card)


async def test_parallel_calls_are_decided_apart_and_a_note_reaches_the_model(slack, human, shop):
    running = shop.start(human, [call(order="first"), call(call_id="call-2", order="second")])

    await reject(slack, await slack.card("second"), "Too late for that")
    await slack.alice.click(await slack.card("first"), "Approve")

    assert "a person rejected it. Their note: Too late for that" in (await running).final_output
    assert shop.refunds == [("first", 10)]


@pytest.mark.parametrize("asked", [call(order="A"), call("human_input", prompt="Which refund?")])
async def test_a_time_out_is_not_a_no(slack, shop, asked):
    async with with_a_deadline(slack) as (human, let_pass):
        running = shop.start(human, [asked])
        await let_pass(await slack.card("refund"))
        told = (await running).final_output

    assert "timed out" in told and "reject" not in told
    assert shop.refunds == []


async def test_an_identical_second_call_gets_a_new_card_in_this_run_and_the_next(slack, shop):
    human = SlackHandler(run_id="support")
    for first in (1, 3):
        running = shop.start(human, [call(order="A")], [call(call_id="call-2", order="A")])
        await slack.alice.click(await slack.card(f"#{first} "), "Approve")
        await slack.alice.click(await slack.card(f"#{first + 1} "), "Reject")
        await running

    assert shop.refunds == [("A", 10)] * 2


async def test_a_saved_state_rejoins_its_card_and_runs_the_call_once(slack, human, shop):
    agent = shop.agent(human, [call(order="A")])
    saved = (await Runner.run(agent, "Go")).to_state().to_string()

    async def resume():
        state = await RunState.from_string(agent, saved)
        return await run(agent, state, handler=SlackHandler(run_id="ticket-7"))

    stopped = asyncio.create_task(resume())
    card = await slack.card("refund")
    stopped.cancel()
    running = asyncio.create_task(resume())
    await slack.alice.click(card, "Approve")

    assert (await running).final_output == "Refunded 10."
    assert "was not run again" in (await resume()).final_output
    assert (shop.refunds, cards()) == ([("A", 10)], 1)


async def test_one_state_object_resumed_twice_runs_the_call_once(slack, shop):
    human = SlackHandler(run_id="ticket-7")
    agent = shop.agent(human, [call(order="A")])
    state = (await Runner.run(agent, "Go")).to_state()
    running = asyncio.create_task(run(agent, state, handler=human))
    await slack.alice.click(await slack.card("refund"), "Approve")
    await running

    await run(agent, state, handler=human)

    assert (shop.refunds, cards()) == ([("A", 10)], 1)


async def test_a_context_and_a_session_last_through_the_pause(slack, human):
    @function_tool(needs_approval=True)
    def refund(context: RunContextWrapper[list]) -> str:
        context.context.append("refunded")
        return "Done."

    agent, log = Agent("support", model=scripted([call()]), tools=[refund]), []
    with closing(SQLiteSession("chat-9")) as session:
        running = asyncio.create_task(run(agent, "Go", handler=human, context=log, session=session))
        await slack.alice.click(await slack.card("refund"), "Approve")
        await running

        assert len(await session.get_items()) == 4  # The input, the call, its result and the reply.
    assert (log, audit()[0].run_id) == (["refunded"], "chat-9")


async def test_a_state_that_holds_an_approval_already_does_not_overrule_slack(slack, shop):
    human = SlackHandler(run_id="ticket-7")
    agent = shop.agent(human, [call(order="A")])
    state = (await Runner.run(agent, "Go")).to_state()
    state.approve(state.get_interruptions()[0])
    running = asyncio.create_task(run(agent, state, handler=human))

    await slack.alice.click(await slack.card("refund"), "Reject")

    assert "rejected" in (await running).final_output
    assert shop.refunds == []


async def test_a_saved_state_needs_a_named_run(slack, human, shop):
    agent = shop.agent(human, [call(order="A")])
    state = (await Runner.run(agent, "Go")).to_state()

    with pytest.raises(InvalidRequest, match="run_id"):
        await run(agent, state, handler=human)


async def test_the_group_names_the_thread_before_and_after_a_pause(slack, human, shop):
    agent = shop.agent(human, [call(order="A")], [call("human_input", "call-2", prompt="Anything else?")])
    running = asyncio.create_task(run(agent, "Go", handler=human, run_config=RunConfig(group_id="chat-9")))

    await slack.alice.click(await slack.card("refund"), "Approve")
    await slack.alice.reply(await slack.card("Anything else?"), "No, thanks")

    assert (await running).final_output.endswith("No, thanks")
    assert {event.run_id for event in audit(None)} == {"chat-9"}


async def test_cancelling_a_run_that_nobody_can_resume_withdraws_its_card(slack, human, shop):
    running = shop.start(human, [call(order="A")])
    card = await slack.card("refund")

    running.cancel()

    await slack.message("HIL_DECISION withdrawn", thread=card)


@pytest.mark.parametrize(
    ("order", "options", "recorded"),
    [
        ("broken", {}, "failed"),
        ("broken", {"failure_error_function": lambda context, error: "Sorry."}, "unknown"),
        ("slow", {"timeout": 0.01}, "unknown"),
    ],
)
async def test_an_error_that_the_sdk_hides_is_no_success(slack, human, shop, order, options, recorded):
    running = shop.start(human, [call(order=order)], **options)

    await slack.alice.click(await slack.card("refund"), "Approve")

    await running
    assert results() == [recorded]


async def test_an_error_that_ends_the_run_is_recorded(slack, human, shop):
    running = shop.start(human, [call(order="broken")], failure_error_function=None)

    await slack.alice.click(await slack.card("refund"), "Approve")

    with pytest.raises(UserError):
        await running
    assert results() == ["failed"]


async def test_a_policy_that_says_no_approval_still_asks_about_a_default_left_out(slack, human, shop):
    async def never(context, arguments, call_id):
        return False

    running = shop.start(human, [call(order="A")], needs_approval=never)

    await slack.alice.click(await slack.card("amount"), "Approve")

    assert (await running).final_output == "Refunded 10."


async def test_the_callers_hooks_still_hear_everything(slack, human, shop):
    heard = []

    class Hooks(RunHooks):
        async def on_tool_end(self, context, agent, tool, result):
            heard.append(result)

        async def on_agent_end(self, context, agent, output):
            heard.append("end")

    running = asyncio.create_task(
        run(shop.agent(human, [call(order="A")]), "Go", handler=human, hooks=Hooks())
    )
    await slack.alice.click(await slack.card("refund"), "Approve")

    await running
    assert heard == ["Refunded 10.", "end"]


async def test_a_call_inside_an_agent_used_as_a_tool_is_asked_about(slack, human, shop):
    inner = shop.agent(human, [call(call_id="inner", order="A")]).as_tool("support", "Refunds.")
    outer = Agent("triage", model=scripted([call("support", input="Go")]), tools=[inner])
    running = asyncio.create_task(run(outer, "Go", handler=human))

    await slack.alice.click(await slack.card("refund"), "Approve")

    assert (await running).final_output == "Refunded 10."
    assert results() == ["unknown"]


async def test_a_shell_call_shows_its_commands(slack, human):
    ran = []
    action = {"commands": ["make clean"]}
    shell_call = {"type": "shell_call", "id": "s", "call_id": "s", "status": "completed", "action": action}
    shell = ShellTool(executor=ran.append, needs_approval=True)
    running = asyncio.create_task(
        run(Agent("ops", model=scripted([shell_call]), tools=[shell]), "Go", handler=human)
    )

    await reject(slack, await slack.card("make clean"), "Not there")

    assert "Not there" in (await running).final_output
    assert ran == []


@pytest.mark.parametrize("arguments", ["{", "[]", '{"prompt": " "}'])
async def test_a_bad_question_is_the_models_to_mend(slack, human, shop, arguments):
    result = await shop.start(human, [function_call("human_input", arguments, call_id="call-1")])

    assert result.final_output.startswith("Nobody was asked.")
    assert slack.messages() == []


async def test_the_example(slack):
    async with example("openai_agents_agent.py") as script:
        await slack.alice.click(question := await script.card(slack, "Which order?"), "B-42")
        await slack.alice.click(approval := await script.card(slack, "refund"), "Approve")

        assert await script.output() == "Refunded 40 on B-42.\n"
    assert approval.thread_ts == question.ts
