"""An MCP client that starts call-a-human-mcp over stdio, which is its default."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from .protocol import take_orders


async def run() -> None:
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "benchmarks.confined", "call_a_human_mcp.__main__:main"],
        env=dict(os.environ),
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def approve(action: str) -> bool:
            result = await session.call_tool("request_approval", {"action": action, "details": "region: eu"})
            if result.isError:
                raise RuntimeError(result.content[0].text)
            return json.loads(result.content[0].text)["approved"]

        await take_orders(approve)


def main() -> None:
    asyncio.run(run())
