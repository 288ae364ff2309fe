"""`hilbot gateway`, between the real MCP client and real servers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import aiohttp
import jsonschema
import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import BearerAuth
from mcp.shared.exceptions import MCPError, RequestTimeoutError
from mcp.types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY, CallToolResult

from hilbot import SlackHandler, connect
from hilbot.adapters.mcp import create_server
from hilbot.adapters.mcp.gateway import Gate, Upstream
from hilbot.adapters.mcp.gateway.gate import Progress, with_fitting_defaults
from hilbot.adapters.mcp.gateway.notices import with_notice, with_room
from tests import forked
from tests.adapters.examples import example
from tests.adapters.gateway_upstream import server as bank
from tests.harness import audit, free_port, hilbot, kinds, make_token

RULES = """
[[allow]]
name = "harmless"
action = ["work", "grow", "fresh", "survey", "git_status"]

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


def call_of(name, arguments):
    envelope = {PROTOCOL_VERSION_META_KEY: "2026-07-28", CLIENT_CAPABILITIES_META_KEY: {}}
    return {"name": name, "arguments": arguments, "_meta": {"progressToken": 1, **envelope}}


def text(result):
    result = CallToolResult.model_validate(result)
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
        listed = zip((await client.list_tools()).tools, await bank.list_tools(), strict=True)
        assert [tool.name for tool, own in listed if tool != own] == ["refund"]  # Its schema is closed.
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
        assert "edited" in result.structured_content["hilbot_notice"]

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
    upstream = Upstream.from_command(bank_command(), os.environ)
    gate = Gate(SlackHandler("#approvals"), editable=False, wait=None)

    def pay():
        return asyncio.create_task(
            gate.call(upstream, call_of("pay", {"amount": 5}), Progress(lambda *_: asyncio.sleep(0)))
        )

    first = pay()
    card = await slack.card("pay")
    second = pay()
    assert "has not run" in text(await first)
    await slack.alice.click(card, "Approve")

    assert text(await second) == "Paid 5 in staging"
    assert (len(audit("HIL_REQUEST")), len(ledger())) == (1, 1)

    hurried = Gate(SlackHandler("#approvals", timeout=1), editable=False, wait=None)
    late = await hurried.call(upstream, call_of("pay", {"amount": 1}), Progress(lambda *_: asyncio.sleep(0)))
    assert late["isError"] and "timed out" in text(late)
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
    upstream = Upstream.from_command(bank_command(), os.environ)
    gate = Gate(SlackHandler("#approvals"), editable=False, wait=None)
    calling = asyncio.create_task(
        gate.call(upstream, call_of("refuse", {}), Progress(lambda *_: asyncio.sleep(0)))
    )
    await slack.alice.reply(await slack.card("refuse"), "approve: looks good")

    with pytest.raises(MCPError, match=r"Closed today\.\n.*looks good"):
        await calling
    await upstream.close()


async def test_a_call_under_way_is_recorded_when_the_gateway_ends(slack):
    upstream, heard = Upstream.from_command(bank_command(), os.environ), asyncio.Queue()
    gate = Gate(SlackHandler("#approvals"), editable=False, wait=None)
    working = asyncio.create_task(
        gate.call(upstream, call_of("work", {}), Progress(lambda *report: heard.put(report[2])))
    )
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


@pytest.mark.parametrize("status", [401, 405, 502])
async def test_a_refusal_from_the_url_gives_its_status(status):
    async def refuse(_):
        return web.Response(status=status)

    async with RawTestServer(refuse) as server:
        code, _, err = await hilbot("gateway", "--url", server.make_url("/secret"))

    assert code == 2 and f"HTTP {status}" in err and "secret" not in err
    assert ("--header" in err) == (status == 401)


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


REFUND = closed(id={"type": "string"})


@pytest.mark.parametrize(
    ("structured", "schema"),
    [
        ({"id": "re_1"}, {"type": "object", "properties": REFUND["properties"]}),
        ({"id": "re_1"}, REFUND),
        ({"id": "re_1"}, {"type": "object", "additionalProperties": {"enum": ["re_1"]}}),
        ({"id": "re_1"}, {"type": "object", "$ref": "#/$defs/refund", "$defs": {"refund": REFUND}}),
        (
            {"id": "re_1"},
            {"$id": "urn:refund", "type": "object", "oneOf": [REFUND, {"$ref": "#/oneOf/2"}, False]},
        ),
        ({"id": "re_1"}, REFUND | {"maxProperties": 1}),
        ("Made.", {"type": "string"}),
        ([[]], {"type": "array", "items": {"$ref": "#"}}),
    ],
)
def test_a_notice_is_in_both_parts_and_fits_the_schema_that_is_listed(structured, schema):
    made = {"content": [{"type": "text", "text": "Made."}], "structuredContent": structured}
    listed = jsonschema.Draft202012Validator(with_room({"outputSchema": schema})["outputSchema"])

    result = with_notice(made, "Edited to 5")

    assert "Edited to 5" in text(result) and "isError" not in result and with_notice(made, "") == made
    kept = structured if isinstance(structured, dict) else {"result": structured}
    assert result["structuredContent"] == {"hilbot_notice": "Edited to 5", **kept}
    assert listed.is_valid(result["structuredContent"]) and listed.is_valid(structured)
    assert not listed.is_valid({"id": 7})


async def test_a_client_that_checks_a_closed_schema_takes_a_result_with_a_notice(slack):
    async with through("--editable", "--", *bank_command()) as client:
        calling = asyncio.create_task(client.call_tool("refund", {"amount": 500}))
        await slack.alice.click(await slack.card("refund"), "Edit")
        await (await slack.alice.modal()).submit({"amount": "5"})
        result = await calling

    assert not result.is_error and result.structured_content["cents"] == 500
    assert "edited" in result.structured_content["hilbot_notice"] and "edited" in text(result)


def test_a_notice_is_in_the_first_block_of_an_error():
    failed = {"content": [{"type": "text", "text": "Failed."}], "isError": True}

    assert with_notice(failed, "A note")["content"] == [{"type": "text", "text": "A note\nFailed."}]


async def test_hilbot_mcp_puts_an_edit_in_both_parts(slack):
    async with Client(create_server(SlackHandler("#approvals"), editable=True)) as client:
        asked = {"action": "refund", "arguments": {"amount": 500}}
        calling = asyncio.create_task(client.call_tool("request_approval", asked))
        await slack.alice.click(await slack.card("refund"), "Edit")
        await (await slack.alice.modal()).submit({"amount": "5"})
        result = await calling

    assert "edited" in result.structured_content["message"] and "edited" in text(result)
    assert result.structured_content["arguments"] == {"amount": 5}


async def test_a_wait_that_runs_out_says_that_the_server_is_down():
    async def down(_):
        return web.Response(status=503)

    upstream = Upstream.from_command(bank_command(), os.environ)
    async with RawTestServer(down) as server, connect(url=str(server.make_url("/")), token="t") as hub:
        gate = Gate(SlackHandler("#approvals", connection=hub), editable=False, wait=1)
        said = text(await gate.call(upstream, call_of("pay", {"amount": 1}), Progress(ignore)))
    await upstream.close()

    assert "HTTP 503" in said and "nobody has decided" not in said


async def ignore(*_):
    pass


def offering(name, logged):
    """A client's options, with which it gives its name in answer to everything."""

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=f"file:///{name}")])

    async def elicit(*_):
        return types.ElicitResult(action="accept", content={"name": name})

    async def sample(*_):
        return types.CreateMessageResult(role="assistant", model=name, content=types.TextContent(text=name))

    return {
        "mode": "legacy",
        "list_roots_callback": roots,
        "elicitation_callback": elicit,
        "sampling_callback": sample,
        "sampling_capabilities": types.SamplingCapability(tools={}),
        "logging_callback": logged.put,
    }


async def test_the_servers_requests_pass_unless_they_could_run_a_tool():
    async with through("--", *bank_command(), **offering("one", logged := asyncio.Queue())) as client:
        found = json.loads(text(await client.call_tool("survey", meta={"trace": "7"})))
        assert (await logged.get()).data == found["roots"] == {"roots": [{"uri": "file:///one"}]}

    assert found["meta"] == {"trace": "7"} and found["offered"]["sampling"] == {}
    assert found["typed"]["content"] == {"name": "one"} and found["sampled"]["model"] == "one"
    assert "does not pass on" in found["with tools"] and "does not pass on" in found["a call"]


async def test_http_clients_share_nothing(slack):
    port, logs = free_port(), {"one": asyncio.Queue(), "two": asyncio.Queue()}
    url, tokens = f"http://127.0.0.1:{port}/mcp", {name: make_token(name) for name in logs}
    one, two = (Client(url, auth=BearerAuth(tokens[n]), **offering(n, logs[n])) for n in logs)
    async with listening(port, *gateway_command(f"--port={port}", "--trust-roots", "--", *bank_command())):
        async with one, two:
            results = await asyncio.gather(one.call_tool("survey"), two.call_tool("survey"))
            for name, result in zip(logs, results, strict=True):
                found = json.loads(text(result))
                assert (await logs[name].get()).data == {"roots": [{"uri": f"file:///{name}"}]}
                assert found["typed"]["content"]["name"] == found["sampled"]["model"] == name
                assert logs[name].empty()
        await slack.until(lambda: not psutil.pid_exists(found["pid"]))


async def test_what_an_http_client_may_send(ledger):
    port, mine, other = free_port(), make_token("one"), make_token("two")
    url, me = f"http://127.0.0.1:{port}/mcp", {"name": "older", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}, "clientInfo": me}
    usual = {"Authorization": f"Bearer {mine}", "Accept": "application/json, text/event-stream"}
    async with (
        listening(port, *gateway_command(f"--port={port}", "--", *bank_command())),
        aiohttp.ClientSession() as http,
    ):

        async def send(method, headers=(), **more):
            message = {"jsonrpc": "2.0", "method": method, **more}
            async with http.post(url, json=message, headers=usual | dict(headers)) as response:
                usual.setdefault("mcp-session-id", response.headers.get("mcp-session-id"))
                return response.status, await response.text()

        assert (await send("initialize", {"Host": "gateway.example.com"}, id=0, params=hello))[0] == 200
        await send("notifications/initialized")
        assert (await send("ping", {"Origin": "https://example.com"}, id=1))[0] == 403
        assert (await send("ping", {"Origin": "http://localhost:6274"}, id=1))[0] == 200
        assert (await send("ping", {"Authorization": f"Bearer {other}"}, id=1))[0] == 404
        call = {"name": "pay", "arguments": {"amount": 5}}
        await send("tools/call", params=call)  # As a notification.
        assert "Method not found" in (await send("Tools/Call", id=2, params=call))[1]

        async with Client(url, auth=BearerAuth(mine), **offering("one", asyncio.Queue())) as client:
            found = json.loads(text(await client.call_tool("survey")))
    assert "roots" not in found["offered"] and "does not pass on" in found["roots"]
    assert ledger() == []


async def test_an_answer_to_the_server_continues_the_approved_call_once_and_unchanged(slack, ledger):
    async with through("--", *bank_command(), elicitation_callback=ignore) as client:

        def confirm(amount, state=None):
            answers = {"sure": types.ElicitResult(action="accept", content={})}
            more = {"request_state": state, "input_responses": answers, "allow_input_required": True}
            return asyncio.create_task(client.session.call_tool("confirm", {"amount": amount}, **more))

        calling = confirm(5, "made up")
        await slack.alice.click(await slack.card("confirm"), "Approve")
        ticket = (await calling).request_state
        assert ledger() == [] and text(await confirm(500, ticket)) == "Confirmed"

        again = confirm(5, ticket)
        await slack.alice.reply(await slack.card("#2"), "reject")
        assert (await again).is_error
    assert ledger() == [["confirm", 5, "asked"]] and kinds("HIL_EXECUTION") == ["claimed", "succeeded"]


async def test_a_stop_ends_a_call_that_waits_for_the_clients_answer(slack, ledger):
    async with through("--", *bank_command(), elicitation_callback=ignore) as client:
        confirm = partial(client.session.call_tool, "confirm", {"amount": 5}, allow_input_required=True)
        calling = asyncio.create_task(confirm())
        await slack.alice.click(card := await slack.card("confirm"), "Approve")
        ticket = (await calling).request_state
        await slack.alice.reply(card, "stop run: wrong account")
        await slack.message("wrong account")

        answers = {"sure": types.ElicitResult(action="accept", content={})}
        assert "wrong account" in text(await confirm(request_state=ticket, input_responses=answers))
    assert ledger() == [] and kinds("HIL_EXECUTION") == ["claimed", "unknown"]
