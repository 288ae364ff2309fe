"""Agents and servers as real processes, which a test can kill."""

import asyncio
import os
import sys
import textwrap

import pytest

from tests import forked
from tests.harness import free_port

PRELUDE = "import asyncio, os, sys, time\nfrom hilbot import *\n"
START_SECONDS = 60


class Process:
    def __init__(self, process):
        self._process = process
        self.errors = ""
        self._reading = asyncio.create_task(self._read_errors())

    async def _read_errors(self):
        async for line in self._process.stderr:
            self.errors += line.decode()

    async def line(self):
        line = await asyncio.wait_for(self._process.stdout.readline(), START_SECONDS)
        assert line, f"It ended with no output.\n{await self._reading or self.errors}"
        return line.decode().strip()

    async def says(self, words):
        async with asyncio.timeout(START_SECONDS):
            while words not in self.errors:
                assert not self._reading.done(), self.errors
                await asyncio.sleep(0.02)

    async def ended(self):
        await asyncio.wait_for(self._reading, START_SECONDS)
        return await self._process.wait()

    async def stop(self):
        self._process.terminate()
        return await self.ended()

    async def kill(self):
        if self._process.returncode is None:
            self._process.kill()
        await self._process.wait()
        await asyncio.wait([self._reading], timeout=START_SECONDS)  # A fork dies just after its stand-in.
        self._reading.cancel()


class Processes:
    def __init__(self):
        self.started = []

    async def python(self, *arguments, **environment):
        return await self._start([sys.executable, "-u", *arguments], environment)

    async def _start(self, command, environment):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command, env=os.environ | environment, stdout=pipe, stderr=pipe
        )
        self.started.append(Process(process))
        return self.started[-1]

    async def agent(self, code, **environment):
        return await self.python("-c", PRELUDE + textwrap.dedent(code), **environment)

    async def serve(self, port=None, **environment):
        port = port or free_port()
        command = [*forked.python(), "-u", "-m", "hilbot", "serve", "--port", str(port)]
        server = await self._start(command, environment)
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        await server.says("Serving at")
        return server


@pytest.fixture
async def processes(slack):
    running = Processes()
    yield running
    for process in running.started:
        await process.kill()
