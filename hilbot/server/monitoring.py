"""What operators watch: /healthz, /readyz and /metrics. None of them gives away what was asked."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from ..bot import Bot
from ..core.errors import Unavailable
from ..slack.client.api import SlackFailure
from ..slack.directory.cache import Cache
from ..store import audit_write, facts
from .connections import Connections
from .metrics import Metrics

_PROBE_SECONDS = 2.0


class Monitoring:
    def __init__(self, bot: Bot, connections: Connections) -> None:
        self._bot = bot
        self._measures = Metrics(bot, connections)
        # Once a second, however often these open routes are called.
        self._slack_probe = Cache(self._slack_answers, 1)
        self._write_probe = Cache(self._write, 1)

    def attach(self, app: web.Application) -> None:
        app.add_routes(
            [
                web.get("/healthz", self._alive),
                web.get("/readyz", self._ready),
                web.get("/metrics", self._metrics),
            ]
        )
        app.on_response_prepare.append(self._count_response)

    async def _alive(self, _: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def _ready(self, _: web.Request) -> web.Response:
        reach = await self._reach()
        return web.json_response(reach, status=200 if all(reach.values()) else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        reach = await self._reach()
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._measures.measure()
        return web.Response(body=self._measures.text(reach), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _reach(self) -> dict[str, bool]:
        database, slack = await asyncio.gather(self._database_answers(), self._slack_probe.get(""))
        return {"database": database, "slack": slack and self._bot.hears_slack}

    async def _database_answers(self) -> bool:
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._bot.hub.database.read(audit_write.head)
                return await self._write_probe.get("")
        except (Unavailable, TimeoutError):
            return False

    async def _write(self, _: str) -> bool:
        """A real commit of a new value, which a standby, a lost right or a full disk would refuse."""
        write = partial(facts.put, name="last_probe", value=repr(time.time()))
        await self._bot.hub.database.write(write, exclusive=False)
        return True

    async def _slack_answers(self, _: str) -> bool:
        try:
            await asyncio.wait_for(self._bot.api.post("auth.test"), _PROBE_SECONDS)
        except SlackFailure as failure:
            return failure.retry_after is not None
        except TimeoutError:
            return False
        return True

    async def _count_response(self, request: web.Request, response: web.StreamResponse) -> None:
        resource = request.match_info.route.resource
        self._measures.responses.labels(resource.canonical if resource else "other", response.status).inc()
