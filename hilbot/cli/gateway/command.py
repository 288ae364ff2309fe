"""The command's options, and running it on stdio or over HTTP."""

import os
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...agent.connection.connection import Connection, client_of, connect_with
from ...core.durations import read_duration
from ...core.errors import InvalidRequest, SetupError
from ..adapter_import import import_adapter
from ..options import (
    Approvers,
    Channel,
    Editable,
    Quorum,
    Requester,
    SessionRunId,
    Timeout,
    Wait,
    handler_from,
)
from ..terminal import run, run_on_stdio, tell

if TYPE_CHECKING:
    from ...settings import Settings


def gateway(
    command: Annotated[
        list[str] | None, typer.Argument(help="After --, the command that starts the MCP server.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="Or the address of one that speaks streamable HTTP.")
    ] = None,
    header: Annotated[
        list[str] | None, typer.Option(help="For --url, as 'Authorization: Bearer $NAME'. Repeatable.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve over HTTP. Default: stdio.")
    ] = None,
    host: Annotated[str, typer.Option(help="With --port, the address to listen on.")] = "127.0.0.1",
    timeout: Timeout = None,
    wait: Wait = None,
    editable: Editable = False,
    channel: Channel = None,
    run_id: SessionRunId = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Stand in front of an MCP server, and forward only the tool calls that are approved."""
    from ...settings import load_settings
    from .credentials import upstream_environment, upstream_headers

    if bool(command) == bool(url):
        raise InvalidRequest(
            "Name one MCP server: `hilbot gateway -- COMMAND…` or `hilbot gateway --url URL`."
        )
    if url and not url.startswith(("http://", "https://")):
        raise InvalidRequest("--url must start with http:// or https://.")
    if header and not url:
        raise InvalidRequest("--header goes with --url. A command gets its credentials from the environment.")
    adapter, settings = import_adapter("mcp.gateway"), load_settings()
    if url:
        upstream = adapter.Upstream.from_url(url, upstream_headers(header or [], settings))
    else:
        upstream = adapter.Upstream.from_command(command, upstream_environment(settings))
    seconds = None if wait is None else read_duration(wait, "--wait")

    def gate_on(connection: Connection) -> Any:
        human = handler_from(channel, run_id, timeout, requester, approvers, quorum, connection)
        if port is None and (session := os.environ.get("CLAUDE_CODE_SESSION_ID")):
            human = human.for_run(session)  # The same thread as `hilbot hook` uses.
        return adapter.Gate(upstream, human, editable=editable, wait=seconds)

    connection = connect_with(settings)
    gate = gate_on(connection)  # In either case, so that a bad option stops the start.
    if port is None:
        run_on_stdio(_on_stdio(adapter, upstream, gate, connection), connection)
    else:
        with _listen(host, port) as listener:
            run(_over_http(adapter, upstream, gate_on, settings, listener), on_signal=0)


async def _on_stdio(adapter: Any, upstream: Any, gate: Any, connection: Connection) -> None:
    async with AsyncExitStack() as stack:
        stack.push_async_callback(upstream.close)
        stack.push_async_callback(gate.close)
        await client_of(connection).check()
        await adapter.serve_stdio(upstream, gate)


async def _over_http(
    adapter: Any,
    upstream: Any,
    gate_on: Callable[[Connection], Any],
    settings: "Settings",
    listener: socket.socket,
) -> None:
    from .admission import admitting

    async with AsyncExitStack() as stack:
        stack.push_async_callback(upstream.close)
        admit = await stack.enter_async_context(admitting(settings, gate_on))
        await upstream.client()
        host, port = listener.getsockname()[:2]
        tell(f"The gateway to {upstream.name} is at http://{f'[{host}]' if ':' in host else host}:{port}/mcp")
        await adapter.serve_http(upstream, admit, listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
