"""The MCP server that clients see. All but tool calls passes straight through."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import Client, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ServerEvent, event_to_notification

from hilbot import SetupError

from .gate import Gate, Progress
from .upstream import Upstream

Context = ServerRequestContext[Any, Any]

WAITING = "hilbot.waiting"  # In an HTTP request's scope: what is cancelled when its client goes.
_MOST_SESSIONS = 1000

# Only what is listed here is forwarded unasked. By the capability that offers it.
_READS: dict[str, dict[str, tuple[Any, Callable[[Client, Any], Awaitable[Any]]]]] = {
    "tools": {"tools/list": (types.PaginatedRequestParams, lambda c, p: c.list_tools(cursor=p and p.cursor))},
    "resources": {
        "resources/list": (
            types.PaginatedRequestParams,
            lambda c, p: c.list_resources(cursor=p and p.cursor),
        ),
        "resources/templates/list": (
            types.PaginatedRequestParams,
            lambda c, p: c.list_resource_templates(cursor=p and p.cursor),
        ),
        "resources/read": (types.ReadResourceRequestParams, lambda c, p: c.read_resource(p.uri)),
    },
    "prompts": {
        "prompts/list": (types.PaginatedRequestParams, lambda c, p: c.list_prompts(cursor=p and p.cursor)),
        "prompts/get": (types.GetPromptRequestParams, lambda c, p: c.get_prompt(p.name, p.arguments)),
    },
    "completions": {
        "completion/complete": (
            types.CompleteRequestParams,
            lambda c, p: c.complete(p.ref, p.argument.model_dump(), p.context and p.context.arguments),
        )
    },
}


class Proxy(Server[Any]):
    def __init__(self, upstream: Upstream, client: Client, gate_of: Callable[[Context], Gate]) -> None:
        """It takes its name and capabilities from `client`, which is the first connection to `upstream`."""
        about = client.server_info or types.Implementation(name="hilbot", version=version("hilbot"))
        super().__init__(
            about.name,
            version=about.version,
            instructions=client.instructions,
            on_call_tool=self._call_tool if client.server_capabilities.tools is not None else None,
            on_subscriptions_listen=ListenHandler(upstream.changes),
        )
        self._upstream = upstream
        self._gate_of = gate_of
        self._sessions: dict[str | None, ServerSession] = {}
        self._telling: set[asyncio.Task[None]] = set()
        for capability, reads in _READS.items():
            if getattr(client.server_capabilities, capability) is not None:
                for method, (parameters, request) in reads.items():
                    self.add_request_handler(method, parameters, partial(self._read, request))
        upstream.changes.subscribe(self._tell_older_clients)

    def get_capabilities(self, _: object = None, *args: Any, **kwargs: Any) -> types.ServerCapabilities:  # type: ignore[override]
        capabilities = super().get_capabilities(NotificationOptions(True, True, True), *args, **kwargs)
        if capabilities.resources is not None:
            capabilities.resources.subscribe = False
        return capabilities

    async def _call_tool(self, context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        progress = Progress(context.session.report_progress)
        waiting = context.request.scope[WAITING] if context.request else None
        return await self._gate_of(context).call(call.name, call.arguments or {}, progress, waiting)

    async def _read(
        self, request: Callable[[Client, Any], Awaitable[Any]], context: Context, given: Any
    ) -> Any:
        if context.protocol_version < "2026-07-28":
            self._remember(context)
        try:
            return await self._upstream.read(lambda client: request(client, given))
        except SetupError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    def _remember(self, context: Context) -> None:
        name = context.request and context.request.headers.get("mcp-session-id")
        self._sessions[name or None] = context.session
        if len(self._sessions) > _MOST_SESSIONS:
            del self._sessions[next(iter(self._sessions))]

    def _tell_older_clients(self, event: ServerEvent) -> None:
        """Before 2026-07-28, a client hears of a changed list without asking to."""

        async def tell(session: ServerSession) -> None:
            with suppress(Exception):  # It has gone.
                await session.send_notification(event_to_notification(event, {}))

        for session in self._sessions.values():
            self._telling.add(task := asyncio.create_task(tell(session)))
            task.add_done_callback(self._telling.discard)
