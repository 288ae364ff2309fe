"""`hilbot mcp`: an MCP server on stdio, for any MCP client."""

import os

from ..agent.connection.connection import connect
from ..core.durations import read_duration
from .options import (
    Approvers,
    Channel,
    Editable,
    Quorum,
    Requester,
    SessionRunId,
    Timeout,
    Wait,
    handler_from,
    import_adapter,
)
from .terminal import run_on_stdio


def mcp(
    timeout: Timeout = None,
    wait: Wait = None,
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
    run_on_stdio(server.run_stdio_async(), human.connection)
