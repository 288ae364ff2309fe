"""What operators watch: /healthz, /readyz and /metrics. None of them gives away what was asked."""

import asyncio
from contextlib import suppress
from functools import partial

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    generate_latest,
)

from ..bot import Bot
from ..core.errors import Unavailable
from ..hub import webhooks
from ..slack.client.api import SlackFailure
from ..slack.directory.cache import Cache
from ..store import audit_write, outbox, requests
from ..store.transaction import Tx

_PROBE_SECONDS = 2.0


class Monitoring:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._slack_probe = Cache(self._slack_answers, 1)  # However often this open route is called.
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._decisions = Counter(
            "hilbot_decisions", "HIL_DECISION events made here.", ["kind"], registry=registry
        )
        self._calls = Counter(
            "hilbot_http_responses", "HTTP responses.", ["route", "status"], registry=registry
        )
        self._open = Gauge("hilbot_open_requests", "Requests that wait for a person.", registry=registry)
        self._unsent = Gauge("hilbot_outbox_size", "Slack calls still to be made.", registry=registry)
        unreadable = bot.hub.database.store.unreadable
        Gauge(
            "hilbot_unreadable_rows", "Stored rows that this process has set aside.", registry=registry
        ).set_function(lambda: sum(map(len, list(unreadable.values()))))
        self._up = Gauge("hilbot_up", "Whether a dependency is in reach.", ["dependency"], registry=registry)
        self._webhooks = [
            Gauge(f"hilbot_webhook_{name}", meaning, ["webhook"], registry=registry)
            for name, meaning in [
                ("backlog", "Messages that wait for a webhook."),
                ("failing", "Whether its last try failed."),
                ("given_up", "Messages that it never took."),
            ]
        ]
        bot.hub.database.on_commit.append(self._count_decisions)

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
        for dependency, is_up in (await self._reach()).items():
            self._up.labels(dependency).set(is_up)
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                self._open.set(await self._bot.hub.database.read(requests.count_open))
                self._unsent.set(await self._bot.hub.database.read(outbox.count))
                await self._measure_webhooks()
        return web.Response(
            body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST}
        )

    async def _measure_webhooks(self) -> None:
        hub = self._bot.hub
        for gauge in self._webhooks:
            gauge.clear()
        for webhook in hub.policy_file.webhooks:
            health = await hub.database.read(partial(webhooks.health, webhook=webhook))
            values = (health.backlog, health.last_error is not None, health.dropped)
            for gauge, value in zip(self._webhooks, values, strict=True):
                gauge.labels(webhook.name).set(value)

    async def _reach(self) -> dict[str, bool]:
        database, slack = await asyncio.gather(self._database_answers(), self._slack_probe.get(""))
        return {"database": database, "slack": slack and self._bot.hears_slack}

    async def _database_answers(self) -> bool:
        try:
            await asyncio.wait_for(self._bot.hub.database.read(audit_write.head), _PROBE_SECONDS)
        except (Unavailable, TimeoutError):
            return False
        return True

    async def _slack_answers(self, _: str) -> bool:
        try:
            await asyncio.wait_for(self._bot.api.post("auth.test"), _PROBE_SECONDS)
        except SlackFailure as failure:
            return failure.retry_after is not None
        except TimeoutError:
            return False
        return True

    def _count_decisions(self, tx: Tx) -> None:
        for event in tx.events:
            if event.type == "HIL_DECISION":
                self._decisions.labels(event.kind).inc()

    async def _count_response(self, request: web.Request, response: web.StreamResponse) -> None:
        resource = request.match_info.route.resource
        self._calls.labels(resource.canonical if resource else "other", response.status).inc()
