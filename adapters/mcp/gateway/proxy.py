"""The MCP server that clients see. Tool calls go to the gate, and the rest is relayed as it came."""

import asyncio
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.session import ServerSession
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY as SUBSCRIPTION
from pydantic import RootModel

from hilbot import SetupError

from .gate import Gate, Progress
from .notices import with_room
from .upstream import Json, Upstream

Context = ServerRequestContext[Any, Any]

WAITING = "hilbot.waiting"  # In an HTTP request's scope: what is cancelled when its client goes.
_STREAM_SECONDS = 5.0

# Only what is listed here is relayed. Any other method might run a tool.
_CLIENT_REQUESTS = {
    *("initialize", "server/discover", "ping", "logging/setLevel", "subscriptions/listen"),
    *("tools/list", "prompts/list", "prompts/get", "completion/complete"),
    *("resources/list", "resources/templates/list", "resources/read"),
    *("resources/subscribe", "resources/unsubscribe"),
}
_CLIENT_NOTIFICATIONS = {"notifications/initialized", "notifications/roots/list_changed"}
_SERVER_REQUESTS = {"ping", "roots/list", "sampling/createMessage", "elicitation/create"}
_SETTLED_BY_THE_SDK = {"notifications/progress", "notifications/cancelled"}  # Their ids differ on each side.


class Proxy(Server[Any]):
    """Each client has a connection of its own to the server, so nothing of one's can reach another."""

    def __init__(self, upstream: Upstream, gate_of: Callable[[Context], Gate], *, roots: bool) -> None:
        super().__init__("hilbot")
        self.middleware[:] = [self._handle]
        self._upstream = upstream
        self._gate_of = gate_of
        self._roots = roots
        self._relays: dict[object, Relay] = {}

    def relay(self, client: object) -> "Relay":
        """`client` is a session's id, the gate of a token that has no session, or None on stdio."""
        if client not in self._relays:
            self._relays[client] = Relay(self._upstream, roots=self._roots)
        return self._relays[client]

    def stream_opened(self, session_id: str | None) -> None:
        if relay := self._relays.get(session_id):
            relay.has_stream.set()

    async def aclose(self) -> None:
        await asyncio.gather(*map(self._end, list(self._relays)))

    async def _end(self, client: object) -> None:
        if relay := self._relays.get(client):
            await relay.upstream.close()
            self._relays.pop(client, None)

    async def _handle(self, ctx: Context, call_next: object) -> Json | None:
        gate = self._gate_of(ctx)
        connection = ctx.session._connection  # The SDK has no public way to learn of a session's end.
        client = (connection.session_id or gate) if ctx.request else None
        if connection.session_id and client not in self._relays:
            connection.exit_stack.push_async_callback(self._end, client)
        try:
            return await self.relay(client).handle(ctx, gate)
        except SetupError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None


class Relay:
    def __init__(self, upstream: Upstream, *, roots: bool) -> None:
        self.upstream = upstream.for_client(self)
        self.has_stream = asyncio.Event()  # For what the server sends between requests.
        self._roots = roots
        self._session: ServerSession | None = None
        self._under_way: dict[str, Context] = {}

    async def handle(self, context: Context, gate: Gate) -> Json | None:
        method, params = context.method, dict(context.params or {})
        if not isinstance(meta := params.get("_meta", {}), dict):
            raise MCPError(types.INVALID_PARAMS, "_meta must be an object.")
        if context.request is None or method == "initialize":
            self._session = context.session
        if context.request is None:
            self.has_stream.set()
        if context.request_id is None:
            if method in _CLIENT_NOTIFICATIONS:
                await self.upstream.notify(method, params)
            return None
        if method == "initialize":
            params["capabilities"] = self._passable(params.get("capabilities"))
        if (key := types.CLIENT_CAPABILITIES_META_KEY) in meta:
            params["_meta"] = meta | {key: self._passable(meta[key])}
        with self._following(context) as request_id:
            if method == "tools/call":
                waiting = context.request.scope[WAITING] if context.request else None
                progress = Progress(context.session.report_progress)
                result = await gate.call(self.upstream, params, progress, waiting)
            elif method in _CLIENT_REQUESTS:
                options: CallOptions = {"request_id": request_id}
                if "progressToken" in meta:
                    options["on_progress"] = context.session.report_progress
                result = await self.upstream.request(method, params, options)
            else:
                raise MCPError(types.METHOD_NOT_FOUND, "Method not found", method)
        for asked in (result.get("inputRequests") or {}).values():
            self._check_request(asked.get("method"), asked.get("params") or {})
        if method == "tools/list" and result.get("tools"):
            result["tools"] = [with_room(tool) for tool in result["tools"]]
        if "capabilities" in result:
            result["capabilities"] = _without_tasks(result["capabilities"])
        if types.PROTOCOL_VERSION_META_KEY in meta:
            result.setdefault("resultType", "complete")
        return _in_subscription(result, context) if method == "subscriptions/listen" else result

    async def ask(self, method: str, params: Json) -> Json:
        self._check_request(method, params)
        if self._session is None:  # With no session, a server asks through its results.
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found", method)
        if not self._under_way:  # A client opens its stream just as the server first asks for its roots.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.has_stream.wait(), _STREAM_SECONDS)
        # A request's own stream may end at any moment, but some clients have no other.
        context = None if self.has_stream.is_set() else next(reversed(self._under_way.values()), None)
        request: Any = types.Request[Json | None, str](method=method, params=params or None)
        beside = ServerMessageMetadata(related_request_id=context.request_id if context else None)
        session = context.session if context else self._session
        return (await session.send_request(request, RootModel[Json], metadata=beside)).root

    async def tell(self, method: str, params: Json) -> None:
        if method in _SETTLED_BY_THE_SDK or not method.startswith("notifications/"):
            return
        if (subscription := params.get("_meta", {}).get(SUBSCRIPTION)) is not None:
            if (context := self._under_way.get(subscription)) is None:
                return
            params = _in_subscription(params, context)
        else:
            calls = [each for each in self._under_way.values() if each.method != "subscriptions/listen"]
            context = calls[0] if len(calls) == 1 else None
        notification: Any = types.Notification[Json | None, str](method=method, params=params or None)
        if context and not (self._session and self.has_stream.is_set()):
            await context.session.send_notification(notification, context.request_id)
        elif self._session:
            await self._session.send_notification(notification)

    @contextmanager
    def _following(self, context: Context) -> Iterator[str]:
        """Gives the request an id of the gateway's, as clients that share a token may use the same one."""
        self._under_way[request_id := f"hilbot-{uuid.uuid4().hex}"] = context
        try:
            yield request_id
        finally:
            del self._under_way[request_id]

    def _passable(self, capabilities: object) -> Json:
        """A client's, less what `_check_request` would refuse."""
        offered = _without_tasks(capabilities)
        if isinstance(sampling := offered.get("sampling"), dict):
            offered["sampling"] = _without(sampling, "tools")
        return offered if self._roots else _without(offered, "roots")

    def _check_request(self, method: str, params: Json) -> None:
        if method not in _SERVER_REQUESTS or (method == "roots/list" and not self._roots):
            raise MCPError(types.METHOD_NOT_FOUND, f"The hilbot gateway does not pass on {method}.")
        if params.get("tools"):  # The server would run the model's calls of these itself.
            raise MCPError(types.INVALID_PARAMS, "The hilbot gateway does not pass on sampling with tools.")


def _without_tasks(capabilities: object) -> Json:
    """A task's result is fetched later, when the gate could neither record it nor add a notice."""
    kept = _without(capabilities, "tasks") if isinstance(capabilities, dict) else {}
    if isinstance(extensions := kept.get("extensions"), dict):
        kept["extensions"] = _without(extensions, "io.modelcontextprotocol/tasks")
    return kept


def _without(values: Json, name: str) -> Json:
    return {key: value for key, value in values.items() if key != name}


def _in_subscription(message: Json, listening: Context) -> Json:
    return message | {"_meta": message.get("_meta", {}) | {SUBSCRIPTION: listening.request_id}}
