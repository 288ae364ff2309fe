"""Socket Mode: https://docs.slack.dev/apis/events-api/using-socket-mode"""

import asyncio
import itertools
import json
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from ..state.fault_plan import Plan
from ..state.model import APP_ID, Json
from ..state.workspace import Workspace

MOST_SOCKETS = 10
PING_SECONDS = 10
PARTING_SECONDS = 1


@dataclass(eq=False)
class _Socket:
    request: web.Request
    frames: web.WebSocketResponse
    silent: bool = False
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    awaited: dict[str, asyncio.Future[Json | None]] = field(default_factory=dict)

    def drop(self) -> None:
        self.silent = True
        if self.request.transport:
            self.request.transport.close()


class Sockets:
    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self._workspace = workspace
        self._plan = plan
        self._tickets: set[str] = set()
        self._open: list[_Socket] = []
        self._turns = itertools.count()

    @property
    def live(self) -> list[_Socket]:
        return [socket for socket in self._open if not socket.silent]

    @property
    def _registered(self) -> int:
        return len(self._open) + self._plan.ghost_sockets

    def new_url(self) -> str:
        ticket = str(uuid.uuid4())
        self._tickets.add(ticket)
        return f"ws{self._workspace.url.removeprefix('http')}link/?ticket={ticket}&app_id={APP_ID}"

    async def serve(self, request: web.Request) -> web.StreamResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self._tickets:
            raise web.HTTPUnauthorized(text="A ticket works once. Call apps.connections.open again.")
        self._tickets.remove(ticket)
        # Pongs are sent by hand, so that a wedged socket can withhold them.
        socket = _Socket(request, web.WebSocketResponse(autoping=False, compress=False))
        await socket.frames.prepare(request)
        if self._registered >= MOST_SOCKETS:
            await socket.frames.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket.frames
        if reason := self._plan.ends_sockets:
            with suppress(ConnectionError):
                await socket.frames.send_json(self._hello(self._registered + 1))
                await socket.frames.send_json({"type": "disconnect", "reason": reason})
            return socket.frames
        self._open.append(socket)
        pinging = asyncio.create_task(self._ping(socket))
        try:
            with suppress(ConnectionError):
                await socket.frames.send_json(self._hello(self._registered))
                self._workspace.changes.announce()
                await self._listen(socket)
        finally:
            pinging.cancel()
            self._open.remove(socket)
            socket.closed.set()
            for ack in socket.awaited.values():
                if not ack.done():
                    ack.set_result(None)
            self._workspace.changes.announce()
        return socket.frames

    async def send(self, envelope: Json) -> Json | None:
        """Give the envelope to one socket. Returns the ack's payload, or None if no ack can come."""
        if not (live := self.live):
            return None
        if (turn := next(self._turns) % (len(live) + self._plan.ghost_sockets)) >= len(live):
            return None
        socket = live[turn]
        envelope_id = str(uuid.uuid4())
        ack: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        socket.awaited[envelope_id] = ack
        try:
            await socket.frames.send_json({"envelope_id": envelope_id, **envelope})
            return await ack
        except ConnectionError:
            return None
        finally:
            del socket.awaited[envelope_id]

    async def disconnect(self, reason: str | None) -> None:
        await asyncio.gather(*(self._part(socket, reason) for socket in self._open))

    async def announce_end(self, reason: str) -> list[_Socket]:
        """The sockets are told that they will end, and work on until `end`."""
        for socket in (ending := self.live):
            with suppress(ConnectionError):
                await socket.frames.send_json({"type": "disconnect", "reason": reason})
        return ending

    async def end(self, sockets: list[_Socket]) -> None:
        await asyncio.gather(*(self._part(socket, None) for socket in sockets))

    async def wedge(self) -> None:
        for socket in self._open:
            socket.silent = True
        self._workspace.changes.announce()

    async def _part(self, socket: _Socket, reason: str | None) -> None:
        if reason and not socket.silent:
            socket.silent = True
            with suppress(ConnectionError, TimeoutError):
                await socket.frames.send_json({"type": "disconnect", "reason": reason})
                await asyncio.wait_for(socket.closed.wait(), PARTING_SECONDS)
        socket.drop()
        await socket.closed.wait()

    def _hello(self, connections: int) -> Json:
        return {
            "type": "hello",
            "num_connections": connections,
            "connection_info": {"app_id": APP_ID},
            "debug_info": {"host": "sandbox", "approximate_connection_time": 3600},
        }

    async def _listen(self, socket: _Socket) -> None:
        async for frame in socket.frames:
            if socket.silent:
                continue
            if frame.type is WSMsgType.PING:
                await socket.frames.pong(frame.data)
            elif frame.type is WSMsgType.TEXT:
                # Slack ignores whatever is not the ack of an envelope that it still waits for.
                with suppress(ValueError, LookupError, TypeError, asyncio.InvalidStateError):
                    ack = json.loads(frame.data)
                    socket.awaited[ack["envelope_id"]].set_result(dict(ack.get("payload") or {}))

    async def _ping(self, socket: _Socket) -> None:
        with suppress(ConnectionError):
            while not socket.silent:
                await socket.frames.ping()
                await asyncio.sleep(PING_SECONDS)
