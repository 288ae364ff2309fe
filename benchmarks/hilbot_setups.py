"""The ways to run hilbot, each as real processes with a sandbox of its own."""

import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from pathlib import Path

from hilbot.settings import isolated_environment
from hilbot.store import outbox
from hilbot.store.store import Store
from tests.harness import free_port

from .agent import Agent
from .contestant import Contestant
from .processes import ROOT, Child, output_of, serving, until
from .report import tell
from .timed_sandbox import TimedSandbox

HILBOT = (sys.executable, "-m", "hilbot")
STARTER_FILE = ROOT / "examples/policies/coding-agent.toml"
_AGENT = (sys.executable, "-m", "benchmarks.agents.on_hilbot")


@asynccontextmanager
async def served(folder: Path, *, paced: bool = False, **settings: str) -> AsyncIterator[Contestant]:
    with TimedSandbox() as slack:
        async with served_on(slack, folder, paced=paced, **settings) as contestant:
            yield contestant


@asynccontextmanager
async def served_on(
    slack: TimedSandbox, folder: Path, *, paced: bool = False, **settings: str
) -> AsyncIterator[Contestant]:
    variables = slack.env | isolated_environment(folder) | settings
    if paced:
        del variables["HILBOT_PACING"]
    port = free_port()
    async with _server(folder, variables, port) as server, _remote_agent(folder, variables, port) as agent:
        yield Contestant(slack, agent, server.usage, f"http://127.0.0.1:{port}")


@asynccontextmanager
async def server_with_rules(folder: Path, rules: str) -> AsyncIterator[dict[str, str]]:
    """Gives the environment with which an agent reaches it."""
    async with served_with_rules(folder, rules) as (_, remote):
        yield remote


@asynccontextmanager
async def served_with_rules(folder: Path, rules: str) -> AsyncIterator[tuple[Contestant, dict[str, str]]]:
    """Also gives the environment with which another agent reaches it."""
    (folder / "hilbot.toml").write_text(rules)
    with TimedSandbox() as slack:
        variables = slack.env | isolated_environment(folder) | {"HILBOT_CONFIG": str(folder / "hilbot.toml")}
        port = free_port()
        async with (
            _server(folder, variables, port) as server,
            _remote_agent(folder, variables, port) as agent,
        ):
            yield Contestant(slack, agent, server.usage), await _remote_variables(folder, variables, port)


def opened_store(folder: Path) -> closing[Store]:
    return closing(Store(isolated_environment(folder)["HILBOT_DATABASE_URL"]))


async def drained(folder: Path) -> None:
    """Wait until the outbox is empty."""
    with opened_store(folder) as store:
        await until(lambda: store.read(outbox.is_empty), "the outbox to drain")


@asynccontextmanager
async def _server(folder: Path, variables: Mapping[str, str], port: int) -> AsyncIterator[Child]:
    command = [*HILBOT, "serve", f"--port={port}"]
    ready_url = f"http://127.0.0.1:{port}/readyz"
    async with serving("hilbot serve", command, folder, variables, ready_url) as server:
        tell(f"hilbot serve is process {server.process.pid}")  # For a profiler to attach to.
        yield server


@asynccontextmanager
async def _remote_agent(folder: Path, variables: Mapping[str, str], port: int) -> AsyncIterator[Agent]:
    remote = await _remote_variables(folder, variables, port)
    async with Agent.started("hilbot", _AGENT, folder, remote) as agent:
        yield agent


async def _remote_variables(folder: Path, variables: Mapping[str, str], port: int) -> dict[str, str]:
    token = await output_of("hilbot token", [*HILBOT, "token", "create", "agent"], folder, variables)
    return {"HILBOT_URL": f"http://127.0.0.1:{port}", "HILBOT_TOKEN": token}
