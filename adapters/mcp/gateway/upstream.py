"""A client's connection to the MCP server behind the gateway. It is made again after it has gone."""

import asyncio
import logging
import shlex
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any, Protocol, Self
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared._per_request_error import PerRequestError
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher

from hilbot import SetupError

log = logging.getLogger("hilbot")

Json = dict[str, Any]
Transport = Callable[[], AbstractAsyncContextManager[Any]]
Link = JSONRPCDispatcher[Any]

START_SECONDS = 60.0  # `npx` and `uvx` may first download the server.
GONE = (ConnectionClosedError, SessionNotFoundError)

_OPENINGS = ("initialize", "server/discover")
_CHECK_HEADER = "Check the credentials that --header sends"
_CHECK_PATH = "Check that --url is its streamable HTTP endpoint, which often ends in /mcp and not /sse"
_ADVICE = {401: _CHECK_HEADER, 403: _CHECK_HEADER, 404: _CHECK_PATH, 405: _CHECK_PATH}


class Peer(Protocol):
    """The client, to which the server's own requests and notifications go."""

    async def ask(self, method: str, params: Json) -> Json: ...

    async def tell(self, method: str, params: Json) -> None: ...


class Upstream:
    def __init__(self, name: str, transport: Transport, peer: Peer | None = None) -> None:
        self.name = name
        self._transport = transport
        self._peer = peer
        self._connected: asyncio.Future[Link] | None = None
        self._holding: asyncio.Task[None] | None = None
        self._tools: dict[str, Json] = {}
        self._version: str | None = None  # From the handshake, which 2026-07-28 does without.
        self._session: dict[tuple[str, str], Json] = {}  # The requests that a new connection must repeat.
        self.has_answered = False

    @classmethod
    def from_command(cls, command: Sequence[str], environment: Mapping[str, str]) -> Self:
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(environment))
        # Its arguments may hold a password, and its name goes to the model in errors.
        return cls(shlex.quote(command[0]), lambda: stdio_client(server))

    @classmethod
    def from_url(cls, url: str, headers: Mapping[str, str]) -> Self:
        host = urlsplit(url).hostname or ""

        @asynccontextmanager
        async def transport() -> AsyncIterator[Any]:
            async with (
                httpx2.AsyncClient(
                    headers=dict(headers),
                    timeout=httpx2.Timeout(30, read=None),
                    trust_env=host not in ("127.0.0.1", "::1", "localhost"),
                    event_hooks={"response": [_raise_for_refusal]},
                ) as http,
                streamable_http_client(
                    url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
                ) as streams,
            ):
                yield streams

        return cls(host, transport)

    def for_client(self, peer: Peer | None) -> "Upstream":
        return Upstream(self.name, self._transport, peer)

    async def check(self) -> None:
        """Raises `SetupError` unless the server answers, on a connection that is then closed."""
        trial, me = self.for_client(None), {"name": "hilbot", "version": version("hilbot")}
        try:
            with suppress(MCPError):  # An answer, from a server that has no handshake.
                hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me}
                await trial.request("initialize", hello)
        finally:
            await trial.close()

    async def link(self) -> Link:
        """Raises `SetupError` if the server cannot be reached."""
        if self._connected is None or self._holding is None or self._holding.done():
            self._connected = asyncio.get_running_loop().create_future()
            self._connected.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._holding = asyncio.create_task(self._hold(self._connected))
        return await asyncio.shield(self._connected)

    async def request(self, method: str, params: Json, options: CallOptions | None = None) -> Json:
        """For all but tool calls, as it is made again if the connection has gone."""
        try:
            async with asyncio.timeout(START_SECONDS if method in _OPENINGS else None):
                try:
                    result = await self.send(await self.link(), method, params, options)
                except GONE:
                    result = await self.send(await self.link(), method, params, options)
        except (*GONE, TimeoutError, _Refused) as error:
            raise self._unusable(error) from None
        if method == "initialize":
            self._version, self._session = result.get("protocolVersion"), {}
        if method in ("initialize", "logging/setLevel", "resources/subscribe"):
            self._session[method, str(params.get("uri"))] = params
        elif method == "resources/unsubscribe":
            self._session.pop(("resources/subscribe", str(params.get("uri"))), None)
        elif method == "tools/list":
            self._tools = {}
        return result

    async def send(self, link: Link, method: str, params: Json, options: CallOptions | None = None) -> Json:
        """Once."""
        options = {**(options or {}), "headers": self._headers(method, params)}
        options["cancel_on_abandon"] = method not in _OPENINGS
        try:
            result = await link.send_raw_request(method, params, options)
        except GONE:
            await self._drop(link)
            raise
        self.has_answered = True
        return result

    async def notify(self, method: str, params: Json) -> None:
        await (await self.link()).notify(method, params or None, {"headers": self._headers(method, params)})

    async def tool(self, name: str, meta: Json, *, fresh: bool = False) -> Json | None:
        """`meta` is the call's. From 2026-07-28 on, each request says in it who is asking."""
        if fresh or name not in self._tools:
            envelope = {key: meta[key] for key in meta if key.startswith("io.modelcontextprotocol/")}
            tools: dict[str, Json] = {}
            cursor, seen = None, set[str | None]()
            while cursor not in seen:  # The last page has no cursor, which is how the first was asked for.
                seen.add(cursor)
                after: Json = {"cursor": cursor} if cursor else {}
                page = await self.request("tools/list", {"_meta": envelope, **after})
                tools |= {tool["name"]: tool for tool in page.get("tools", ())}
                cursor = page.get("nextCursor") or None
            self._tools = tools
        return self._tools.get(name)

    async def close(self) -> None:
        holding, self._holding, self._tools = self._holding, None, {}
        if holding is not None:
            holding.cancel()
            await asyncio.wait([holding])

    async def _drop(self, link: Link) -> None:
        """Give up a connection that has failed, unless it has been replaced already."""
        made = self._connected
        if made and made.done() and not made.cancelled() and not made.exception() and made.result() is link:
            await self.close()

    async def _hold(self, connected: asyncio.Future[Link]) -> None:
        """On a task of its own, as a transport that fails cancels the task that opened it."""
        try:
            async with self._transport() as streams, anyio.create_task_group() as tasks:
                link: Link = JSONRPCDispatcher(*streams)
                await tasks.start(link.run, self._on_request, self._on_notification)
                async with asyncio.timeout(START_SECONDS):
                    await self._resume(link)
                connected.set_result(link)
                await asyncio.Event().wait()
        except Exception as error:
            if connected.done():
                log.warning("The connection to %s ended: %s", self.name, _cause(error))
            else:
                connected.set_exception(self._unusable(error))
        finally:
            connected.cancel()

    async def _resume(self, link: Link) -> None:
        for (method, _), params in list(self._session.items()):
            if method == "initialize":
                await self.send(link, method, params)
                await link.notify("notifications/initialized", None, {"headers": self._headers("", {})})
            else:
                with suppress(MCPError):  # The resource may be gone.
                    await self.send(link, method, params)

    async def _on_request(self, _: object, method: str, params: Mapping[str, Any] | None) -> Json:
        if self._peer is None:
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
        return await self._peer.ask(method, dict(params or {}))

    async def _on_notification(self, _: object, method: str, params: Mapping[str, Any] | None) -> None:
        if method == "notifications/tools/list_changed":
            self._tools = {}
        if self._peer is not None:
            await self._peer.tell(method, dict(params or {}))

    def _headers(self, method: str, params: Json) -> dict[str, str]:
        """Made afresh, so that they say what was approved."""
        revision = params.get("_meta", {}).get(types.PROTOCOL_VERSION_META_KEY)
        if revision is None:
            is_agreed = self._version and method != "initialize"
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: str(self._version)} if is_agreed else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: str(revision), inbound.MCP_METHOD_HEADER: method}
        if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call" and (tool := self._tools.get(name)):
                named = inbound.x_mcp_header_map(tool.get("inputSchema"))
                headers |= inbound.mcp_param_headers(named, params["arguments"])
        return headers

    def _unusable(self, error: BaseException) -> SetupError:
        advice = _ADVICE.get(getattr(error, "status", 0))
        return SetupError(
            f"The MCP server {self.name} did not start or answer: {_cause(error)}. "
            f"{advice or 'Check its command or address by using it without the gateway'}."
        )


class _Refused(PerRequestError):
    def __init__(self, status: int) -> None:
        super().__init__(f"it answered HTTP {status}")
        self.status = status


async def _raise_for_refusal(response: httpx2.Response) -> None:
    """The SDK would leave the status out. It does handle a lost session, and an error in MCP's own form."""
    status, sent = response.status_code, response.request
    if sent.method != "POST" or status < 400 or (status == 404 and "mcp-session-id" in sent.headers):
        return
    if status in (401, 403, 405) or b'"jsonrpc"' not in await response.aread():
        raise _Refused(status)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it said nothing for {START_SECONDS:g} seconds"
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    words = (getattr(error, "strerror", None) or str(error) or type(error).__name__).rstrip(".")
    if "CERTIFICATE_VERIFY_FAILED" in words:
        return "its certificate is not trusted. If your company has its own CA, set SSL_CERT_FILE to its file"
    return words
