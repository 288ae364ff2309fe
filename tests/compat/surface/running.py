"""Facts that only a running hilbot shows: the server's routes and metrics, and the commands' exit codes."""

import asyncio
import os
import re
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp

from hilbot import SlackHandler, connect
from tests.compat.surface import openapi


async def facts(slack, folder):
    """The server takes its events by signed HTTP, so every click here also shows that route to work."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HILBOT_", "SLACK_"))}
    environment = inherited | slack.env | {"HILBOT_PACING": "false", "SLACK_APP_TOKEN": ""}
    environment["HILBOT_DATABASE_URL"] = f"sqlite:///{folder / 'hilbot.db'}"

    @asynccontextmanager
    async def hilbot(*arguments, stdout=DEVNULL, stderr=DEVNULL, **settings):
        command = [sys.executable, "-m", "hilbot", *arguments]
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment | settings, stdout=stdout, stderr=stderr
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.communicate()

    async with hilbot("token", "create", "agent", stdout=PIPE) as creating:
        token = (await creating.communicate())[0].decode().strip()
    async with hilbot(
        "serve", "--port", "0", stderr=PIPE, SLACK_SIGNING_SECRET=slack.signing_secret
    ) as server:
        url = await _address_of(server)
        slack.deliver_to(f"{url}/slack/events")
        environment |= {"HILBOT_URL": url, "HILBOT_TOKEN": token}
        async with connect(url=url, token=token, api_url=slack.api_url) as connection:
            human = SlackHandler("#approvals", run_id="job", connection=connection)
            found = await _exit_codes(hilbot, slack, human, folder)
        found += await _routes(url)
        server.terminate()
        return [*found, f"exit {await server.wait()} when the server is stopped"]


async def _address_of(server):
    said = ""
    async for line in server.stderr:
        said += line.decode()
        if found := re.search(r"Serving at (http://127\.0\.0\.1:\d+)", said):
            return found[1]
    raise AssertionError(f"The server did not start.\n{said}")


async def _routes(url):
    found = []
    async with aiohttp.ClientSession(url) as http:
        for path in ("/healthz", "/readyz", "/metrics", "/openapi.json"):
            async with http.get(path) as response:
                found.append(f"GET {path} answers {response.status}")
                if path == "/metrics":
                    names = re.findall(r"^# TYPE (hilbot_\w+)", await response.text(), re.MULTILINE)
                    found += [f"metric {name}" for name in names if not name.endswith("_created")]
                elif path == "/openapi.json":
                    found += openapi.facts(await response.json())
    return found


async def _exit_codes(hilbot, slack, human, folder):
    (folder / "forged.jsonl").write_text('{"line":"header","format":"hilbot-audit","version":1}\n')
    async with AsyncExitStack() as stack:

        def start(*arguments, **settings):
            return stack.enter_async_context(hilbot(*arguments, **settings))

        async def card(text):
            return await slack.card(text, timeout=60)

        commands = {
            "approved": await start("approve", "deploy"),
            "rejected": await start("approve", "purge"),
            "withdrawn": await start("ask", "Region?", "--run-id", "job", "--key", "region"),
            "interrupted": await start("ask", "Colour?"),
            "timed out": await start("approve", "restart", "--timeout", "3"),
            "a record does not verify": await start("audit", "verify", "forged.jsonl"),
            "HILBOT_ENV_FILE names no file": await start("pending", HILBOT_ENV_FILE="missing"),
        }
        await slack.alice.click(await card("deploy"), "Approve")
        await slack.alice.click(await card("purge"), "Reject")
        await card("Region?")
        await human.withdraw("region")
        await card("Colour?")
        commands["interrupted"].send_signal(signal.SIGINT)
        return [f"exit {await command.wait()} when {case}" for case, command in commands.items()]
