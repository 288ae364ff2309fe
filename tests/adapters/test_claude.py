"""The Agent SDK's callbacks, called as the SDK calls them. The Claude program is never started."""

import asyncio
import importlib
import sys
from pathlib import Path

import pytest

from hilbot import SlackHandler
from tests.adapters.examples import example
from tests.harness import audit, kinds

LIST = {"command": "ls /srv"}
REGION = {
    "question": "Which region?",
    "header": "Region",
    "options": [{"label": "eu", "description": "Frankfurt"}, {"label": "us", "description": "Ohio"}],
    "multiSelect": False,
}
CHECKS = {
    "question": "Which checks?",
    "header": "Checks",
    "options": [{"label": name, "description": ""} for name in ("lint", "types", "tests")],
    "multiSelect": True,
}


@pytest.fixture(scope="module")
def sdk():
    stand_in = str(Path(__file__).with_name("claude_stand_in"))
    sys.path.append(stand_in)  # Last, so that an installed SDK wins.
    yield importlib.import_module("claude_agent_sdk")
    sys.path.remove(stand_in)
    for name in ("claude_agent_sdk", "hilbot.adapters.claude.sdk"):
        sys.modules.pop(name, None)


@pytest.fixture
def claude(sdk):
    return importlib.import_module("hilbot.adapters.claude")


@pytest.fixture
def call(sdk, claude, human):
    def start(name, tool_input, id="toolu_1", handler=human, editable=False, **context):
        callback = claude.can_use_tool(handler, editable=editable)
        context = sdk.ToolPermissionContext(tool_use_id=id, **context)
        return asyncio.create_task(callback(name, tool_input, context))

    return start


async def test_an_approval_allows_the_call_as_shown_with_its_secrets_intact(slack, sdk, call, anyone):
    tool_input = {"url": "https://example.com", "api_key": "hunter2-hunter2"}
    asking = call("Fetch", tool_input, handler=anyone, title="Claude wants a page", auto_mode_unchecked=True)
    card = await slack.card("Claude wants a page")
    assert "safety check did not run" in card.text and "hunter2" not in card.text
    assert "Edit" not in card.buttons

    await slack.alice.click(card, "Approve")

    assert await asking == sdk.PermissionResultAllow(updated_input=tool_input)
    assert kinds("HIL_EXECUTION") == ["claimed"]


async def test_a_rejections_note_reaches_the_model(slack, sdk, call):
    asking = call("Bash", LIST)

    await slack.alice.reply(await slack.card("ls /srv"), "reject: look in /tmp")

    message = "Bash did not run: a person rejected it. Their note: look in /tmp"
    assert await asking == sdk.PermissionResultDeny(message=message)


async def test_an_edit_replaces_the_input(slack, call):
    asking = call("Bash", LIST | {"timeout": 5}, editable=True)
    await slack.alice.click(await slack.card("ls /srv"), "Edit")

    await (await slack.alice.modal()).submit({"command": "ls /tmp"})

    assert (await asking).updated_input == {"command": "ls /tmp", "timeout": 5}


async def test_a_time_out_is_not_told_as_a_no(slack, human, call):
    await human.say("Starting.")
    hasty = SlackHandler(timeout=2)

    results = await asyncio.gather(
        call("Bash", LIST, handler=hasty), call("AskUserQuestion", {"questions": [REGION]}, handler=hasty)
    )

    for result in results:
        assert result.behavior == "deny" and "timed out" in result.message and "reject" not in result.message


@pytest.mark.parametrize(("id", "warned"), [("toolu_2", False), ("toolu_1", True)])
async def test_an_approval_never_allows_a_second_call(slack, call, id, warned):
    first = call("Bash", LIST)
    await slack.alice.click(await slack.card("#1"), "Approve")
    await first

    second = call("Bash", LIST, id)
    card = await slack.card("#2")
    assert ("may have run" in card.text) == warned
    await slack.alice.click(card, "Reject")

    assert (await second).behavior == "deny"


async def test_two_waits_for_one_call_share_a_card_and_only_one_is_allowed(slack, call):
    both = asyncio.gather(call("Bash", LIST), call("Bash", LIST))

    await slack.alice.click(await slack.card("ls /srv"), "Approve")

    assert sorted(result.behavior for result in await both) == ["allow", "deny"]
    assert len(audit("HIL_REQUEST")) == 1


@pytest.mark.parametrize("what", [("Bash", LIST), ("AskUserQuestion", {"questions": [REGION]})])
async def test_a_call_that_claude_gives_up_is_withdrawn(slack, call, what):
    asking = call(*what)
    card = await slack.card()

    asking.cancel()

    await slack.message("HIL_DECISION withdrawn", thread=card)


async def test_an_error_denies_and_names_its_cause(slack, call, monkeypatch):
    monkeypatch.delenv("HILBOT_CHANNEL")

    result = await call("Bash", LIST, handler=SlackHandler())

    assert result.behavior == "deny" and "HILBOT_CHANNEL" in result.message


async def test_questions_are_answered_by_button_form_or_free_text(slack, call):
    questions = [REGION, CHECKS, REGION | {"question": "Where else?"}]
    asking = call("AskUserQuestion", {"questions": questions, "answers": {"Which region?": "made up"}})

    card = await slack.card("Which region?")
    assert "Frankfurt" in card.text
    await slack.alice.click(card, "eu")
    await slack.alice.click(await slack.card("Which checks?"), "Fill in")
    await (await slack.alice.modal()).submit({})
    await slack.alice.click(await slack.card("Pick an option"), "Fill in")
    await (await slack.alice.modal()).submit({"Options": ["lint", "tests"], "Something else": "fuzzing"})
    await slack.alice.click(await slack.card("Where else?"), "Something else…")
    await slack.alice.reply(await slack.card("#5"), "Sydney")

    answers = {"Which region?": "eu", "Which checks?": "lint, tests, fuzzing", "Where else?": "Sydney"}
    assert (await asking).updated_input == {"questions": questions, "answers": answers}


@pytest.mark.parametrize("tool_input", [{}, {"questions": []}, {"questions": [{"question": "Why?"}]}])
async def test_malformed_questions_are_denied_with_the_mend(slack, call, tool_input):
    assert "Give `questions`" in (await call("AskUserQuestion", tool_input)).message
    assert slack.calls == []


@pytest.mark.parametrize("timeout", [None, 3600])
def test_the_hook_blocks_on_failure_and_outlasts_its_card(claude, timeout):
    handler = SlackHandler(timeout=timeout)

    matcher = claude.pre_tool_use(handler, matcher="Bash")

    assert (matcher.matcher, matcher.on_failure, handler.timeout) == ("Bash", "block", timeout)
    assert matcher.timeout > (timeout or 540)


async def test_the_hook_uses_the_sessions_thread_and_tells_the_model_of_an_edit(slack, claude, human):
    [hook] = claude.pre_tool_use(human, editable=True).hooks
    event = {"session_id": "s-1", "tool_name": "Bash", "tool_input": LIST, "tool_use_id": "toolu_1"}
    asking = asyncio.create_task(hook(event, "toolu_1", {"signal": None}))
    await slack.alice.click(await slack.card("ls /srv"), "Edit")

    await (await slack.alice.modal()).submit({"command": "ls /tmp"})

    reply = (await asking)["hookSpecificOutput"]
    assert (reply["permissionDecision"], reply["updatedInput"]) == ("allow", {"command": "ls /tmp"})
    assert "ls /tmp" in reply["additionalContext"]
    [opened] = audit("HIL_REQUEST")
    assert opened.run_id == "s-1" and opened.data["deadline"]


@pytest.mark.parametrize("way", ["can_use_tool", "pre_tool_use"])
async def test_rules_by_effect_hold_in_the_named_project_alone(
    slack, sdk, claude, monkeypatch, tmp_path, way
):
    (tmp_path / "rules.toml").write_text('[[allow]]\neffect = "read"\n[[deny]]\neffect = "other"\n')
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    gate = getattr(claude, way)(SlackHandler(), project=tmp_path / "shop")

    async def is_allowed(path):
        given = {"file_path": str(path)}
        if way == "can_use_tool":
            result = await gate("Read", given, sdk.ToolPermissionContext(tool_use_id=path.name))
            return isinstance(result, sdk.PermissionResultAllow)
        event = {"session_id": "s-1", "cwd": str(tmp_path), "tool_name": "Read", "tool_input": given}
        return (await gate.hooks[0](event, None, {}))["hookSpecificOutput"]["permissionDecision"] == "allow"

    assert await is_allowed(tmp_path / "shop" / "app.py")
    assert not await is_allowed(tmp_path / "notes.txt")
    assert kinds() == ["allow", "deny"]


async def test_the_tool_gives_the_answer_or_an_error(slack, claude, human):
    tool = claude.human_input_tool(human)
    asking = asyncio.create_task(tool.handler({"prompt": "Which region?", "choices": ["eu", "us"]}))

    await slack.alice.click(await slack.card("Which region?"), "eu")

    assert await asking == {"content": [{"type": "text", "text": "eu"}]}
    assert (await tool.handler({"prompt": " "}))["is_error"]
    assert (tool.name, tool.input_schema["required"]) == ("human_input", ["prompt"])


async def test_the_example(slack, sdk):
    stand_in = {} if hasattr(sdk, "query") else {"PYTHONPATH": str(Path(sdk.__file__).parent)}
    async with example("claude_agent.py", **stand_in) as script:
        await slack.alice.click(await script.card(slack, "rm -r build"), "Approve")

        assert (await script.output()).startswith("allow")
