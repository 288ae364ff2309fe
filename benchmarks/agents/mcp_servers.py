"""A trivial MCP server or, given a command, a bare proxy to that one. Both are on stdio."""

import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.server.lowlevel.server import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server


async def echo(text: str) -> str:
    return text


async def proxy(command: list[str]) -> None:
    async with Client(StdioServerParameters(command=command[0], args=command[1:])) as upstream:
        server = Server(
            "proxy",
            on_list_tools=lambda *_: upstream.list_tools(),
            on_call_tool=lambda _, call: upstream.call_tool(call.name, call.arguments),
        )
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())


if sys.argv[1:]:
    asyncio.run(proxy(sys.argv[1:]))
else:
    trivial = MCPServer("echo", log_level="ERROR")
    trivial.add_tool(echo)
    trivial.run()
