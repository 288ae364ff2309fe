"""The peers and the floor, each as real processes with a sandbox of its own."""

import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import psutil

from hilbot.sandbox.state.model import TEAM_ID
from tests.harness import free_port

from .agent import Agent
from .agents.protocol import PATIENCE_SECONDS
from .contestant import Contestant, PollingContestant
from .peers import AWAITHUMANS, CALL_A_HUMAN
from .processes import output_of, serving, until
from .timed_sandbox import TimedSandbox


@asynccontextmanager
async def call_a_human(folder: Path) -> AsyncIterator[Contestant]:
    command = CALL_A_HUMAN.command("benchmarks.agents.on_call_a_human:main")
    with TimedSandbox() as slack:
        variables = slack.env | {
            "CALL_HUMAN_CHANNEL": "slack",
            "CALL_HUMAN_TIMEOUT": str(PATIENCE_SECONDS),
            "SLACK_CHANNEL_ID": "#approvals",
        }
        async with Agent.started(CALL_A_HUMAN.name, command, folder, variables) as agent:
            try:
                client = agent.child.usage
                await until(lambda: bool(client.children()), "the MCP client to start its server")
            except psutil.NoSuchProcess:
                raise agent.child.failure("exited") from None
            yield Contestant(slack, agent, client.children()[0])


@asynccontextmanager
async def awaithumans(folder: Path) -> AsyncIterator[Contestant]:
    name, cli = AWAITHUMANS.name, partial(AWAITHUMANS.command, "awaithumans.cli.main:app")
    command = AWAITHUMANS.command("benchmarks.agents.on_awaithumans:main")
    with TimedSandbox() as slack:
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        token = {"AWAITHUMANS_ADMIN_API_TOKEN": secrets.token_urlsafe(32)}
        variables = token | {
            "SLACK_API_URL": slack.api_url,
            "AWAITHUMANS_DB_PATH": str(folder / "awaithumans.db"),
            "AWAITHUMANS_PAYLOAD_KEY": secrets.token_urlsafe(32),
            "AWAITHUMANS_PUBLIC_URL": url,
            "AWAITHUMANS_SLACK_BOT_TOKEN": slack.bot_token,
            "AWAITHUMANS_SLACK_SIGNING_SECRET": slack.signing_secret,
        }
        add_alice = cli("add-user", f"--slack-team-id={TEAM_ID}", f"--slack-user-id={slack.alice.id}")
        await output_of(name, add_alice, folder, variables)
        slack.deliver_to(f"{url}/api/channels/slack/interactions")
        slack.faults.drop_events(True)  # It subscribes to none.
        serve = cli("serve", "--host=127.0.0.1", f"--port={port}", "--log-level=warning")
        async with (
            serving(name, serve, folder, variables, f"{url}/api/health") as server,
            Agent.started(name, command, folder, token | {"AWAITHUMANS_URL": url}) as agent,
        ):
            yield PollingContestant(slack, agent, server.usage)


@asynccontextmanager
async def bare_bolt(folder: Path) -> AsyncIterator[Contestant]:
    command = [sys.executable, "-m", "benchmarks.agents.on_bolt"]
    with TimedSandbox() as slack:
        async with Agent.started("bare Bolt", command, folder, slack.env) as agent:
            yield Contestant(slack, agent, agent.child.usage)
