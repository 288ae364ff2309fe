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
from mcp.types import (
    INTERNAL_ERROR,
    ElicitRequest,
    InputRequiredResult,
    LoggingMessageNotification,
    Request,
    ToolAnnotations,
)
from pydantic import BaseModel, RootModel

NO_FIELDS = {"type": "object", "properties": {}}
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


class Refund(BaseModel, extra="forbid"):
    cents: int


@server.tool()
def refund(amount: int) -> Refund:
    return Refund(cents=100 * amount)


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
    await context.session.send_tool_list_changed()  # For clients before 2026-07-28.
    return "Grown"


@server.tool()
async def survey(context: Context) -> str:
    """Asks the client for what it offers, as servers before 2026-07-28 do."""
    session, found = context.session, {"meta": context.request_context.meta, "pid": os.getpid()}
    found["offered"] = session.client_capabilities.model_dump(exclude_none=True)
    sample = {"messages": [], "maxTokens": 1}
    for name, method, params in [
        ("roots", "roots/list", None),
        ("typed", "elicitation/create", {"message": "Who?", "requestedSchema": NO_FIELDS}),
        ("sampled", "sampling/createMessage", sample),
        (
            "with tools",
            "sampling/createMessage",
            sample | {"tools": [{"name": "a", "inputSchema": NO_FIELDS}]},
        ),
        ("a call", "tools/call", {"name": "pay"}),
    ]:
        try:
            request = Request[dict | None, str](method=method, params=params)
            found[name] = (await session.send_request(request, RootModel[dict])).root
        except MCPError as error:
            found[name] = error.message
    await session.send_notification(
        LoggingMessageNotification(params={"level": "error", "data": found["roots"]})
    )
    return json.dumps(found)


@server.tool()
def confirm(context: Context, amount: int) -> str | InputRequiredResult:
    """Asks through its result, as servers from 2026-07-28 on do."""
    if not context.input_responses:
        question = ElicitRequest(params={"message": "Sure?", "requestedSchema": NO_FIELDS})
        return InputRequiredResult(input_requests={"sure": question}, request_state="asked")
    note("confirm", amount, context.request_state)
    return "Confirmed"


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
