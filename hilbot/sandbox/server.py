"""The sandbox's parts, put together and served from a thread of their own."""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from .api.chat import ChatApi
from .api.files import FilesApi
from .api.views import ViewsApi
from .api.web_api import WebApi
from .blocks.reading import Reading
from .client import Client
from .events.delivery import Delivery
from .events.sockets import Sockets
from .events.timeline import Timeline
from .page.routes import PageServer
from .state.fault_plan import Plan
from .state.model import Channel, Post
from .state.workspace import Workspace

T = TypeVar("T")

HOST = "127.0.0.1"
LOOPBACK_NAMES = (HOST, "localhost")
MOST_BODY_BYTES = 64 * 2**20


class Server:
    def __init__(self) -> None:
        self.workspace = Workspace()
        self.plan = Plan()
        self.sockets = Sockets(self.workspace, self.plan)
        self.delivery = Delivery(self.workspace, self.sockets, self.plan)
        timeline = Timeline(self.workspace, self.delivery)
        chat, views = ChatApi(self.workspace, timeline), ViewsApi(self.workspace)
        files = FilesApi(self.workspace, timeline, self.plan)
        self.api = WebApi(self.workspace, chat, files, views, self.sockets, self.plan)
        self.client = Client(self.workspace, timeline, self.delivery, chat, views)
        self._page = PageServer(self.workspace, self.delivery, self.client)
        self._readings: dict[Post, Reading] = {}
        self._running: tuple[threading.Thread, asyncio.AbstractEventLoop, asyncio.Event] | None = None

    def start(self, port: int) -> None:
        if self._running:
            raise RuntimeError("The sandbox is already running.")
        # Bound here, so that a port in use raises in the caller.
        listener = socket.create_server((HOST, port), backlog=1024)
        self.workspace.url = f"http://{HOST}:{listener.getsockname()[1]}/"
        ready: Future[None] = Future()
        threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, ready)), name="hilbot-sandbox", daemon=True
        ).start()
        ready.result()

    def stop(self) -> None:
        if self._running:
            (thread, loop, stopping), self._running = self._running, None
            loop.call_soon_threadsafe(stopping.set)
            thread.join()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work` on the sandbox's loop, from any other."""
        if not self._running:
            work.close()
            raise RuntimeError("The sandbox is not running. Use it as `with Sandbox() as slack:`.")
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._running[1]))

    def announce(self) -> None:
        """Tell of a change made on another thread."""
        if self._running:
            self._running[1].call_soon_threadsafe(self.workspace.changes.announce)

    def channel(self, reference: str) -> Channel:
        if channel := self.workspace.find_channel(reference):
            return channel
        raise ValueError(f"The sandbox has no channel {reference!r}. Make it with add_channel().")

    def read(self, post: Post) -> Reading:
        wire, reading = post.wire, self._readings.get(post)
        if reading is None or reading.wire is not wire:
            reading = self._readings[post] = Reading(wire, self.workspace)
        return reading

    async def _serve(self, listener: socket.socket, ready: Future[None]) -> None:
        try:
            app = web.Application(middlewares=[_same_origin_only], client_max_size=MOST_BODY_BYTES)
            app.add_routes([*self.api.routes(), *self._page.routes(), web.get("/link/", self.sockets.serve)])
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
            await runner.setup()
            await web.SockSite(runner, listener, backlog=1024).start()
        except Exception as error:
            listener.close()
            ready.set_exception(error)
            return
        stopping = asyncio.Event()
        self._running = (threading.current_thread(), asyncio.get_running_loop(), stopping)
        ready.set_result(None)
        await stopping.wait()
        self.plan.reset()
        await self.sockets.disconnect(None)
        await runner.cleanup()
        await self.delivery.close()


@web.middleware
async def _same_origin_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Whoever reaches the page can approve as anyone, so other sites in the same browser must not."""
    if request.host.partition(":")[0] not in LOOPBACK_NAMES:
        raise web.HTTPForbidden(text="The sandbox answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin") not in (None, f"http://{request.host}"):
        raise web.HTTPForbidden(text="The sandbox refuses requests from other sites.")
    return await handler(request)
