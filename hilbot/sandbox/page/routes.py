"""Serving the browser page: its assets, shared files, and one socket for each tab."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from aiohttp import WSMsgType, web

from ..api.arguments import Arguments
from ..client import Client
from ..events.delivery import Delivery
from ..state.model import ApiError, Impossible, Json, image_type
from ..state.workspace import Workspace
from .actions import PageActions
from .screen import Screen

ASSETS = Path(__file__).parent / "static"
MOST_FRAME_BYTES = 32 * 2**20
# Changes come in bursts, and a tab needs only the last of each.
REDRAW_SECONDS = 0.03

# Not from `mimetypes`, which on Windows may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class PageServer:
    def __init__(self, workspace: Workspace, delivery: Delivery, client: Client) -> None:
        self._workspace = workspace
        self._delivery = delivery
        self._actions = PageActions(workspace, client)
        self._acting: set[asyncio.Task[None]] = set()

    def routes(self) -> list[web.RouteDef]:
        pages = ("/", "/home", "/archives/{channel}", "/archives/{channel}/{message}", "/page/{asset}")
        return [
            *(web.get(path, self._asset) for path in pages),
            web.get("/files/{file}", self._file),
            web.get("/screen", self._tab),
        ]

    async def _asset(self, request: web.Request) -> web.Response:
        name = request.match_info.get("asset", "index.html")
        path = next((path for path in ASSETS.iterdir() if path.name == name), None)
        if path is None or path.suffix not in _TYPES:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text("utf-8"), content_type=_TYPES[path.suffix], headers=_HEADERS)

    async def _file(self, request: web.Request) -> web.Response:
        file = self._workspace.files.get(request.match_info["file"])
        if file is None or not file.completed:
            raise web.HTTPNotFound
        disposition = {"Content-Disposition": f"inline; filename*=UTF-8''{quote(file.name, safe='')}"}
        if kind := image_type(file):
            return web.Response(body=file.content, content_type=kind, headers=_HEADERS | disposition)
        # All else is plain text: as HTML, an agent's file would run where it could approve its own request.
        return web.Response(
            body=file.content, content_type="text/plain", charset="utf-8", headers=_HEADERS | disposition
        )

    async def _tab(self, request: web.Request) -> web.StreamResponse:
        """The tab sends its place and its actions. It gets each new screen, and each action's result."""
        socket = web.WebSocketResponse(compress=False, max_msg_size=MOST_FRAME_BYTES)
        await socket.prepare(request)
        screen = Screen(self._workspace, self._delivery)
        showing: asyncio.Task[None] | None = None
        try:
            async for frame in socket:
                if frame.type is not WSMsgType.TEXT:
                    continue
                sent = json.loads(frame.data)
                if sent["do"] == "look":
                    if showing:
                        showing.cancel()
                    showing = asyncio.create_task(self._show(socket, screen, sent))
                else:
                    # Apart, since an action may wait seconds for the bot. They still start in order.
                    acting = asyncio.create_task(self._act(socket, sent))
                    self._acting.add(acting)
                    acting.add_done_callback(self._acting.discard)
        finally:
            if showing:
                showing.cancel()
        return socket

    async def _show(self, socket: web.WebSocketResponse, screen: Screen, place: Json) -> None:
        changed, shown = asyncio.Event(), None
        with self._workspace.changes.watching(lambda _: changed.set()), suppress(ConnectionError):
            while True:
                changed.clear()
                if (drawn := screen.draw(Arguments(place))) != shown:
                    shown = drawn
                    await socket.send_json({"id": place["id"], "screen": drawn})
                await changed.wait()
                await asyncio.sleep(REDRAW_SECONDS)

    async def _act(self, socket: web.WebSocketResponse, action: Json) -> None:
        try:
            answer: Json = {"result": await self._actions.perform(Arguments(action))}
        except (Impossible, ApiError) as error:
            answer = {"error": str(error)}
        with suppress(ConnectionError):
            await socket.send_json({"id": action["id"], **answer})
