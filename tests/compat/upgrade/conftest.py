"""`make compat` names the `check_*.py` files here. They install the release, so `make test` does not."""

import asyncio
import os
import sys
from pathlib import Path

import pytest

from tests.compat.release import released_python
from tests.harness import free_port
from tests.processes import Process

AGENT = Path(__file__).with_name("agent.py")


class Version:
    """Starts the processes of one version of hilbot. The `processes` fixture ends them."""

    def __init__(self, python, processes):
        self._python = python
        self._processes = processes

    async def python(self, *arguments):
        pipe = asyncio.subprocess.PIPE
        started = await asyncio.create_subprocess_exec(
            *self._python, "-u", *arguments, stdout=pipe, stderr=pipe
        )
        self._processes.started.append(process := Process(started))
        process.output = started.stdout.read
        return process

    async def agent(self, *arguments):
        return await self.python(AGENT, *arguments)

    async def hilbot(self, *arguments):
        return await self.python("-m", "hilbot", *arguments)

    async def output_of(self, *arguments):
        """Run a command that must succeed."""
        command = await self.hilbot(*arguments)
        output = (await command.output()).decode()
        assert await command.ended() == 0, output + command.errors
        return output

    async def serve(self):
        server = await self.hilbot("serve", "--port", os.environ["HILBOT_URL"].rpartition(":")[2])
        await server.says("Serving at")
        return server


@pytest.fixture
def deployment(slack, database_url, monkeypatch):
    """One database and one address, whichever version serves."""
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    monkeypatch.setenv("HILBOT_URL", f"http://127.0.0.1:{free_port()}")


@pytest.fixture
def released(deployment, processes):
    return Version([released_python(), "-I"], processes)


@pytest.fixture
def today(deployment, processes):
    return Version([sys.executable], processes)
