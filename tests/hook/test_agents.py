"""`hilbot hook` with each agent's events, by the short way and the long."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from hilbot.cli import app
from hilbot.hook import server
from hilbot.hook.agents import AGENTS as DIALECTS
from hilbot.hook.claude_protocol import protocol
from hilbot.hook.options import Options, read_options
from hilbot.store import requests
from tests.harness import ServerInThread, audit, free_port, hilbot, kinds, opened_store
from tests.hook.events import AGENTS, denial, event, quickly

RULES = """
[[allow]]
action = ["Bash", "run_shell_command"]
command = ["git status", "ls"]

[[deny]]
action = ["Bash", "run_shell_command"]
command = "git push -f"
message = "It rewrites shared history."
"""
SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def served(slack, monkeypatch, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    with ServerInThread() as running:
        monkeypatch.setenv("HILBOT_URL", running.url)
        monkeypatch.setenv("HILBOT_TOKEN", running.token("laptop"))
        for name in ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"):
            monkeypatch.setenv(name, "/srv/app")
        monkeypatch.setattr(DIALECTS["codex"], "project", lambda _: "/srv/app")
        yield running


def fully(stdin, *words):
    result = CliRunner().invoke(app, ["hook", *words], input=stdin)
    return result.exit_code, result.stdout


def stored(event):
    with opened_store() as store:
        return store.read(lambda tx: requests.get(tx, event.request_id))


@pytest.mark.parametrize("agent", AGENTS)
def test_both_ways_make_the_same_request_and_reply(served, capsys, monkeypatch, agent):
    words = ["--agent", agent, "--editable", "--approver", "UBOB", "--grant-for=1h", "--requester", "UALICE"]

    assert quickly(event(agent, "git status"), *words, "--run", "short") == 0
    monkeypatch.setattr("hilbot.hook.server.post", lambda *_: None)
    assert fully(event(agent, "git status"), *words, "--run", "long") == (0, capsys.readouterr().out)

    same = {
        "key",
        "fingerprint",
        "content",
        "requester",
        "channel",
        "would_ask",
        "takes_notes",
        "claim_grace",
    }
    short, long = (stored(it).model_dump(include=same) for it in audit())
    assert short == long and set(short) == same
    assert (kinds(), kinds("HIL_EXECUTION")) == (["allow"] * 2, ["claimed"] * 2)


async def test_a_lost_answer_is_asked_for_again_and_loses_no_note(served, slack, monkeypatch, capsys):
    asking = asyncio.create_task(hilbot("hook", stdin=event("claude", "make deploy")))
    card = await slack.card("make deploy", timeout=20)
    await slack.alice.click(card, "Approve")
    await asking
    await slack.alice.reply(card, "tell: mind the cache")
    await slack.message("Left a note")
    send, answers = server._by_socket, []

    def losing_the_first(*call):
        answers.append(send(*call))
        if len(answers) == 1:
            raise TimeoutError
        return answers[-1]

    monkeypatch.setattr(server, "_by_socket", losing_the_first)

    assert quickly(event("claude", "ls", tool_use_id="call-2")) == 0
    assert "mind the cache" in capsys.readouterr().out
    assert (len(answers), kinds()) == (2, ["approve", "allow"])


async def test_a_card_goes_to_the_channel_only_after_a_lull(served, slack, timings):
    async def card_for(command):
        asking = asyncio.create_task(hilbot("hook", stdin=event("claude", command, tool_use_id=command)))
        await slack.alice.click(card := await slack.card(command, timeout=20), "Approve")
        await asking
        return card

    await card_for("first")
    second = await card_for("second")
    await slack.until(lambda: "has not yet said that the call ran" in second.text)
    timings.lull = 0

    assert (second.broadcast, (await card_for("third")).broadcast) == (False, True)


def test_an_address_that_a_bare_socket_does_not_take(served, monkeypatch):
    monkeypatch.setattr(server, "_PLAIN", re.compile("never"))

    assert (quickly(event("claude", "ls")), kinds()) == (0, ["allow"])


def test_a_hosts_next_address_is_tried(served, monkeypatch):
    look_up = server._socket.getaddrinfo
    dead = look_up("127.0.0.1", free_port(), 0, server._socket.SOCK_STREAM)
    monkeypatch.setattr(server._socket, "getaddrinfo", lambda *address: dead + look_up(*address))

    assert (quickly(event("claude", "ls")), kinds()) == (0, ["allow"])


@pytest.mark.parametrize("text", [b"\xff\xe9", b"HILBOT_CHANNEL=#elsewhere"])
def test_the_projects_env_file_is_not_read(served, monkeypatch, tmp_path, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes(text)
    (tmp_path / "recorded").write_text(json.dumps({"HILBOT_CHANNEL": os.environ["HILBOT_CHANNEL"]}))
    for name in ("HILBOT_ENV_FILE", "HILBOT_CHANNEL"):
        monkeypatch.setenv(name, "")

    assert quickly(event("claude", "ls"), "--settings", "recorded") == 0
    assert "shared history" in denial("claude", fully(event("claude", "git push -f"))[1])
    assert kinds() == ["allow", "deny"]


def test_rules_in_the_agents_folder_count_only_when_named(slack, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HILBOT_CONFIG", "")
    (tmp_path / "hilbot.toml").write_text(RULES)

    assert "HILBOT_CONFIG" in denial("claude", fully(event("claude", "ls"))[1])


def test_codexs_project_is_where_its_run_began(tmp_path):
    (tmp_path / "transcript").write_text('{"type": "session_meta", "payload": {"cwd": "/began"}}\n{')

    assert DIALECTS["codex"].project({"transcript_path": tmp_path / "transcript", "cwd": "/x"}) == "/began"
    assert DIALECTS["codex"].project({"transcript_path": None, "cwd": "/x"}) is None


@pytest.mark.parametrize("agent", AGENTS)
def test_rules_judge_each_agents_shell(served, capsys, agent):
    assert quickly(event(agent, "git status && git push")) is None
    assert quickly(event(agent, "git push -f")) is None
    assert (capsys.readouterr().out, audit()) == ("", [])

    code, out = fully(event(agent, "git push -f"))
    assert code == 0 and "shared history" in denial(agent, out)


@pytest.mark.parametrize(
    "changes",
    [{"tool_input": {"command": f"echo {SECRET}"}}, {"tool_input": {"password": "x"}}, {"cwd": f"/{SECRET}"}],
)
def test_the_short_way_sends_nothing_of_a_call_with_a_secret(served, monkeypatch, changes):
    sent = []
    monkeypatch.setattr("hilbot.hook.server.post", lambda *call: sent.append(call))

    assert quickly(event("claude", "ls", **changes)) is None and sent == []
    assert quickly(event("claude", "ls")) is None and len(sent) == 1


@pytest.mark.parametrize("after", [False, True])
def test_an_allowed_call_imports_nothing_heavy(served, after):
    if after:
        quickly(event("claude", "ls"))
    command = [sys.executable, "-X", "importtime", "-m", "hilbot", "hook"]
    done = subprocess.run(command, input=event("claude", "ls", after=after), capture_output=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert (
        kinds("HIL_EXECUTION") == ["claimed", "succeeded"][: 1 + after] and "hilbot.hook.answer" in imported
    )
    assert imported.isdisjoint({"socket", "datetime", "subprocess", *["hilbot.core.masking"] * after})
    assert imported.isdisjoint({"pydantic", "asyncio", "typer", "aiohttp", "dotenv", "dataclasses", "ssl"})


def test_a_broken_installation_denies(slack):
    source = "import sys; sys.modules['typer'] = None; from hilbot.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", source, "hook"], input=event("codex", "ls"), capture_output=True
    )

    assert done.returncode == 0 and "typer" in denial("codex", done.stdout)


@pytest.mark.parametrize("closing", ["", ">&-", "<&-"], ids=["unread stdout", "no stdout", "no stdin"])
@pytest.mark.parametrize("words", ["--timeout never", "--chanel"], ids=["short way", "long way"])
def test_a_denial_that_cannot_be_printed_blocks_by_its_exit_code(slack, words, closing):
    reading, writing = os.pipe()
    os.close(reading)
    command = ["sh", "-c", f'exec "$0" -m hilbot hook {words} {closing}', sys.executable]
    with open(writing, "wb") as unread:
        done = subprocess.run(command, input=event("claude", "ls"), stdout=unread, stderr=subprocess.PIPE)

    assert done.returncode == 2 and b"did not run" in done.stderr


@pytest.mark.parametrize("use", [None, {"token": "another"}])
def test_an_answer_without_the_hooks_own_claim_allows_nothing(slack, monkeypatch, capsys, use):
    monkeypatch.setenv("HILBOT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HILBOT_TOKEN", "x")
    state = {"id": "a", "decision": {"notes": []}, "use": use}
    monkeypatch.setattr(server, "post", lambda *_: {"request": state})

    assert quickly(event("claude", "ls")) is None or denial("claude", capsys.readouterr().out)


@pytest.mark.parametrize("report", [quickly, fully])
def test_the_end_of_a_call_is_recorded_once_and_masked(served, report):
    error = f"Cannot log in with {SECRET}\nthe tool's output"
    ended = event("claude", "ls", hook_event_name="PostToolUseFailure", error=error)
    quickly(event("claude", "ls"))

    report(ended)
    report(ended)

    assert kinds("HIL_EXECUTION") == ["claimed", "failed"]
    detail = audit("HIL_EXECUTION")[1].data["detail"]
    assert detail.startswith("Cannot log in with") and SECRET not in detail and "output" not in detail


async def test_gemini_hears_of_an_edit_after_the_call_and_the_thread_hears_of_its_end(slack):
    asking = asyncio.create_task(hilbot("hook", "--editable", stdin=event("gemini", "make deploy")))
    card = await slack.card("make deploy", timeout=20)
    await slack.connected()
    await slack.bob.click(card, "Edit")
    await (await slack.bob.modal()).submit({"command": "make stage"})
    assert json.loads((await asking)[1])["hookSpecificOutput"]["tool_input"] == {"command": "make stage"}

    response = {"llmContent": "Output: oops\nExit Code: 2"}
    _, out, _ = await hilbot("hook", stdin=event("gemini", "make stage", after=True, tool_response=response))

    assert "edited" in json.loads(out)["hookSpecificOutput"]["additionalContext"]
    assert await slack.message("Exit Code: 2") in slack.thread(card)


@pytest.mark.parametrize("agent", ["codex", "gemini"])
@pytest.mark.parametrize(
    ("words", "environment", "cause"),
    [
        (["--agent", "codx"], {}, "codx"),
        (["--grant-for", "long"], {}, "--grant-for"),
        (["--timeout", "0.2"], {}, "in time|timed out"),
        ([], {"HILBOT_URL": "nowhere"}, "HILBOT_URL"),
        ([], {"HILBOT_URL": f"http://127.0.0.1:{free_port()}", "HILBOT_TOKEN": "x"}, "out of reach"),
    ],
)
def test_what_goes_wrong_denies(slack, monkeypatch, agent, words, environment, cause):
    monkeypatch.setattr("hilbot.hook.server.PATIENCE_SECONDS", 0)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    code, out = fully(event(agent, "ls"), *words)

    assert code == 0 and any(it in denial(agent, out) for it in cause.split("|"))


@pytest.mark.parametrize("agent", AGENTS)
def test_unreadable_input_denies_every_way(slack, capfd, agent):
    code, out = fully(b"{", "--agent", agent)

    assert code == 2 and "not JSON" in denial(agent, out) and "not JSON" in capfd.readouterr().err
    assert json.loads(out)["decision"] in ("deny", "block")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_fault_after_a_call_hides_no_result(slack, agent):
    assert fully(event(agent, "ls", after=True), "--chanel") == (0, "")


async def test_codexs_prompt_goes_to_a_person_as_it_may_leave_the_sandbox(served, slack):
    given = {"command": "git status", "description": "network-access https://example.com:443"}
    prompt = event("codex", "", hook_event_name="PermissionRequest", tool_input=given, tool_use_id=None)
    asking = asyncio.create_task(hilbot("hook", "--editable", stdin=prompt))
    card = await slack.card("network-access", timeout=20)
    assert "may leave the agent's sandbox" in card.text and "Edit" not in card.buttons

    await slack.alice.click(card, "Approve")

    reply = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    assert json.loads((await asking)[1]) == {"hookSpecificOutput": reply}


def test_a_stop_denies_codexs_prompt_without_the_interrupt_that_it_refuses():
    prompt = {"hook_event_name": "PermissionRequest", "tool_input": {}}

    reply = DIALECTS["codex"].reply(prompt, protocol.Verdict(None, "Stopped", ends_run=True))

    denied = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "message": "Stopped"}}
    assert reply == {"hookSpecificOutput": denied}


def test_codex_gets_only_what_it_supports():
    def reply(*verdict):
        return DIALECTS["codex"].reply({"tool_input": {"n": 1}}, protocol.Verdict(*verdict))

    assert reply({"n": 1}) is None
    assert reply({"n": True})["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert set(reply({"n": 1}, "A note")["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert set(reply(None, "Stopped", True)) == {"hookSpecificOutput"}


@pytest.mark.parametrize(
    ("agent", "response", "status"),
    [
        ("claude", {"stdout": ""}, "succeeded"),
        ("claude", {"interrupted": True}, "unknown"),
        ("claude", {"backgroundTaskId": "b1"}, "unknown"),
        ("codex", {"content": [], "isError": True}, "failed"),
        ("codex", {"content": []}, "succeeded"),
        ("codex", "some output", "unknown"),
        ("gemini", {"llmContent": "Output: hi"}, "succeeded"),
        ("gemini", {"llmContent": "Output: \nSignal: 9"}, "failed"),
        ("gemini", {"llmContent": "Command was cancelled"}, "unknown"),
        ("gemini", {"error": {"message": "No such folder"}}, "failed"),
    ],
)
def test_how_a_call_ended(agent, response, status):
    assert (
        DIALECTS[agent].ending(json.loads(event(agent, "ls", after=True, tool_response=response)))[0]
        == status
    )


def test_codexs_transcript_says_how_a_command_ended(tmp_path):
    items = [{"id": "call-1", "status": "failed", "exit_code": 3}, {"id": "call-2", "status": "completed"}]
    lines = [json.dumps({"payload": {"type": "item_completed", "item": item}}) for item in items]
    (tmp_path / "transcript").write_text("\n".join([*lines, lines[0][:-9]]))
    ended = json.loads(event("codex", "ls", after=True, transcript_path=str(tmp_path / "transcript")))

    assert DIALECTS["codex"].ending(ended) == ("failed", "Exit code 3")
    assert DIALECTS["codex"].ending(ended | {"tool_use_id": "call-2"}) == ("succeeded", "")


def test_the_short_way_reads_every_option_as_typer_does():
    command = typer.main.get_command(app).commands["hook"]
    options = Options("codex", "5m", True, "#a b", "r", "U1", ("U2", "@x"), 2, "1h", "/s")

    assert command.make_context("hook", options.words()).params == options._asdict() | {
        "approvers": ["U2", "@x"]
    }
    assert read_options(options.words()) == options
    assert (
        read_options(["--quorum", "two"]) is read_options(["--channel"]) is read_options(["install"]) is None
    )
