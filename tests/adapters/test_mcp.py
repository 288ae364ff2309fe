"""The MCP server, under the real client: in this process, and as `hilbot mcp` over stdio."""

import asyncio
import json
import os
import sys
from subprocess import PIPE

import pytest
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import RequestTimeoutError

from hilbot import InvalidRequest, SlackHandler
from hilbot.adapters.mcp import create_server, waiting
from tests import forked
from tests.adapters.examples import WAIT_SECONDS, example
from tests.harness import audit, hilbot, kinds

REGION = {"prompt": "Which region?", "choices": ["eu", "us"]}
DELETE = {"action": "delete_bucket", "arguments": {"name": "logs"}, "reason": "Unused"}


def start(client, tool, arguments, **options):
    return asyncio.create_task(client.call_tool(tool, arguments, **options))


def text(result):
    [block] = result.content
    return block.text


def over_stdio(*arguments, mode="auto", **environment):
    program, *rest = *forked.python(), "-m", "hilbot", "mcp", *arguments
    server = StdioServerParameters(command=program, args=rest, env=os.environ | environment)
    return Client(server, mode=mode)


async def test_the_tools_take_what_a_model_can_give(human):
    async with Client(create_server(human)) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    assert {name: (list(schema["properties"]), schema["required"]) for name, schema in schemas.items()} == {
        "human_input": (["prompt", "choices", "key"], ["prompt"]),
        "request_approval": (["action", "arguments", "reason", "key"], ["action"]),
    }


async def test_progress_is_reported_until_the_answer_comes(slack, anyone, monkeypatch):
    monkeypatch.setattr("hilbot.adapters.mcp.waiting.PROGRESS_SECONDS", 0.02)
    heard, thrice = [], asyncio.Event()

    async def on_progress(progress, total, message):
        heard.append(progress)
        if len(heard) == 3:
            thrice.set()

    async with Client(create_server(anyone)) as client:
        asking = start(client, "human_input", REGION, progress_callback=on_progress)
        await thrice.wait()
        await slack.alice.click(await slack.card("Which region?"), "eu")
        result = await asking

    assert (result.is_error, text(result)) == (False, "eu")
    assert heard == sorted(set(heard))


async def test_only_calls_that_wait_are_hashed_and_only_the_same_json_rejoins(human, monkeypatch):
    hashed, keys = [], []
    monkeypatch.setattr(waiting, "digest", lambda *content: hashed.append(content) or repr(content))
    room = waiting.WaitingRoom(human, None)

    async def call(value, decision):
        async def ask(key):
            keys.append(key)
            await asyncio.sleep(0)
            return decision

        await room.decision(ask, ("pay", value), "", None)

    await asyncio.gather(call(1, "allowed"), call(1, "allowed"))
    assert not hashed

    for value in (1, True, 1):
        await call(value, None)
    assert len(set(keys)) == 4 and keys[2] == keys[4]


async def test_an_identical_second_call_gets_a_new_card(slack, human):
    async with Client(create_server(human)) as client:
        first = start(client, "request_approval", DELETE)
        await slack.alice.click(card := await slack.card("#1"), "Approve")
        approved = (await first).structured_content
        second = start(client, "request_approval", DELETE)
        again = await slack.card("#2")
        assert "approved before" not in again.text
        await slack.bob.reply(again, "reject: still in use")
        rejected = (await second).structured_content

    assert card.permalink.startswith(approved.pop("permalink"))
    assert approved == {
        "approved": True,
        "outcome": "approved",
        "message": "A person approved delete_bucket.",
        "arguments": {"name": "logs"},
        "by": [slack.alice.id],
    }
    assert (rejected["approved"], rejected["outcome"], rejected["arguments"]) == (False, "rejected", None)
    assert "still in use" in rejected["message"]


async def test_identical_calls_at_once_are_separate_requests(slack, human):
    async with Client(create_server(human)) as client:
        both = asyncio.gather(*(start(client, "human_input", REGION) for _ in range(2)))
        await slack.alice.click(await slack.card("#2"), "us")
        await slack.alice.click(await slack.card("#1"), "eu")

        assert sorted(map(text, await both)) == ["eu", "us"]


async def test_the_model_is_told_of_an_edit(slack, human):
    async with Client(create_server(human, editable=True)) as client:
        asking = start(client, "request_approval", DELETE)
        await slack.alice.click(await slack.card("delete_bucket"), "Edit")
        await (await slack.alice.modal()).submit({"name": "old-logs"})
        result = (await asking).structured_content

    assert result["arguments"] == {"name": "old-logs"} and "edited" in result["message"]


async def test_a_time_out_is_not_told_as_a_no(slack, human):
    await human.say("Starting.")
    async with Client(create_server(SlackHandler(timeout=2))) as client:
        question, approval = await asyncio.gather(
            start(client, "human_input", REGION), start(client, "request_approval", DELETE)
        )

    assert question.is_error and "timed out" in text(question)
    assert [approval.structured_content[name] for name in ("approved", "outcome")] == [False, "timed_out"]


async def test_a_bounded_wait_says_pending_and_claims_nothing_until_the_model_is_back(slack, human):
    async with Client(create_server(human, wait=0.5)) as client:
        question, approval = await asyncio.gather(
            start(client, "human_input", REGION), start(client, "request_approval", DELETE)
        )
        assert question.is_error and "again with the same arguments" in text(question)
        assert [approval.structured_content[name] for name in ("approved", "outcome")] == [False, "pending"]
        await slack.alice.click(await slack.card("delete_bucket"), "Approve")
        await slack.message("HIL_DECISION approve")
        assert kinds("HIL_EXECUTION") == []

        while approval.structured_content["outcome"] == "pending":
            approval = await client.call_tool("request_approval", DELETE)

    assert approval.structured_content["approved"]
    assert (len(audit("HIL_REQUEST")), kinds()) == (2, ["approve", "withdrawn"])


async def test_a_key_outlives_the_server_and_its_approval_is_used_once(slack):
    human, keyed = SlackHandler(run_id="cleanup"), DELETE | {"key": "logs"}
    async with Client(create_server(human, wait=0.1)) as client:
        await client.call_tool("request_approval", keyed)
        card = await slack.card("delete_bucket")
    await slack.alice.click(card, "Approve")

    async with Client(create_server(human)) as client:
        assert (await client.call_tool("request_approval", keyed)).structured_content["approved"]
        other = await client.call_tool("request_approval", keyed | {"arguments": {"name": "users"}})
        assert other.is_error and "Use a new key" in text(other)
        again = start(client, "request_approval", keyed)
        await slack.alice.click(await slack.card("may have run"), "Reject")

        assert not (await again).structured_content["approved"]


async def test_text_that_looks_like_json_stays_text(slack, human):
    async with Client(create_server(human)) as client:
        asking = start(client, "request_approval", {"action": "null", "reason": '["why"]', "key": "{}"})
        await slack.alice.click(await slack.card('["why"]'), "Approve")

        assert (await asking).structured_content["approved"]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("human_input", {"prompt": " "}, "prompt is empty"),
        ("human_input", {"prompt": "?", "choices": [str(n) for n in range(101)]}, "limit is 100"),
        ("request_approval", {"action": "two\nlines"}, "one line"),
        ("request_approval", DELETE, "HILBOT_CHANNEL"),
    ],
)
async def test_an_errors_cause_reaches_the_model(slack, monkeypatch, tool, arguments, words):
    monkeypatch.delenv("HILBOT_CHANNEL")
    async with Client(create_server(SlackHandler())) as client:
        result = await client.call_tool(tool, arguments)

    assert result.is_error and words in text(result)


def test_a_wait_must_be_positive():
    with pytest.raises(InvalidRequest, match="positive"):
        create_server(SlackHandler(), wait=0)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_that_times_out_comes_back_to_the_same_card(slack, mode):
    async with over_stdio(mode=mode, CLAUDE_CODE_SESSION_ID="s-1") as client:
        for _ in range(5):
            with pytest.raises(RequestTimeoutError):
                await client.call_tool("request_approval", DELETE, read_timeout_seconds=0.3)
        asking = start(client, "request_approval", DELETE)
        await slack.alice.click(await slack.card("delete_bucket", timeout=WAIT_SECONDS), "Approve")

        assert (await asking).structured_content["approved"]

    assert [event.run_id for event in audit("HIL_REQUEST")] == ["s-1"]


async def test_the_openai_sdks_client_gives_up_early_and_comes_back_too(slack):
    from agents.mcp import MCPServerStdio  # Slow to import, and only this test needs it.

    command = {"command": sys.executable, "args": ["-m", "hilbot", "mcp"], "env": dict(os.environ)}
    async with MCPServerStdio(command, client_session_timeout_seconds=None) as client:
        with pytest.raises(RequestTimeoutError):
            await client.session.call_tool("human_input", REGION, read_timeout_seconds=0.3)
        asking = asyncio.create_task(client.call_tool("human_input", REGION))
        await slack.alice.click(await slack.card("Which region?", timeout=WAIT_SECONDS), "us")

        assert text(await asking) == "us"

    assert len(audit("HIL_REQUEST")) == 1


@pytest.mark.parametrize("ending", ["end of input", "signal"])
async def test_stdout_is_only_the_protocol_and_leaving_withdraws_the_card(slack, ending):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    call = {"name": "human_input", "arguments": REGION, "_meta": {"progressToken": 7}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    server = await asyncio.create_subprocess_exec(
        *forked.python(), "-m", "hilbot", "mcp", stdin=PIPE, stdout=PIPE
    )
    try:
        server.stdin.writelines(
            json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n" for message in messages
        )
        card = await slack.card("Which region?", timeout=WAIT_SECONDS)

        server.terminate() if ending == "signal" else server.stdin.close()

        lines = [json.loads(line) for line in (await server.stdout.read()).splitlines()]
        assert await server.wait() == 0
    finally:
        if server.returncode is None:
            server.kill()
        await server.communicate()
    assert {line["jsonrpc"] for line in lines} == {"2.0"}
    assert "notifications/progress" in [line.get("method") for line in lines]
    assert (kinds(), card.buttons) == (["withdrawn"], [])


async def test_bad_usage_goes_to_stderr(slack):
    code, out, err = await hilbot("mcp", "--wait", "soon")

    assert (code, out) == (2, "") and "--wait" in err


async def test_the_example(slack):
    async with example("mcp_client.py") as script:
        await slack.alice.click(await script.card(slack, "Which bucket"), "logs")
        await slack.alice.click(await script.card(slack, "delete_bucket"), "Approve")

        assert await script.output() == "A person approved delete_bucket.\n"
