"""The MCP server behind the gateway. It is connected again, or started again, after it has gone."""

import asyncio
import logging
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.subscriptions import InMemorySubscriptionBus
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.subscriptions import ServerEvent, ToolsListChanged, event_from_wire

from hilbot import SetupError

log = logging.getLogger("hilbot")

T = TypeVar("T")
Transport = Callable[[], AbstractAsyncContextManager[Any]]

START_SECONDS = 60.0  # `npx` and `uvx` may first download the server.
GONE = (ConnectionClosedError, SessionNotFoundError)


class Upstream:
    def __init__(self, name: str, transport: Transport) -> None:
        self.name = name
        self.changes = InMemorySubscriptionBus()
        self._transport = transport
        self._connected: asyncio.Future[Client] | None = None
        self._holding: asyncio.Task[None] | None = None
        self._tools: dict[str, types.Tool] = {}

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
                ) as http,
                streamable_http_client(url, http_client=http) as streams,
            ):
                yield streams

        return cls(host, transport)

    async def client(self) -> Client:
        """Raises `SetupError` if the server cannot be reached."""
        if self._connected is None or self._holding is None or self._holding.done():
            self._connected = asyncio.get_running_loop().create_future()
            self._connected.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._holding = asyncio.create_task(self._hold(self._connected))
        return await asyncio.shield(self._connected)

    async def read(self, request: Callable[[Client], Awaitable[T]]) -> T:
        """For requests that change nothing, and so can be made again on a new connection."""
        client = await self.client()
        try:
            return await request(client)
        except GONE:
            await self.drop(client)
        return await request(await self.client())

    async def tool(self, name: str, *, fresh: bool = False) -> types.Tool | None:
        if fresh or name not in self._tools:
            self._tools = await self.read(_all_tools)
        return self._tools.get(name)

    async def drop(self, client: Client) -> None:
        """Give up a connection that has failed, unless it has been replaced already."""
        connected = self._connected
        if connected and connected.done() and not connected.exception() and connected.result() is client:
            await self.close()

    async def close(self) -> None:
        holding, self._holding, self._tools = self._holding, None, {}
        if holding is not None:
            holding.cancel()
            await asyncio.wait([holding])

    async def _hold(self, connected: asyncio.Future[Client]) -> None:
        """On a task of its own, as a transport that fails cancels the task that opened it."""
        try:
            client = Client(
                self._transport(), cache=None, message_handler=self._hear, validate_tool_results=False
            )
            async with asyncio.timeout(START_SECONDS) as starting, client:
                starting.reschedule(None)
                connected.set_result(client)
                await self._follow_changes(client)
                await asyncio.Event().wait()
        except Exception as error:
            if connected.done():
                log.warning("The connection to %s ended: %s", self.name, _cause(error))
            else:
                connected.set_exception(
                    SetupError(
                        f"The MCP server {self.name} did not start or answer: {_cause(error)}. "
                        "Check its command or address by using it without the gateway."
                    )
                )
        finally:
            connected.cancel()

    async def _follow_changes(self, client: Client) -> None:
        """Servers from 2026-07-28 on tell of changes only when asked. Earlier ones just send them."""
        if client.protocol_version < "2026-07-28":
            return
        with suppress(MCPError):  # This one has none to tell.
            async with client.listen(
                tools_list_changed=True, prompts_list_changed=True, resources_list_changed=True
            ) as events:
                async for event in events:
                    await self._publish(event)

    async def _hear(self, message: types.ServerNotification | Exception) -> None:
        if not isinstance(message, Exception) and (event := event_from_wire(message.method, None)):
            await self._publish(event)

    async def _publish(self, event: ServerEvent) -> None:
        if isinstance(event, ToolsListChanged):
            self._tools = {}
        await self.changes.publish(event)


async def _all_tools(client: Client) -> dict[str, types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursor, seen = None, set[str | None]()
    while cursor not in seen:  # The last page has no cursor, which is how the first was asked for.
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor
    return tools


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it said nothing for {START_SECONDS:g} seconds"
    if isinstance(error, httpx2.HTTPStatusError):  # Its own text has the whole address, which may be secret.
        return f"it answered HTTP {error.response.status_code}"
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).rstrip(".")
