"""Serving the gateway to one client on stdio, or over HTTP to those that have a token."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager, redirect_stdout
from typing import Any

import anyio
import uvicorn
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hilbot import HilbotError, SetupError

from .gate import Gate
from .proxy import WAITING, Proxy
from .upstream import Upstream

# Gives the gate for a hilbot token, or raises `SetupError` for one that is unknown or revoked.
Admit = Callable[[str], Awaitable[Gate]]

_MOST_SESSIONS = 100  # Each may have a process of its own.

# Any Host will do, such as a TLS proxy's, since each request needs a token. A web page must be a local one.
_SECURITY = TransportSecuritySettings(
    validate_host=False,
    allowed_origins=[
        f"{scheme}://{host}{port}"
        for scheme in ("http", "https")
        for host in ("127.0.0.1", "localhost", "[::1]")
        for port in ("", ":*")
    ],
)


async def serve_stdio(upstream: Upstream, gate: Gate) -> None:
    async with aclosing(Proxy(upstream, lambda _: gate, roots=True)) as proxy:
        own = proxy.relay(None).upstream
        await own.link()
        streams = stdio_server(_Lines(sys.stdin.fileno(), "r"), _Lines(sys.stdout.fileno(), "w"))
        with redirect_stdout(sys.stderr):  # A stray print would break the protocol.
            async with streams as (incoming, outgoing):
                await serve_loop(proxy, incoming, outgoing, lifespan_state=None)
    if not own.has_answered:  # Say why, to whoever tries the command by hand.
        await upstream.check()


class _Lines(anyio.AsyncFile[str]):
    """One light trip to a thread for each message. The SDK's own streams take three dearer ones a call."""

    def __init__(self, descriptor: int, mode: str) -> None:
        text: dict[str, Any] = {"encoding": "utf-8", "errors": "replace", "newline": "\n"}
        super().__init__(open(descriptor, mode, buffering=1, closefd=False, **text))  # noqa: SIM115

    async def readline(self) -> str:
        return await asyncio.to_thread(self.wrapped.readline)

    async def write(self, line: Any) -> int:
        return await asyncio.to_thread(self.wrapped.write, line)

    async def flush(self) -> None:
        """A line is flushed as it is written."""


async def serve_http(upstream: Upstream, admit: Admit, listener: socket.socket, *, roots: bool) -> None:
    proxy = Proxy(upstream, lambda context: context.request.scope["hilbot.gate"], roots=roots)  # type: ignore[union-attr]
    app = proxy.streamable_http_app(transport_security=_SECURITY, max_sessions=_MOST_SESSIONS)
    watched = _watching_streams(app, proxy)

    async def with_token(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer" or not token.strip():
                raise SetupError("Send `Authorization: Bearer <token>`, with one from `hilbot token create`.")
            gate = await admit(token.strip())
        except HilbotError as error:
            status = 401 if isinstance(error, SetupError) else 503
            body = {"error": {"code": error.code, "message": str(error)}}
            await JSONResponse(body, status, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        else:
            # With this, the SDK lets only the token that opened a session use it.
            user = AuthenticatedUser(AccessToken(token="", client_id=str(id(gate)), scopes=[]))
            await watched({**scope, "hilbot.gate": gate, "user": user}, receive, send)

    config = uvicorn.Config(with_token, lifespan="off", ws="none", log_config=None, access_log=False)
    async with aclosing(proxy), proxy.session_manager.run():
        await _Server(config).serve([listener])


def _watching_streams(app: ASGIApp, proxy: Proxy) -> ASGIApp:
    """Before 2026-07-28 a call outlives its connection, so it would run for a client that has died."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        waiting = anyio.CancelScope()

        async def watch() -> Message:
            if (message := await receive())["type"] == "http.disconnect":
                waiting.cancel()
            return message

        async def answer(message: Message) -> None:
            await send(message)
            if scope["method"] == "GET" and message.get("status") == 200:
                proxy.stream_opened(Headers(scope=scope).get("mcp-session-id"))

        await app({**scope, WAITING: waiting}, watch, answer)

    return serve


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles signals, as it has cards to withdraw."""
        yield
