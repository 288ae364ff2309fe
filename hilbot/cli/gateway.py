"""`hilbot gateway`: guard any MCP server, on stdio or over HTTP."""

import os
import re
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from string import Template
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import SecretStr

from ..agent.connection.connection import Connection, client_of, connect, connect_with
from ..core.durations import read_duration
from ..core.errors import InvalidRequest, SetupError
from ..core.wire import new_id
from ..environment import environment_value
from ..settings import Settings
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
from .terminal import run, run_on_stdio, tell

# Who may use a gateway over HTTP. Each client asks with its own token, so rules and the audit name it.

# A tool call is checked by the hub each time. For anything else, a revoked token lasts this long.
_TRUSTED_SECONDS = 2.0


@asynccontextmanager
async def admitting(
    settings: Settings, gate_on: Callable[[Connection], Any]
) -> AsyncIterator[Callable[[str], Awaitable[Any]]]:
    """Gives a function from a token to its gate. With no HILBOT_URL, the gateway is its own hilbot server."""
    from ..agent.connection.http import Remote

    gates: dict[str, Any] = {}
    checked_at: dict[str, float] = {}
    async with AsyncExitStack() as stack:
        if (url := settings.hilbot_url) is None:
            from ..server.serving import serving

            _, address = await stack.enter_async_context(serving(settings, "127.0.0.1", 0))
            url = f"{address}/"

        async def admit(token: str) -> Any:
            if not (token.isascii() and token.isprintable()) or " " in token:
                raise SetupError("The token holds a space or a stray character. Copy it again.")
            if token not in checked_at or time.monotonic() - checked_at[token] > _TRUSTED_SECONDS:
                async with Remote.opened(url, token) as hub:
                    await hub.changes(new_id(), None, 0)
                checked_at[token] = time.monotonic()
            if token not in gates:
                connection = connect(url=url, token=token)
                gates[token] = gate_on(connection)
                stack.push_async_exit(connection)
                stack.push_async_callback(gates[token].close)
            return gates[token]

        yield admit


# What the upstream server is given. It never gets hilbot's or Slack's tokens.

_HILBOT_TOKEN = re.compile(r"hil_[0-9a-f]{48}")


def upstream_environment(settings: Settings) -> dict[str, str]:
    """The gateway's own, as that is where a client's configuration puts the server's credentials."""
    secrets = _our_secrets(settings)
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("SLACK_", "HILBOT_")) and not _holds_ours(value, secrets)
    }


def upstream_headers(lines: Sequence[str], settings: Settings) -> dict[str, str]:
    """`$NAME` is read from the environment, which keeps a credential out of the list of processes."""
    headers = {}
    for line in lines:
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon or not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise InvalidRequest("Write --header as 'Name: value'.")
        try:
            headers[name] = Template(value).substitute(os.environ).strip()
        except KeyError as unset:
            raise InvalidRequest(f"The header {name} uses ${unset.args[0]}, which is not set.") from None
        except ValueError:
            raise InvalidRequest(f"The header {name} has a stray $. Write $$ for a dollar sign.") from None
        if not (headers[name].isascii() and headers[name].isprintable()):
            raise InvalidRequest(f"The header {name} holds a stray character. Copy its value again.")
        if _holds_ours(headers[name], _our_secrets(settings)):
            raise InvalidRequest(
                f"The header {name} holds one of hilbot's own tokens. Give the server its own."
            )
    return headers


def _our_secrets(settings: Settings) -> list[str]:
    from ..policy_file import load_policy_file

    secrets = [each.get_secret_value() for _, each in settings if isinstance(each, SecretStr)]
    with suppress(SetupError):  # A bot that needs the file refuses to start, and says why.
        webhooks = load_policy_file(settings.hilbot_config).webhooks
        secrets += [environment_value(webhook.secret_env) for webhook in webhooks]
    return [secret for secret in secrets if secret]


def _holds_ours(value: str, secrets: Sequence[str]) -> bool:
    return bool(_HILBOT_TOKEN.search(value)) or any(secret in value for secret in secrets)


# The command's options, and running it on stdio or over HTTP.

if TYPE_CHECKING:
    from ..settings import Settings


def gateway(
    command: Annotated[
        list[str] | None, typer.Argument(help="After --, the command that starts the MCP server.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="Or the address of one that speaks streamable HTTP.")
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER", help="For --url, as 'Authorization: Bearer $NAME'. Repeatable."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve over HTTP. Default: stdio.")
    ] = None,
    host: Annotated[str, typer.Option(help="With --port, the address to listen on.")] = "127.0.0.1",
    trust_roots: Annotated[
        bool,
        typer.Option("--trust-roots", help="With --port, let clients choose the folders of the command."),
    ] = False,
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
    from ..settings import load_settings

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
        return adapter.Gate(human, editable=editable, wait=seconds)

    connection = connect_with(settings)
    gate = gate_on(connection)  # In either case, so that a bad option stops the start.
    if port is None:
        run_on_stdio(_on_stdio(adapter, upstream, gate, connection, bool(url)), connection)
    else:
        with _listen(host, port) as listener:
            run(
                _over_http(adapter, upstream, gate_on, settings, listener, trust_roots or bool(url)),
                on_signal=0,
            )


async def _on_stdio(adapter: Any, upstream: Any, gate: Any, connection: Connection, is_remote: bool) -> None:
    async with AsyncExitStack() as stack:
        stack.push_async_callback(gate.close)
        await client_of(connection).check()
        if is_remote:  # A command is not started twice, which would be slow.
            await upstream.check()
        await adapter.serve_stdio(upstream, gate)


async def _over_http(
    adapter: Any,
    upstream: Any,
    gate_on: Callable[[Connection], Any],
    settings: "Settings",
    listener: socket.socket,
    roots: bool,
) -> None:
    async with AsyncExitStack() as stack:
        admit = await stack.enter_async_context(admitting(settings, gate_on))
        await upstream.check()
        host, port = listener.getsockname()[:2]
        tell(f"The gateway to {upstream.name} is at http://{f'[{host}]' if ':' in host else host}:{port}/mcp")
        await adapter.serve_http(upstream, admit, listener, roots=roots)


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


# `hilbot gateway`: guard any MCP server.

__all__ = ["gateway"]
