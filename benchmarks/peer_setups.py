"""The peer for a click, as real processes with a sandbox of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from .agent import Agent
from .agents.protocol import PATIENCE_SECONDS
from .contestant import Contestant
from .peers import CALL_A_HUMAN
from .processes import until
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
