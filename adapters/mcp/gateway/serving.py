"""Serving the gateway to one client on stdio, or over HTTP to those that have a token."""

import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hilbot import HilbotError, SetupError

from .gate import Gate
from .proxy import WAITING, Proxy
from .upstream import Upstream

# Gives the gate for a hilbot token, or raises `SetupError` for one that is unknown or revoked.
Admit = Callable[[str], Awaitable[Gate]]


async def serve_stdio(upstream: Upstream, gate: Gate) -> None:
    proxy = Proxy(upstream, await upstream.client(), lambda _: gate)
    async with stdio_server() as (incoming, outgoing):
        await proxy.run(incoming, outgoing, proxy.create_initialization_options())


async def serve_http(upstream: Upstream, admit: Admit, listener: socket.socket) -> None:
    proxy = Proxy(upstream, await upstream.client(), lambda context: context.request.scope["hilbot.gate"])  # type: ignore[union-attr]
    app = _noticing_disconnects(proxy.streamable_http_app(host=listener.getsockname()[0]))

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
            await app({**scope, "hilbot.gate": gate}, receive, send)

    config = uvicorn.Config(with_token, lifespan="off", ws="none", log_config=None, access_log=False)
    async with proxy.session_manager.run():
        await _Server(config).serve([listener])


def _noticing_disconnects(app: ASGIApp) -> ASGIApp:
    """Before 2026-07-28 a call outlives its connection, so it would run for a client that has died."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        waiting = anyio.CancelScope()

        async def watch() -> Message:
            if (message := await receive())["type"] == "http.disconnect":
                waiting.cancel()
            return message

        await app({**scope, WAITING: waiting}, watch, send)

    return serve


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles signals, as it has cards to withdraw."""
        yield
