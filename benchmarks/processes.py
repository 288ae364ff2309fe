"""Child processes, each with a clean environment and a log, and ended when its block is left."""

import asyncio
import os
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil

ROOT = Path(__file__).parent.parent
MIB = 2**20

Command = Sequence[str | Path]


class NotMeasured(Exception):
    """Why there is no figure. The table shows it in the figure's place."""


@dataclass
class Child:
    name: str
    process: asyncio.subprocess.Process
    log: Path

    @property
    def usage(self) -> psutil.Process:
        return psutil.Process(self.process.pid)

    def failure(self, what: str) -> NotMeasured:
        last_line = self.log.read_text(errors="replace").strip().splitlines()[-1:]
        return NotMeasured(" ".join([f"{self.name} {what}.", *last_line]))


@asynccontextmanager
async def running(
    name: str, command: Command, folder: Path, variables: Mapping[str, str], *, stderr: int | None = None
) -> AsyncIterator[Child]:
    """Nothing is inherited but PATH, so no real token, proxy or `.env` file is in the child's reach."""
    clean = {"PATH": os.environ.get("PATH", ""), "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".log") as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env={**clean, **variables},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log if stderr is None else stderr,
        )
        try:
            yield Child(name, process, Path(log.name))
        finally:
            await _end(process)


async def output_of(name: str, command: Command, folder: Path, variables: Mapping[str, str]) -> str:
    async with running(name, command, folder, variables) as child:
        output, _ = await child.process.communicate()
        if child.process.returncode:
            raise child.failure(f"exited with {child.process.returncode}")
        return output.decode().strip()


@asynccontextmanager
async def serving(
    name: str, command: Command, folder: Path, variables: Mapping[str, str], ready_url: str
) -> AsyncIterator[Child]:
    async with running(name, command, folder, variables) as server:
        # A server that logs to stdout would stall once the pipe was full.
        discarding = asyncio.create_task(_discard(server.process.stdout))
        give_up = time.monotonic() + 60
        while not await _answers(ready_url):
            if server.process.returncode is not None or time.monotonic() > give_up:
                raise server.failure("did not start")
            await asyncio.sleep(0.05)
        yield server
    await discarding


async def until(condition: Callable[[], bool], what: str, seconds: float = 60) -> None:
    give_up = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up:
            raise NotMeasured(f"Waited {seconds:g} s for {what}.")
        await asyncio.sleep(0.005)


async def _answers(url: str) -> bool:
    with suppress(aiohttp.ClientError, TimeoutError):
        async with aiohttp.request("GET", url, timeout=aiohttp.ClientTimeout(total=5)) as response:
            return response.ok
    return False


async def _discard(stream: asyncio.StreamReader) -> None:
    while await stream.read(MIB):
        pass


async def _end(process: asyncio.subprocess.Process) -> None:
    """Killed, since its data is thrown away, and a polite stop would withdraw every open request first."""
    if process.returncode is None:
        with suppress(psutil.NoSuchProcess):
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess, ProcessLookupError):
                    member.kill()
    await process.wait()
