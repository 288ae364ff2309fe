"""Real processes that are killed and started again, and the load balancer in front of the bots."""

import asyncio
import itertools
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tests import forked

ROOT = Path(__file__).parents[2]
_STARTED = "Started as process "


def announce_start() -> None:
    """What is started is only a stand-in for a fork, and signals must reach the fork itself."""
    print(f"{_STARTED}{os.getpid()}.", file=sys.stderr, flush=True)


class Process:
    """Keeps a Python module running, as a service manager would."""

    def __init__(self, log: Path, arguments: Callable[[int], list], env: dict[str, str], ready: str) -> None:
        """`arguments` takes the number of the start. `ready` matches what the process says once it is up."""
        self.log = log
        log.touch()
        self.life = 0
        self.greeting: re.Match | None = None  # Set while it is up.
        self.finished = False
        self.crashes: list[str] = []
        self._arguments, self._env = arguments, env
        self._ready = rf"(?s){_STARTED}(?P<pid>\d+)\..*{ready}"
        self._pause: float | None = None  # Set by a kill.

    async def keep_running(self) -> None:
        while True:
            self.life += 1
            code, was_up = await self._live()
            if code == 0 and self._pause is None:
                self.finished = True
                return
            # A bot that starts while its database is down says so and exits, which is no crash.
            if self._pause is None and was_up:
                self.crashes.append(f"{self.log.stem} exited by itself, with code {code}")
            pause, self._pause = self._pause or 0.2, None
            await asyncio.sleep(pause)

    def kill(self, pause: float) -> bool:
        """kill -9, and a new start after `pause`. False if it was not up."""
        if not self._signal(self.greeting, signal.SIGKILL):
            return False
        self.greeting, self._pause = None, pause
        return True

    async def freeze(self, seconds: float) -> None:
        """As a paused virtual machine does. It is neither killed nor given connections meanwhile."""
        greeting, self.greeting = self.greeting, None
        self._signal(greeting, signal.SIGSTOP)
        await asyncio.sleep(seconds)
        self._signal(greeting, signal.SIGCONT)
        self.greeting = greeting

    def _signal(self, greeting: re.Match | None, number: int) -> bool:
        if greeting is not None and self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(int(greeting["pid"]), number)
                return True
        return False

    async def _live(self) -> tuple[int, bool]:
        command, was_up = map(str, self._arguments(self.life)), False
        with self.log.open("ab") as log:
            start = log.tell()
            arguments = [*forked.python(), "-m", *command]
            process = subprocess.Popen(arguments, cwd=ROOT, env=self._env, stderr=log)
        self._process = process
        try:
            while True:
                code = process.poll()
                if not was_up:
                    self.greeting = re.search(self._ready, self._log_from(start))
                    was_up = self.greeting is not None
                if code is not None:
                    return code, was_up
                await asyncio.sleep(0.1)
        finally:
            if not self._signal(self.greeting, signal.SIGKILL):
                process.kill()
            self.greeting = None
            process.wait()

    def _log_from(self, start: int) -> str:
        with self.log.open("rb") as log:
            log.seek(start)
            return log.read().decode(errors="replace")

    def mishaps(self) -> list[str]:
        tracebacks = re.findall(
            r"^.*\nTraceback \(most recent.*\n(?: .*\n)*.*", "\n" + self._log_from(0), re.M
        )
        return self.crashes + [f"{self.log} has: {traceback}" for traceback in tracebacks]


class Balancer:
    """Gives each of the agents' connections to the next bot that is up."""

    def __init__(self, bots: list[Process]) -> None:
        self.responses_to_lose = 0
        self.responses_lost = 0
        self._bots = bots
        self._turns = itertools.count()

    async def __aenter__(self) -> "Balancer":
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_) -> None:
        self._server.close()

    async def _relay(self, from_agent: asyncio.StreamReader, to_agent: asyncio.StreamWriter) -> None:
        ports = [int(bot.greeting["port"]) for bot in self._bots if bot.greeting]
        with suppress(OSError):
            if ports:
                port = ports[next(self._turns) % len(ports)]
                from_bot, to_bot = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(
                    self._pipe(from_agent, to_bot), self._pipe(from_bot, to_agent, lossy=True)
                )
        to_agent.close()

    async def _pipe(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, lossy=False) -> None:
        with suppress(OSError):
            while data := await source.read(65536):
                if lossy and self.responses_lost < self.responses_to_lose:
                    self.responses_lost += 1
                    break
                sink.write(data)
                await sink.drain()
        sink.close()
