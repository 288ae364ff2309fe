"""The gate and the `human_input` tool, under lazybridge's real tool loop."""

import asyncio

import pytest
from lazybridge import Agent, LLMEngine
from lazybridge.core.providers.base import BaseProvider
from lazybridge.core.types import CompletionResponse, ToolCall
from lazybridge.engines.coding import ApprovalRequest
from lazybridge.ext import approval
from lazybridge.ext.approval import Rule

from hilbot.adapters.lazybridge import SlackChannel, TieredGate, human_input_tool
from tests.harness import audit, kinds

either_gate = pytest.mark.parametrize("gate_class", [approval.TieredGate, TieredGate], ids=["native", "ours"])


class ScriptedModel(BaseProvider):
    """Makes one call a turn, and then says what it was last told."""

    default_model = "scripted"
    complete = stream = astream = None

    def __init__(self, *calls):
        super().__init__()
        self._calls = list(calls)

    def _init_client(self, **_):
        self._client = None

    async def acomplete(self, request):
        if not self._calls:
            return CompletionResponse(str(request.messages[-1].content[0].content))
        call = ToolCall(f"call-{len(self._calls)}", *self._calls.pop(0))
        return CompletionResponse("", tool_calls=[call], stop_reason="tool_use")


def start(*calls, tools, gate=None):
    engine = LLMEngine("scripted", provider=ScriptedModel(*calls), approval_gate=gate)
    return asyncio.create_task(Agent(engine=engine, tools=tools, name="ops").run("Tidy up"))


@pytest.fixture
def drop():
    async def drop(table: str) -> str:
        """Drop a table."""
        drop.ran.append(table)
        return "dropped"

    drop.ran = []
    return drop


@either_gate
async def test_each_call_gets_its_own_card_and_runs_only_if_approved(slack, human, drop, gate_class):
    gate = gate_class(channel=SlackChannel(human), rules=(Rule("ask", "drop"),))
    running = start(*[("drop", {"table": "logs"})] * 2, tools=[drop], gate=gate)

    await slack.alice.click(await slack.card("#1"), "Approve")
    await slack.alice.click(await slack.card("#2"), "Reject")

    words = "a person rejected it" if gate_class is TieredGate else "denied by the human approver"
    assert words in (await running).text()
    assert drop.ran == ["logs"]
    assert [(record.action, record.responder) for record in gate.log] == [
        ("allow", "slack"),
        ("deny", "slack"),
    ]
    assert [(event.shown["action"], event.shown["arguments"]) for event in audit()] == [
        ("drop", {"table": "logs"})
    ] * 2
    assert kinds("HIL_EXECUTION") == ["claimed"]


@either_gate
async def test_a_card_says_when_it_grants_the_whole_session(slack, human, drop, gate_class):
    gate = gate_class(channel=SlackChannel(human), rules=(Rule("session", "drop"),))
    running = start(("drop", {"table": "a"}), ("drop", {"table": "b"}), tools=[drop], gate=gate)

    await slack.alice.click(await slack.card("for the rest of the session"), "Approve")

    await running
    assert drop.ran == ["a", "b"]


@either_gate
async def test_a_time_out_reaches_the_model_as_one(slack, human, drop, gate_class):
    await human.say("Starting.")
    gate = gate_class(channel=SlackChannel(human, timeout=2), rules=(Rule("ask", "drop"),))

    told = (await start(("drop", {"table": "logs"}), tools=[drop], gate=gate)).text()

    assert "timed out" in told and "denied" not in told
    assert drop.ran == []
    logged = [(record.action, record.responder) for record in gate.log]
    assert logged == ([("deny", None)] if gate_class is TieredGate else [])


async def test_our_gate_passes_a_rejections_note_on(slack, human, drop):
    gate = TieredGate(channel=SlackChannel(human), rules=(Rule("ask", "drop"),))
    running = start(("drop", {"table": "logs"}), tools=[drop], gate=gate)

    await slack.alice.reply(await slack.card("drop"), "reject: archive it first")

    assert "archive it first" in (await running).text()


@either_gate
async def test_long_arguments_are_whole_or_declared_as_cut(slack, human, gate_class):
    command = f"echo {'a' * 2500} && rm -r data && echo {'b' * 1500}"
    gate = gate_class(channel=SlackChannel(human), rules=(Rule("ask", "Bash"),))
    asking = asyncio.create_task(
        gate(ApprovalRequest("llm", "tool", "Bash", {"command": command}, cwd="/srv"))
    )

    await slack.alice.click(await slack.card("Bash"), "Reject")

    assert (await asking).action == "deny"
    shown = audit()[0].shown
    assert "/srv" in shown["reason"]
    if gate_class is TieredGate:
        assert shown["arguments"] == {"command": command}
    else:
        assert "holds more than is shown" in shown["reason"]


async def test_a_prompt_of_another_shape_is_shown_as_it_stands(slack, human):
    asking = asyncio.create_task(SlackChannel(human).ask("May I rotate the logs?"))

    await slack.alice.click(await slack.card("May I rotate the logs?"), "Approve")

    assert await asking is True


async def test_the_model_can_ask_a_person(slack, human):
    call = ("human_input", {"prompt": "Which region?", "choices": ["eu", "us"]})
    running = start(call, tools=[human_input_tool(human)])

    await slack.alice.click(await slack.card("Which region?"), "us")

    assert (await running).text() == "us"


async def test_an_unanswered_question_reaches_the_model_as_a_time_out(slack, human):
    await human.say("Starting.")

    result = await start(("human_input", {"prompt": "Anyone?"}), tools=[human_input_tool(human, timeout=2)])

    assert "timed out" in result.text()
    assert kinds() == ["timeout"]
