"""`hilbot hook`, with JSON piped in as Claude Code pipes it."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from subprocess import PIPE

import pytest
from typer.testing import CliRunner

from hilbot.cli import app
from tests.adapters.examples import WAIT_SECONDS, example
from tests.harness import audit, free_port, hilbot, kinds

EVENTS = ["PreToolUse", "PermissionRequest"]
HASTY = "from hilbot.hook import exchange; exchange.GRACE_SECONDS = 1; from hilbot.cli import main; main()"


def event(name, **changes):
    fields = {"session_id": "s-1", "cwd": "/srv/app", "hook_event_name": name, "tool_name": "Bash"}
    call_id = {"tool_use_id": "toolu_1"} if name == "PreToolUse" else {}
    return json.dumps(fields | call_id | {"tool_input": {"command": "make deploy"}} | changes).encode()


def denial(name, out):
    """The words of a denial, which must have the event's own shape."""
    reply = json.loads(out)["hookSpecificOutput"]
    assert reply["hookEventName"] == name
    if name == "PreToolUse":
        assert reply["permissionDecision"] == "deny"
        return reply["permissionDecisionReason"]
    assert reply["decision"]["behavior"] == "deny"
    return reply["decision"]["message"]


def in_process(stdin, *arguments, **environment):
    result = CliRunner().invoke(app, ["hook", *arguments], input=stdin, env=environment)
    return result.exit_code, result.stdout


@asynccontextmanager
async def process(*arguments, stdin):
    """With None, stdin stays open."""
    started = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdin=PIPE, stdout=PIPE)
    if stdin is not None:
        started.stdin.write(stdin)
        started.stdin.close()
    try:
        yield started
    finally:
        if started.returncode is None:
            started.kill()
        await started.communicate()


async def test_hooks_that_run_at_once_share_the_sessions_thread(slack):
    before = asyncio.create_task(hilbot("hook", stdin=event("PreToolUse")))
    prompt = event("PermissionRequest", tool_input={"command": "make clean"})
    asking = asyncio.create_task(hilbot("hook", "--editable", "--approver", "UBOB", stdin=prompt))
    deploy = await slack.card("make deploy", timeout=WAIT_SECONDS)
    clean = await slack.card("make clean", timeout=WAIT_SECONDS)
    assert "/srv/app" in deploy.text and clean in slack.thread(deploy)
    await slack.connected()

    await slack.alice.click(clean, "Approve")
    await slack.alice.private_notice()
    await slack.bob.click(clean, "Edit")
    await (await slack.bob.modal()).submit({"command": "make tidy"})
    assert (await asking)[0] == 0
    await slack.connected()  # The hook that has left may have held the socket.
    await slack.alice.click(deploy, "Approve")

    assert json.loads((await before)[1])["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
    }
    assert json.loads((await asking)[1])["hookSpecificOutput"] == {
        "hookEventName": "PermissionRequest",
        "decision": {"behavior": "allow", "updatedInput": {"command": "make tidy"}},
    }


async def test_a_rejection_denies_with_its_note(slack):
    asking = asyncio.create_task(hilbot("hook", stdin=event("PermissionRequest")))

    await slack.alice.reply(await slack.card("make deploy", timeout=WAIT_SECONDS), "reject: not on a Friday")

    code, out, _ = await asking
    assert code == 0 and "not on a Friday" in denial("PermissionRequest", out)


async def test_a_plan_is_shown_as_prose_and_can_be_sent_back(slack):
    plan = {"plan": "# Steps\n\n- Move the **cache**"}
    stdin = event("PreToolUse", tool_name="ExitPlanMode", tool_input=plan)
    asking = asyncio.create_task(hilbot("hook", stdin=stdin))
    card = await slack.card("Move the", timeout=WAIT_SECONDS)
    assert "**" not in card.text and "# Steps" not in card.text

    await slack.alice.reply(card, "reject: add a rollback")

    assert "add a rollback" in denial("PreToolUse", (await asking)[1])


async def test_a_time_out_denies_and_closes_the_card(slack):
    code, out, _ = await hilbot("hook", "--timeout", "2", stdin=event("PreToolUse"))

    assert code == 0 and "timed out" in denial("PreToolUse", out)
    assert kinds() == ["timeout"]
    assert (await slack.message("make deploy")).buttons == ["Show all"]


async def test_a_hook_that_is_stopped_denies_and_withdraws_its_card(slack):
    async with process("-m", "hilbot", "hook", stdin=event("PreToolUse")) as hook:
        card = await slack.card("make deploy", timeout=WAIT_SECONDS)

        hook.terminate()

        assert "stopped" in denial("PreToolUse", await hook.stdout.read())
        assert (await hook.wait(), kinds(), card.buttons) == (0, ["withdrawn"], ["Show all"])


async def test_a_hook_that_is_stopped_while_the_server_is_silent_denies(monkeypatch):
    callers = asyncio.Queue()
    async with await asyncio.start_server(lambda _, caller: callers.put_nowait(caller), "127.0.0.1") as mute:
        monkeypatch.setenv("HILBOT_URL", f"http://127.0.0.1:{mute.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("HILBOT_TOKEN", "unused")
        async with process("-m", "hilbot", "hook", stdin=event("PreToolUse")) as hook:
            caller = await callers.get()

            hook.terminate()

            out = await hook.stdout.read()
            caller.close()
            assert await hook.wait() == 0 and "stopped" in denial("PreToolUse", out)


async def test_a_hook_that_was_killed_comes_back_to_the_same_card(slack):
    async with process("-m", "hilbot", "hook", stdin=event("PreToolUse")):
        card = await slack.card("make deploy", timeout=WAIT_SECONDS)
    connections = sum(call.method == "apps.connections.open" for call in slack.calls)
    again = asyncio.create_task(hilbot("hook", stdin=event("PreToolUse")))
    await slack.until(
        lambda: sum(call.method == "apps.connections.open" for call in slack.calls) > connections,
        timeout=WAIT_SECONDS,
    )

    await slack.alice.reply(card, "approve")

    assert '"allow"' in (await again)[1]
    assert len(audit("HIL_REQUEST")) == 1


async def test_the_deadline_holds_when_slack_never_answers(slack):
    slack.faults.hold("auth.test")

    async with process("-c", HASTY, "hook", "--timeout", "1", stdin=event("PermissionRequest")) as hook:
        assert "timed out" in denial("PermissionRequest", await hook.stdout.read())
        assert await hook.wait() == 0


async def test_the_deadline_holds_when_stdin_never_ends(slack):
    async with process("-c", HASTY, "hook", stdin=None) as hook:
        assert "timed out" in denial("PreToolUse", await hook.stdout.read())
        assert await hook.wait() == 2


def test_a_server_that_is_down_denies(slack, monkeypatch):
    monkeypatch.setattr("hilbot.hook.server.PATIENCE_SECONDS", 0)
    url = f"http://127.0.0.1:{free_port()}"

    code, out = in_process(event("PermissionRequest"), HILBOT_URL=url, HILBOT_TOKEN="unused")

    assert code == 0 and url in denial("PermissionRequest", out)


@pytest.mark.parametrize("name", EVENTS)
@pytest.mark.parametrize(
    ("arguments", "environment", "changes", "words"),
    [
        (["--chanel", "#ops"], {}, {}, "--chanel"),
        (["--timeout"], {}, {}, "--timeout"),
        (["stray"], {}, {}, "stray"),
        (["--quorum", "two"], {}, {}, "--quorum"),
        (["--quorum", "0"], {}, {}, "quorum"),
        (["--timeout", "soon"], {}, {}, "30m"),
        (["--timeout", "0"], {}, {}, "positive"),
        ([], {"SLACK_BOT_TOKEN": ""}, {}, "SLACK_BOT_TOKEN"),
        ([], {"HILBOT_PACING": "sometimes"}, {}, "HILBOT_PACING"),
        ([], {"HILBOT_CHANNEL": ""}, {}, "HILBOT_CHANNEL"),
        ([], {}, {"tool_input": "ls"}, "tool_input"),
        ([], {}, {"session_id": None}, "session_id"),
        ([], {}, {"tool_name": ""}, "empty"),
    ],
)
def test_bad_usage_settings_and_input_deny(slack, name, arguments, environment, changes, words):
    code, out = in_process(event(name, **changes), *arguments, **environment)

    assert code == 0 and words in denial(name, out)
    assert slack.messages() == []


@pytest.mark.parametrize(
    "stdin", [b"", b"not json", b"\xff\xfe\xfd", b"[]", b"[" * 9999, event("Stop")], ids=len
)
def test_input_that_names_no_known_event_denies_both_ways(slack, stdin):
    code, out = in_process(stdin)

    assert code == 2 and "did not run" in denial("PreToolUse", out)


def test_a_fault_of_hilbots_own_denies(slack, monkeypatch):
    monkeypatch.setattr("hilbot.cli.hook.connect", lambda: 1 / 0)

    code, out = in_process(event("PermissionRequest"))

    assert code == 0 and "ZeroDivisionError" in denial("PermissionRequest", out)


def test_help_is_help():
    code, out = in_process(b"", "--help")

    assert code == 0 and "PermissionRequest" in out and "hookSpecificOutput" not in out


async def test_the_example(slack):
    async with example("claude_code_hook.py") as script:
        await slack.alice.click(await script.card(slack, "git push"), "Approve")

        assert json.loads(await script.output())["hookSpecificOutput"]["permissionDecision"] == "allow"
