import asyncio
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from typer.testing import CliRunner

from hilbot import SetupError, SlackHandler, connect
from hilbot.cli import app
from hilbot.sandbox import Sandbox
from hilbot.slack.client.identity import SCOPES, Identity
from tests import forked
from tests.harness import audit, hilbot, kinds
from tests.processes import START_SECONDS


async def test_version_is_the_projects():
    version = tomllib.loads(Path("pyproject.toml").read_text())["project"]["version"]

    assert await hilbot("--version") == (0, f"hilbot {version}\n", "")
    assert f"\n## {version}\n" in Path("CHANGELOG.md").read_text()


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [("--help", ["aiohttp", "sqlalchemy"]), ("token create a", ["aiohttp", "alembic"])],
)
def test_a_command_loads_no_slow_library_that_it_does_not_need(slack, command, unneeded):
    source = (
        f"import sys; sys.modules.update(dict.fromkeys({unneeded})); import hilbot.cli; hilbot.cli.main()"
    )

    done = subprocess.run([sys.executable, "-c", source, *command.split()], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("group", ["", "audit", "grants", "hook", "policy", "token"])
def test_help_cuts_no_summary_short(group):
    out = CliRunner().invoke(app, [*group.split(), "--help"], terminal_width=50).stdout

    summaries = out.split("Commands:")[1]
    assert summaries.endswith(".\n") and "..." not in summaries


@pytest.mark.parametrize("command", ["cancel", "reassign", "stop", "resume", "grants revoke"])
def test_usage_brackets_an_optional_argument_once(command):
    out = CliRunner().invoke(app, [*command.split(), "--help"]).stdout

    assert out.startswith("Usage:") and "[[" not in out


async def test_ask_prints_the_answer_alone(slack):
    running = asyncio.create_task(
        hilbot("ask", "-", "-c", "eu", "-c", "us", "--timeout", "5m", stdin=b"Region?")
    )

    await slack.alice.click(await slack.card("Region?", timeout=START_SECONDS), "us")

    assert await running == (0, "us\n", "")


@pytest.mark.parametrize("command", ["ask", "approve"])
async def test_a_command_refuses_a_file_that_it_could_not_print(slack, command):
    running = asyncio.create_task(hilbot(command, "purge"))
    card = await slack.card("purge", timeout=START_SECONDS)

    await slack.alice.reply(card, "yes", files={"except.csv": b"7"})

    assert "only text" in await slack.alice.private_notice(timeout=5)
    await slack.alice.reply(card, "yes")
    assert (await running)[0] == 0


@pytest.mark.parametrize(("label", "code"), [("Approve", 0), ("Reject", 1)])
async def test_approve_exits_0_only_on_approval(slack, server, label, code):
    remote = {"HILBOT_URL": server.url, "HILBOT_TOKEN": server.token()}
    running = asyncio.create_task(
        hilbot("approve", "deploy", "tag=1.10", "replicas:=3", "--editable", **remote)
    )

    await slack.alice.click(await slack.card("deploy", timeout=START_SECONDS), label)

    got, out, _ = await running
    assert got == code
    assert out == ("" if code else json.dumps({"tag": "1.10", "replicas": 3}) + "\n")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--timeout", "2"], 3, "in time"),
        (["--channel", "#nowhere"], 2, "no channel"),
        (["now"], 2, "name=value"),
        (["--key", "k"], 2, "--run-id"),
    ],
)
async def test_approve_tells_a_time_out_from_an_error(slack, server, arguments, code, words):
    got, out, err = await hilbot(
        "approve", "deploy", *arguments, HILBOT_URL=server.url, HILBOT_TOKEN=server.token()
    )

    assert (got, out) == (code, "") and words in err and "Traceback" not in err


async def test_a_cancelled_job_withdraws_its_approval(slack, processes):
    job = await processes.python("-m", "hilbot", "approve", "deploy")
    card = await slack.card("deploy", timeout=START_SECONDS)

    assert await job.stop() == 130
    assert kinds() == ["withdrawn"] and card.buttons == []


async def test_serve_with_a_token_from_its_making_to_its_revocation(slack, processes):
    code, out, _ = await hilbot("token", "create", "deployer", "--channel", "#approvals")
    token = out.removesuffix("\n")
    assert code == 0 and token.isidentifier()
    server = await processes.serve()
    async with connect(url=server.url, token=token) as connection:
        asking = asyncio.create_task(SlackHandler(connection=connection).get_input("A private prompt?"))
        card = await slack.card("A private prompt?")
        assert await server.stop() == 0
        again = await processes.serve(server.port)
        await slack.alice.reply(card, "A private answer")
        assert await asking == "A private answer"

    listed = (await hilbot("token", "list"))[1]
    assert "deployer\tC0APPROVALS" in listed and audit()[0].asker == "deployer"
    assert (await hilbot("token", "revoke", "deployer"))[0] == 0
    code, _, err = await hilbot("ask", "Still?", HILBOT_URL=again.url, HILBOT_TOKEN=token)
    assert code == 2 and "revoked" in err
    folder = Path(os.environ["HILBOT_DATABASE_URL"].removeprefix("sqlite:///")).parent
    assert not any(token.encode() in path.read_bytes() for path in folder.iterdir())
    logs = server.errors + again.errors
    assert not any(word in logs + listed for word in ("private", token, slack.bot_token, slack.app_token))


async def test_doctor_checks_each_part_and_posts_nothing(slack, server, tmp_path):
    code, out, _ = await hilbot("doctor")
    assert code == 0 and [line.split()[0] for line in out.splitlines()] == ["ok"] * 6

    slack.scopes.remove("files:write")
    other = {"HILBOT_DATABASE_URL": f"sqlite:///{tmp_path}/other.db", "HILBOT_CHANNEL": "#nowhere"}
    code, out, _ = await hilbot("doctor", **other)
    assert code == 2 and all(
        words in out for words in ("files:write", "FAIL Channel", "shares the Slack app")
    )
    assert slack.messages() == []

    code, out, _ = await hilbot(
        "doctor", HILBOT_URL=server.url, HILBOT_TOKEN=server.token(), SLACK_BOT_TOKEN=""
    )
    assert code == 0 and "takes the token" in out


async def test_a_database_that_is_not_there_is_not_taken_for_an_empty_one(slack):
    code, _, err = await hilbot("pending")

    assert code == 2 and "no hilbot database" in err


def test_the_manifest_marks_as_optional_just_the_scopes_that_the_bot_starts_without():
    optional = set(re.findall(r"- (\S+) +# optional", Path("manifest.yml").read_text()))

    def starts_without(scope):
        try:
            Identity("", "", "", "", None, "", "", SCOPES - {scope}).check_scopes()
        except SetupError:
            return False
        return True

    assert len(optional) == 6 and optional == set(filter(starts_without, SCOPES))


async def test_the_manifest_is_the_repositorys_and_its_link_holds_it(slack):
    _, out, err = await hilbot("manifest")
    link = next(word for word in err.split() if word.startswith("https://api.slack.com/apps"))

    assert out == Path("manifest.yml").read_text()
    assert yaml.safe_load(parse_qs(urlsplit(link).query)["manifest_yaml"][0]) == yaml.safe_load(out)
    assert set(yaml.safe_load(out)["oauth_config"]["scopes"]["bot"]) == Sandbox().scopes
    settings = yaml.safe_load((await hilbot("manifest", "--http", "https://bot.example.com/"))[1])["settings"]
    assert settings["interactivity"]["request_url"] == "https://bot.example.com/slack/events"
    assert settings["socket_mode_enabled"] is False


@pytest.mark.parametrize(("closed", "options", "code"), [("stderr", [], 0), ("stdout", ["--editable"], 2)])
async def test_a_closed_pipe_never_reads_as_a_rejection(slack, closed, options, code):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*forked.python(), "-m", "hilbot", "approve", "deploy", *options]
    process = await asyncio.create_subprocess_exec(*command, **{closed: writing})
    os.close(writing)

    await slack.alice.click(await slack.card("deploy", timeout=START_SECONDS), "Approve")

    assert await process.wait() == code
