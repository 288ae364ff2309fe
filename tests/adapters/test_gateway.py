"""`hilbot gateway`, between the real MCP client and real servers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.shared.exceptions import MCPError, RequestTimeoutError

from hilbot import SlackHandler
from hilbot.adapters.mcp.gateway import Gate, Upstream
from hilbot.adapters.mcp.gateway.gate import Progress, with_fitting_defaults
from tests import forked
from tests.adapters.examples import example
from tests.adapters.gateway_upstream import server as bank
from tests.harness import audit, free_port, hilbot, kinds, make_token

RULES = """
[[allow]]
name = "harmless"
action = ["work", "grow", "fresh", "git_status"]

[[deny]]
name = "no resets"
action = "git_reset"
message = "Leave the index alone."
"""


@pytest.fixture(autouse=True)
def ledger(slack, tmp_path, monkeypatch):
    (tmp_path / "hilbot.toml").write_text(RULES)
    (path := tmp_path / "ledger").touch()
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    monkeypatch.setenv("LEDGER", str(path))
    return lambda: [json.loads(line) for line in path.read_text().splitlines()]


def bank_command():
    return [*forked.python(), str(Path(__file__).with_name("gateway_upstream.py"))]


def gateway_command(*arguments):
    return [*forked.python(), "-m", "hilbot", "gateway", *arguments]


def through(*arguments, **options):
    program, *rest = gateway_command(*arguments)
    return Client(StdioServerParameters(command=program, args=rest, env=dict(os.environ)), **options)


@asynccontextmanager
async def listening(port, *command):
    process = await asyncio.create_subprocess_exec(*command)
    try:
        while process.returncode is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            await asyncio.sleep(0.05)
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


def text(result):
    return "\n".join(block.text for block in result.content)


async def approved(slack, client, number, tool, arguments=None):
    calling = asyncio.create_task(client.call_tool(tool, arguments))
    await slack.alice.click(await slack.card(f"#{number}"), "Approve")
    return await calling


async def test_the_example_guards_the_reference_git_server(slack, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    (tmp_path / "repo/notes.txt").write_text("Hello")

    async with example("mcp_gateway.py", tmp_path / "repo") as script:
        await slack.alice.click(await script.card(slack, "git_add"), "Approve")
        output = await script.output()

    assert "git_reset did not run" in output and "Leave the index alone." in output
    assert "new file:   notes.txt" in output
    await slack.message("The call succeeded.")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_all_else_passes_through(slack, ledger, mode):
    changed, progress = asyncio.Event(), asyncio.Queue()

    async def hear(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            changed.set()

    async with through("--", *bank_command(), mode=mode, message_handler=hear) as client:
        assert (client.server_info.name, client.instructions) == ("bank", "Pays people.")
        assert (await client.list_tools()).tools == await bank.list_tools()
        assert (await client.read_resource("bank://rates")).contents[0].text == "1.07"
        assert (await client.get_prompt("greet", {"name": "Ann"})).messages[0].content.text == "Hello, Ann"
        assert "no tool named rob" in text(await client.call_tool("rob"))

        working = asyncio.create_task(
            client.call_tool("work", progress_callback=lambda *got: progress.put(got))
        )
        assert await progress.get() == (1, 2, "Half way")
        working.cancel()
        await slack.until(lambda: ledger() == [["cancelled"]] and "unknown" in kinds("HIL_EXECUTION"))

        if mode == "legacy":
            await client.call_tool("grow")
            await changed.wait()
        else:
            async with client.listen(tools_list_changed=True) as events:
                await client.call_tool("grow")
                await anext(aiter(events))
        assert text(await client.call_tool("fresh")) == "new"


async def test_a_call_runs_once_as_approved_and_the_model_hears_why_another_did_not(slack, ledger):
    async with through("--editable", "--", *bank_command()) as client:
        calling = asyncio.create_task(client.call_tool("pay", {"amount": 250}))
        card = await slack.card("pay")
        assert "staging" in card.text  # The default, which the server would fill in.
        await slack.alice.click(card, "Edit")
        modal = await slack.alice.modal()
        await modal.submit({"amount": "99.5", "env": "prod"})
        assert "Paid 99.5 in prod" in text(result := await calling) and "edited" in text(result)

        calling = asyncio.create_task(client.call_tool("pay", {"amount": 250}))
        await slack.alice.reply(await slack.card("#2"), "reject: paid already")
        assert (result := await calling).is_error and "rejected it. Their note: paid already" in text(result)

        assert (await approved(slack, client, 3, "pay", {"amount": -1})).is_error
        await slack.message("The amount is negative.")
    assert ledger() == [["pay", 99.5, "prod"], ["pay", -1, "staging"]]


async def test_a_client_that_gives_up_rejoins_and_nothing_runs_meanwhile(slack, ledger):
    async with through("--", *bank_command()) as client:
        calling = asyncio.create_task(client.call_tool("pay", {"amount": 5}))
        card = await slack.card("pay")
        calling.cancel()
        with pytest.raises(RequestTimeoutError):
            await client.call_tool("pay", {"amount": 5}, read_timeout_seconds=0.2)
        await client.list_tools()  # By now the gateway has heard of both.
        await slack.alice.click(card, "Approve")
        await slack.message("HIL_DECISION")
        assert ledger() == []

        assert text(await client.call_tool("pay", {"amount": 5})) == "Paid 5 in staging"

        asyncio.create_task(client.call_tool("pay", {"amount": 6})).add_done_callback(lambda t: t.exception())
        left_open = await slack.card("#2")
    await slack.until(lambda: "Withdrawn" in left_open.text)
    assert ledger() == [["pay", 5, "staging"]]


async def test_a_repeat_takes_over_from_a_call_that_was_given_up_in_silence(slack, ledger, monkeypatch):
    monkeypatch.setattr("hilbot.adapters.mcp.gateway.gate.TAKE_OVER_SECONDS", 0)
    upstream = Upstream("bank", lambda: bank)
    gate = Gate(upstream, SlackHandler("#approvals"), editable=False, wait=None)

    def pay():
        return asyncio.create_task(gate.call("pay", {"amount": 5}, Progress(lambda *_: asyncio.sleep(0))))

    first = pay()
    card = await slack.card("pay")
    second = pay()
    assert "has not run" in text(await first)
    await slack.alice.click(card, "Approve")

    assert text(await second) == "Paid 5 in staging"
    assert (len(audit("HIL_REQUEST")), len(ledger())) == (1, 1)

    hurried = Gate(upstream, SlackHandler("#approvals", timeout=1), editable=False, wait=None)
    late = await hurried.call("pay", {"amount": 1}, Progress(lambda *_: asyncio.sleep(0)))
    assert late.is_error and "timed out" in text(late)
    await upstream.close()


async def test_nothing_runs_for_an_older_http_client_that_has_died(slack, ledger):
    port, token = free_port(), make_token("support-agent")
    url, me = f"http://127.0.0.1:{port}/mcp", {"name": "older", "version": "1"}
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me}
    async with listening(port, *gateway_command(f"--port={port}", "--", *bank_command())):
        async with aiohttp.ClientSession(headers=headers) as http:

            async def send(method, **more):
                async with http.post(url, json={"jsonrpc": "2.0", "method": method, **more}) as response:
                    http.headers.setdefault("mcp-session-id", response.headers["mcp-session-id"])
                    await response.read()

            await send("initialize", id=0, params=hello)
            await send("notifications/initialized")
            call = {"name": "pay", "arguments": {"amount": 5}}
            calling = asyncio.create_task(send("tools/call", id=1, params=call))
            card = await slack.card("pay")
            calling.cancel()
            await asyncio.wait([calling])

        async with Client(url, auth=BearerAuth(token)) as client:
            await slack.alice.click(card, "Approve")
            await slack.message("Approved")
            assert text(await asyncio.wait_for(client.call_tool(**call), 20)) == "Paid 5 in staging"
    assert (len(audit("HIL_REQUEST")), len(ledger())) == (1, 1)


async def test_a_note_reaches_the_model_with_a_protocol_error(slack):
    upstream = Upstream("bank", lambda: bank)
    gate = Gate(upstream, SlackHandler("#approvals"), editable=False, wait=None)
    calling = asyncio.create_task(gate.call("refuse", {}, Progress(lambda *_: asyncio.sleep(0))))
    await slack.alice.reply(await slack.card("refuse"), "approve: looks good")

    with pytest.raises(MCPError, match=r"Closed today\.\n.*looks good"):
        await calling
    await upstream.close()


async def test_a_call_under_way_is_recorded_when_the_gateway_ends(slack):
    upstream, heard = Upstream("bank", lambda: bank), asyncio.Queue()
    gate = Gate(upstream, SlackHandler("#approvals"), editable=False, wait=None)
    working = asyncio.create_task(gate.call("work", {}, Progress(lambda *report: heard.put(report[2]))))
    while await heard.get() != "Half way":
        pass

    await gate.close()

    assert kinds("HIL_EXECUTION") == ["claimed", "unknown"]
    working.cancel()
    await asyncio.wait([working])
    await upstream.close()


@pytest.mark.parametrize(
    ("schema", "added"),
    [
        ({"properties": None}, {}),
        ({"properties": []}, {}),
        ({"properties": {"a": {"pattern": "^[a-z]+$", "default": ""}}}, {}),
        ({"properties": {"a": {"type": "integer", "default": "all"}, "b": {"default": 2}}}, {"b": 2}),
        ({"properties": {"a": {"default": 1}}, "oneOf": [{"required": ["id"]}, {"required": ["a"]}]}, {}),
        ({"properties": {"a": {"type": "string", "default": None}}}, {"a": None}),
        ({"properties": {"a": {"default": 1}}, "required": ["missing"]}, {"a": 1}),
        ({"properties": {"a": {"$ref": "#/nowhere", "default": 1}}}, {"a": 1}),
    ],
)
def test_a_default_never_makes_a_good_call_bad(schema, added):
    assert with_fitting_defaults({"id": 7}, schema) == {"id": 7, **added}


async def test_progress_only_rises():
    heard = asyncio.Queue()
    progress = Progress(lambda *report: heard.put(report[:2]))

    for seconds in (0, 5):
        await progress.while_waiting(seconds, None, "Waiting")
    await progress.from_upstream(0, 2, None)

    assert [heard.get_nowait() for _ in range(heard.qsize())] == [(5, None), (6, 8)]


async def test_the_server_gets_no_token_of_ours_and_its_death_is_told_truly(slack, ledger, monkeypatch):
    monkeypatch.setenv("COPY", f"Bearer {os.environ['SLACK_BOT_TOKEN']}")
    monkeypatch.setenv("BANK_KEY", "its-own")
    monkeypatch.setenv("COPY_FOR_SIGNING", f"whsec_{'a' * 32}")
    webhook = f'[[webhook]]\nurl = "http://127.0.0.1:{free_port()}"\nsecret_env = "COPY_FOR_SIGNING"'
    Path(os.environ["HILBOT_CONFIG"]).write_text(webhook)
    async with through("--", *bank_command()) as client:
        seen = json.loads(text(await approved(slack, client, 1, "look")))  # Though it claims to only read.
        assert seen["environment"]["BANK_KEY"] == "its-own"
        assert not [name for name in seen["environment"] if name.startswith(("SLACK_", "HILBOT_", "COPY"))]

        calling = asyncio.create_task(client.call_tool("pay", {"amount": 1}))
        card = await slack.card("#2")
        os.kill(seen["pid"], signal.SIGKILL)
        await slack.until(lambda: not psutil.pid_exists(seen["pid"]))
        await slack.alice.click(card, "Approve")
        assert text(await calling) == "Paid 1 in staging"

        crashed = await approved(slack, client, 3, "crash")
        assert crashed.is_error and "may have run" in text(crashed)
        await slack.message("The call may have run.")
    assert ledger() == [["pay", 1, "staging"], ["crash"]]


async def test_over_http_each_client_needs_a_token_and_never_sees_the_servers(slack, monkeypatch):
    monkeypatch.setenv("BANK_KEY", "its-own")
    behind, front, token = free_port(), free_port(), make_token("support-agent")
    command = gateway_command("--port", str(front))
    command += ["--url", f"http://127.0.0.1:{behind}/mcp", "--header", "X-Key: $BANK_KEY"]
    url = f"http://127.0.0.1:{front}/mcp"
    async with listening(behind, *bank_command(), str(behind)), listening(front, *command) as gateway:
        async with aiohttp.ClientSession() as http:
            for headers in ({}, {"Authorization": "Bearer hil_wrong"}):
                async with http.post(url, json={}, headers=headers) as refused:
                    assert refused.status == 401 and "hilbot token create" in await refused.text()

        async with Client(url, auth=BearerAuth(token)) as client:
            headers = json.loads(text(await approved(slack, client, 1, "look")))["headers"]
            assert headers["x-key"] == "its-own" and token not in str(headers)
            assert "may have run" in text(await approved(slack, client, 2, "crash"))
            assert "pay did not run" in text(await client.call_tool("pay", {"amount": 1}))
    assert gateway.returncode == 0
    assert [event.asker for event in audit("HIL_REQUEST")] == ["support-agent"] * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name one MCP server"),
        (["--", "no-such-program"], "no-such-program did not start or answer: No such file"),
        (["--", "false"], "false did not start or answer"),
        (["--url", "http://127.0.0.1:1/mcp", "--header", "X: $SLACK_BOT_TOKEN"], "hilbot's own tokens"),
        (["--url", "http://127.0.0.1:1/mcp", "--header", "X: $UNSET_NAME"], "$UNSET_NAME, which is not set"),
    ],
)
async def test_a_bad_start_names_its_cause(arguments, words):
    code, out, err = await hilbot("gateway", *arguments)

    assert (code, out) == (2, "") and words in err
