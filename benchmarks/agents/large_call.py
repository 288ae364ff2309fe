"""Makes the call that stdin holds, from Python or through the gateway, and exits with 0 if it ran."""

import asyncio
import json
import os
import sys
from pathlib import Path

from hilbot import SlackHandler


async def from_python(action: str, arguments: dict[str, object]) -> None:
    human = SlackHandler("#approvals", run_id="large")
    await human.report(await human.authorize(action, arguments))


async def through_gateway(action: str, arguments: dict[str, object]) -> None:
    from mcp import Client, StdioServerParameters

    upstream = [sys.executable, str(Path(__file__).with_name("mcp_servers.py"))]
    command = ["-m", "hilbot", "gateway", "--run=large", "--", *upstream]
    async with Client(
        StdioServerParameters(command=sys.executable, args=command, env={**os.environ})
    ) as client:
        assert not (await client.call_tool(action, arguments)).is_error


if __name__ == "__main__":
    call = json.load(sys.stdin)
    way = {"python": from_python, "gateway": through_gateway}[sys.argv[1]]
    asyncio.run(way(call["action"], call["arguments"]))
