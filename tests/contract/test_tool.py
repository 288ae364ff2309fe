import asyncio

import pytest

from hilbot import ConsoleHandler, HumanInputTool, SlackHandler, ToolError, run_context
from hilbot.testing import AutoApproveHandler
from tests.agent.people import SILENCE, Answers
from tests.harness import audit, kinds


def test_the_schema_is_in_openais_function_format():
    tool = HumanInputTool()
    schema = tool.to_schema()
    parameters = schema["function"].pop("parameters")

    assert isinstance(tool.handler, ConsoleHandler)
    assert schema == {
        "type": "function",
        "function": {
            "name": "human_input",
            "description": "Ask a human for input, confirmation, or clarification.",
        },
    }
    assert parameters["required"] == ["prompt"]
    assert parameters["properties"]["prompt"]["type"] == "string"
    assert parameters["properties"]["choices"]["items"] == {"type": "string"}


async def test_one_tool_asks_in_each_runs_own_thread(slack, anyone):
    tool = HumanInputTool(handler=anyone)

    async def agent(run_id, **arguments):
        with run_context(run_id):
            return await tool.execute(**arguments)

    asking = asyncio.gather(
        agent("a", prompt="Region?", choices=["eu", "us", "eu"]), agent("b", prompt="Name?", choices=[])
    )
    region = await slack.card("Region?")
    assert region.buttons == ["eu", "us"]
    await slack.alice.click(region, "us")
    await slack.bob.reply(await slack.card("Name?"), "Ada")

    assert await asking == ["us", "Ada"]
    assert [(event.run_id, event.person.id) for event in audit()] == [("a", "UALICE"), ("b", "UBOB")]


async def test_a_time_out_is_recorded_as_one(slack, anyone):
    await anyone.say("Starting.")  # So that the short time-out does not also cover the start.

    with pytest.raises(ToolError, match=r"^Human input request timed out$"):
        await HumanInputTool(handler=anyone, timeout=1).execute(prompt="Region?")

    assert kinds() == ["timeout"]


async def test_a_fault_in_the_set_up_is_a_tool_error(slack, connection):
    with pytest.raises(ToolError, match="nowhere"):
        await HumanInputTool(handler=SlackHandler("#nowhere", connection=connection)).execute(prompt="Go?")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "prompt"),
        ({"prompt": " "}, "prompt is empty"),
        ({"prompt": "Go?", "choices": "yes, no"}, "choices.*list"),
        ({"prompt": "Go?", "choices": ["yes", ""]}, r"choices\[1\] is empty"),
        ({"prompt": "Go?", "choices": [str(n) for n in range(101)]}, "limit is 100"),
        ({"prompt": "x" * 1_000_001}, "1 MB"),
    ],
)
async def test_a_models_slip_is_explained_and_asks_nobody(arguments, words):
    with pytest.raises(ToolError, match=f"Nobody was asked.*{words}"):
        await HumanInputTool(handler=Answers()).execute(**arguments)


async def test_any_handler_will_do():
    automatic = HumanInputTool(handler=AutoApproveHandler())

    assert await automatic.execute(prompt="Go?", choices=["yes", "no"], ctx=object()) == "yes"
    assert await automatic.execute(prompt="Go?") == "approved"
    with pytest.raises(ToolError, match=r"^Human input request timed out$"):
        await HumanInputTool(handler=Answers(SILENCE), timeout=0.01).execute(prompt="Go?")


async def test_a_slack_handlers_own_get_input_is_used(slack):
    class Shouting(SlackHandler):
        async def get_input(self, prompt, choices=None):
            return (await super().get_input(prompt, choices)).upper()

    asking = asyncio.create_task(HumanInputTool(handler=Shouting()).execute(prompt="Name?"))
    await slack.alice.reply(await slack.card("Name?"), "Ada")

    assert await asking == "ADA"
