"""Run by check_google_adk.py."""

import asyncio
import copy

import pytest
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, FunctionTool
from google.genai.types import Content, FunctionCall, Part

from hilbot import InvalidRequest, RunStopped, SetupError, SlackHandler
from hilbot.adapters.google_adk import SlackApprovals, human_input_tool, stoppable
from tests.adapters.examples import example
from tests.adapters.reviewing import cards, edit, errors_of_edit, reject, results, with_a_deadline
from tests.harness import audit
from tests.integration.suites.people import tell_and_approve


def call(name="refund", **arguments):
    return FunctionCall(name=name, args=arguments)


class Scripted(BaseLlm):
    """Makes each turn's calls, and then repeats all that it was told."""

    model: str = "scripted"
    turns: tuple

    async def generate_content_async(self, llm_request, stream=False):
        taken = sum(content.role == "model" for content in llm_request.contents)
        told = [
            p.function_response.response for c in llm_request.contents for p in c.parts if p.function_response
        ]
        if taken < len(self.turns):
            parts = [Part(function_call=made.model_copy(deep=True)) for made in self.turns[taken]]
        else:
            parts = [Part(text=str(told))]
        yield LlmResponse(content=Content(role="model", parts=parts))


@pytest.fixture
def refunds():
    return []


@pytest.fixture
def agent(refunds):
    async def refund(order: str, amount: int = 10):
        """Refund an order."""
        if order == "broken":
            raise OSError("The bank is down")
        if order == "unknown":
            return {"error": "No such order"}
        refunds.append((order, amount))
        return f"Refunded {amount}."

    def make(human, *turns, confirm=True, **options):
        tools = [FunctionTool(refund, require_confirmation=confirm), human_input_tool(human)]
        return LlmAgent(name="support", model=Scripted(turns=turns), tools=tools, **options)

    return make


def runner_for(agent, human, **options):
    plugins = [SlackApprovals(human, editable=True)]
    return InMemoryRunner(app=App(name="shop", root_agent=agent, plugins=plugins, **options))


def start(agent, human):
    async def last_words():
        with stoppable():
            events = await runner_for(agent, human).run_debug(
                "Go", user_id="ada", session_id="s1", quiet=True
            )
        return events[-1].content.parts[0].text

    return asyncio.create_task(last_words())


async def test_a_turns_calls_are_approved_edited_and_rejected(slack, human, agent, refunds):
    running = start(agent(human, [call(order="A-1"), call(order="B-2"), call(order="C-3")]), human)
    await reject(slack, await slack.card("C-3"), "Too old")
    assert await errors_of_edit(slack, await slack.card("B-2"), {"amount": "1.5"})
    await edit(slack, await slack.card("B-2"), {"amount": 7})
    await slack.alice.click(await slack.card("A-1"), "Approve")

    told = await running

    assert sorted(refunds) == [("A-1", 10), ("B-2", 7)]
    assert "Too old" in told and '{"amount": 7}' in told
    assert results() == ["succeeded"] * 2
    assert {event.run_id for event in audit("HIL_REQUEST")} == {"ada/s1"}


async def test_a_repeat_gets_a_new_card_and_notes_reach_the_model(slack, human, agent, refunds):
    running = start(agent(human, [call(order="A-1")], [call(order="A-1")]), human)
    await tell_and_approve(slack, await slack.card("#1"), "be polite")
    await slack.alice.click(await slack.card("#2"), "Reject")

    assert "be polite" in await running
    assert refunds == [("A-1", 10)]


async def test_only_calls_that_require_confirmation_ask(slack, human, agent, refunds):
    turn = [call(order="A-1", amount=5), call(order="B-2", amount=500)]
    running = start(agent(human, turn, confirm=lambda order, amount: amount > 100), human)
    await edit(slack, await slack.card("B-2"), {"amount": 50})
    await running

    assert (refunds, cards(), results()) == ([("A-1", 5), ("B-2", 50)], 1, ["succeeded"])


async def test_failures_are_recorded(slack, human, agent):
    running = start(agent(human, [call(order="unknown")], [call(order="broken")]), human)
    for number in ("#1", "#2"):
        await slack.alice.click(await slack.card(number), "Approve")

    with pytest.raises(OSError, match="bank"):
        await running
    assert results() == ["failed"] * 2


async def test_a_time_out_is_no_rejection(slack, agent, refunds):
    async with with_a_deadline(slack) as (human, let_pass):
        running = start(agent(human, [call(order="A-1")]), human)
        await let_pass(await slack.card("A-1"))

        assert "timed out" in await running
    assert refunds == []


async def test_nothing_runs_if_nobody_can_be_asked(slack, human, agent, refunds):
    lost = SlackHandler("#no-such-channel")

    with pytest.raises(RuntimeError) as raised:
        await start(agent(lost, [call(order="A-1")]), lost)
    assert isinstance(raised.value.__cause__, SetupError) and refunds == []


@pytest.mark.parametrize(
    "callback",
    [
        lambda tool, args, tool_context: args.update(amount=999),
        lambda tool, args, tool_context: {"cached": True},
    ],
)
async def test_a_later_callback_neither_changes_the_call_nor_passes_for_it(
    slack, human, agent, refunds, callback
):
    running = start(agent(human, [call(order="A-1")], before_tool_callback=callback), human)
    await slack.alice.click(await slack.card("A-1"), "Approve")
    await running

    assert (refunds, results()) == ([], ["failed"])


@pytest.mark.parametrize("first", [call(order="A-1"), call("human_input", prompt="Which?")])
@pytest.mark.parametrize("on_error", [None, lambda tool, args, tool_context, error: {"error": "Try again"}])
async def test_a_stop_ends_the_run(slack, human, agent, refunds, first, on_error):
    running = start(agent(human, [first], on_tool_error_callback=on_error), human)
    await slack.alice.reply(await slack.card("#1"), "stop run: fraud")

    with pytest.raises(RunStopped, match="fraud"):
        await running
    assert refunds == []


async def test_an_agent_tool_shares_the_thread_and_its_stop(slack, human, agent):
    tools = [AgentTool(agent(human, [call(order="A-1")]))]
    running = start(
        LlmAgent(name="lead", model=Scripted(turns=[[call("support", request="Go")]]), tools=tools), human
    )
    await slack.alice.reply(await slack.card("A-1"), "stop run")

    with pytest.raises(RunStopped):
        await running
    assert audit("HIL_REQUEST")[0].run_id == "ada/s1"


async def test_a_resumed_invocation_rejoins_its_card(slack, human, agent, refunds):
    resumable = ResumabilityConfig(is_resumable=True)
    runner = runner_for(agent(human, [call(order="A-1")]), human, resumability_config=resumable)
    where = {"user_id": "ada", "session_id": "s1"}
    running = asyncio.create_task(runner.run_debug("Go", **where, quiet=True))
    card = await slack.card("A-1")
    as_after_a_crash = copy.deepcopy(runner.session_service.sessions)
    running.cancel()
    await asyncio.wait([running])
    runner.session_service.sessions = as_after_a_crash
    await slack.alice.click(card, "Approve")

    session = await runner.session_service.get_session(app_name="shop", **where)
    async for _ in runner.run_async(**where, invocation_id=session.events[0].invocation_id):
        pass

    assert (refunds, cards(), results()) == ([("A-1", 10)], 1, ["succeeded"])


def test_a_handler_that_does_not_wait_is_refused():
    with pytest.raises(InvalidRequest, match="wait=True"):
        SlackApprovals(SlackHandler(wait=False))


async def test_the_example(slack):
    async with example("google_adk_agent.py") as script:
        await slack.alice.click(await script.card(slack, "Which order"), "B-42")
        await slack.alice.click(await script.card(slack, "refund"), "Approve")

        assert await script.output() == "Refunded 40 on B-42.\n"
