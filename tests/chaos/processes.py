"""Real processes that are killed and started again, and the load balancer in front of the bots."""

import asyncio
import itertools
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]


class Process:
    """Keeps a Python module running, as a service manager would."""

    def __init__(self, log: Path, arguments: Callable[[int], list], env: dict[str, str], ready: str) -> None:
        """`arguments` takes the number of the start. `ready` matches what the process says once it is up."""
        self.log = log
        self.life = 0
        self.greeting: re.Match | None = None  # Set while it is up.
        self.finished = False
        self.crashes: list[str] = []
        self._arguments, self._env, self._ready = arguments, env, ready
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
        if self.greeting is None or self._process.returncode is not None:
            return False
        self.greeting, self._pause = None, pause
        self._process.kill()
        return True

    async def _live(self) -> tuple[int, bool]:
        command, was_up = map(str, self._arguments(self.life)), False
        process = self._process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", *command, cwd=ROOT, env=self._env, stderr=asyncio.subprocess.PIPE
        )
        try:
            with self.log.open("ab", buffering=0) as log:
                async for line in process.stderr:
                    log.write(line)
                    if not was_up and (greeting := re.search(self._ready, line.decode(errors="replace"))):
                        self.greeting, was_up = greeting, True
            return await process.wait(), was_up
        finally:
            self.greeting = None
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()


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
