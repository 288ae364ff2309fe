"""Runs a script from examples/ as a real process, while the test plays the person.

    async with example("deploy.py") as script:
        await slack.alice.click(await script.card(slack, "deploy"), "Approve")
        assert "Deployed" in await script.output()

The process inherits the environment, so the test must take the `slack` fixture.
"""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
WAIT_SECONDS = 75  # Seconds. Importing a framework on a loaded machine takes longer than the sandbox waits.


class Script:
    def __init__(self, process, stdin):
        self._process = process
        self._first_line = asyncio.ensure_future(process.stdout.readline())
        self._ended = asyncio.ensure_future(self._communicate(stdin))

    async def _communicate(self, stdin):
        async def rest():
            return await self._first_line + await self._process.stdout.read()

        self._process.stdin.write(stdin)
        self._process.stdin.close()
        out, err, _ = await asyncio.gather(rest(), self._process.stderr.read(), self._process.wait())
        return out, err

    async def first_line(self):
        """For a script that goes on running."""
        return (await asyncio.wait_for(asyncio.shield(self._first_line), WAIT_SECONDS)).decode()

    async def card(self, slack, text=""):
        """`slack.card`, except that it fails at once, with the script's stderr, if the script ends first."""
        waiting = asyncio.ensure_future(slack.card(text, timeout=WAIT_SECONDS))
        try:
            await asyncio.wait([waiting, self._ended], return_when=asyncio.FIRST_COMPLETED)
            assert waiting.done(), f"The script ended with no card for {text!r}:\n{await self.output()}"
            return waiting.result()
        finally:
            waiting.cancel()

    async def output(self):
        """What the script printed, once it has ended well."""
        out, err = await asyncio.wait_for(asyncio.shield(self._ended), WAIT_SECONDS)
        assert self._process.returncode == 0, f"Exit code {self._process.returncode}:\n{err.decode()}"
        return out.decode()

    async def kill(self):
        if self._process.returncode is None:
            self._process.kill()
        await self._ended


@asynccontextmanager
async def example(name, *arguments, stdin=b"", cwd=None, **environment):
    """`name` is a file in examples/, or an absolute path. The process ends with the block."""
    assert os.environ.get("SLACK_API_URL", "").startswith("http://127.0.0.1:"), "Take the `slack` fixture."
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        EXAMPLES / name,
        *map(str, arguments),
        cwd=cwd,
        env=os.environ | environment,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    script = Script(process, stdin)
    try:
        yield script
    finally:
        await script.kill()
