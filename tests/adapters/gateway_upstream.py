"""An MCP server for the gateway to stand in front of. It notes each call in the file that LEDGER names."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, ToolAnnotations

server = MCPServer("bank", instructions="Pays people.", log_level="ERROR")


def note(*entry):
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        print(json.dumps(entry), file=ledger)


@server.tool()
def pay(amount: float, env: Literal["staging", "prod"] = "staging") -> str:
    note("pay", amount, env)
    if amount < 0:
        raise ToolError("The amount is negative.")
    return f"Paid {amount:g} in {env}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look(context: Context) -> str:
    return json.dumps(
        {"environment": dict(os.environ), "headers": dict(context.headers or {}), "pid": os.getpid()}
    )


@server.tool()
async def work(context: Context) -> str:
    await context.report_progress(1, 2, "Half way")
    try:
        await asyncio.Event().wait()
    finally:
        note("cancelled")


@server.tool()
def refuse() -> str:
    raise MCPError(INTERNAL_ERROR, "Closed today.")


@server.tool()
def crash() -> str:
    note("crash")
    os._exit(1)


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="fresh")
    await context.notify_tools_changed()
    return "Grown"


@server.resource("bank://rates")
def rates() -> str:
    return "1.07"


@server.prompt()
def greet(name: str) -> str:
    return f"Hello, {name}"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run()
