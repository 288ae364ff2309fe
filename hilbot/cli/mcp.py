"""`hilbot mcp`: an MCP server on stdio, for any MCP client."""

import asyncio
import os
from typing import Annotated

import typer

from ..agent.connection.connection import connect
from ..core.durations import read_duration
from .adapter_import import import_adapter
from .options import Approvers, Channel, Editable, Quorum, Requester, SessionRunId, Timeout, handler_from
from .terminal import run

_CLOSING_SECONDS = 2.0


def mcp(
    timeout: Timeout = None,
    wait: Annotated[
        str | None, typer.Option(help="Answer 'pending' after this long, for clients that give up on calls.")
    ] = None,
    editable: Editable = False,
    channel: Channel = None,
    run_id: SessionRunId = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Serve the MCP tools human_input and request_approval over stdio."""
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum, connect())
    if session := os.environ.get("CLAUDE_CODE_SESSION_ID"):  # The same thread as `hilbot hook` uses.
        human = human.for_run(session)
    seconds = None if wait is None else read_duration(wait, "--wait")
    server = import_adapter("mcp").create_server(human, editable=editable, wait=seconds)

    async def serve() -> None:
        serving = asyncio.create_task(server.run_stdio_async())
        try:
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            serving.cancel()
            await asyncio.wait([serving], timeout=_CLOSING_SECONDS)
            human.connection.close()
            # The SDK reads stdin on a thread that cannot be cancelled, and a normal exit would wait for it.
            os._exit(0)

    run(serve(), on_signal=0)
