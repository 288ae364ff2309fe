"""What operators watch: /healthz, /readyz and /metrics. None of them gives away what was asked."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from ..bot.bot import Bot
from ..core.errors import Unavailable
from ..hub import webhooks
from ..slack.client.api import SlackFailure
from ..slack.directory.cache import Cache
from ..store import audit_write, metadata, outbox, requests
from ..store.transaction import Tx
from .connections import Connections

# The Prometheus metrics. Counters cover this process, and gauges the whole database.

_DECISION_SECONDS = (5, 15, 60, 300, 900, 1800, 3600, 4 * 3600, 12 * 3600, 86_400, 3 * 86_400, 7 * 86_400)
_OUTCOME_WITH_NO_CARD = {"allow": "approved", "deny": "rejected", "withdrawn": "withdrawn"}
# These start at 0, or Prometheus would not see the first of each as an increase.
_USUAL_ENDINGS = {
    "person": ("approved", "rejected", "answered"),
    "rule": ("approved", "rejected"),
    "grant": ("approved",),
    "stop": ("rejected", "withdrawn"),
    "none": ("timed_out", "withdrawn"),
}


class Metrics:
    def __init__(self, bot: Bot, connections: Connections) -> None:
        self._hub, self._rules = bot.hub, bot.rules
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        counter, gauge = (partial(Counter, registry=registry), partial(Gauge, registry=registry))
        self._responses = counter("hilbot_http_responses", "HTTP responses.", ["route", "status"])
        self._decisions = counter("hilbot_decisions", "HIL_DECISION events made here.", ["kind"])
        self._ended = counter(
            "hilbot_requests_ended", "Requests that ended here, by what decided.", ["source", "outcome"]
        )
        for source, outcomes in _USUAL_ENDINGS.items():
            for outcome in outcomes:
                self._ended.labels(source, outcome)
        self._decision_time = Histogram(
            "hilbot_time_to_decision_seconds",
            "From a request's opening until people decided it.",
            buckets=_DECISION_SECONDS,
            registry=registry,
        )
        self._open = gauge("hilbot_open_requests", "Requests that wait for a person.")
        self._oldest = gauge("hilbot_oldest_open_request_age_seconds", "0 if none is open.")
        self._unsent = gauge("hilbot_outbox_size", "Slack calls still to be made.")
        self._unsent_age = gauge("hilbot_outbox_age_seconds", "How long the oldest of those has waited.")
        unreadable = bot.hub.database.store.unreadable
        gauge("hilbot_unreadable_rows", "Stored rows that this process has set aside.").set_function(
            lambda: sum(map(len, list(unreadable.values())))
        )
        gauge("hilbot_rules_reload_failed", "Whether the last reload failed.").set_function(
            lambda: bot.rules.reload_failed
        )
        gauge("hilbot_connections", "Open HTTP connections.").set_function(lambda: len(connections))
        gauge("hilbot_connections_limit", "How many there can be.").set(connections.most)
        gauge("hilbot_unexplained_sockets", "Sockets that no live bot held, at the last hello.").set_function(
            lambda: bot.socket_count.unexplained
        )
        gauge("hilbot_events_missing", "Whether the bot's posts do not echo.").set_function(
            lambda: bot.intake.echoes.are_missing
        )
        self._differing = gauge("hilbot_replicas_with_other_rules", "Servers whose hilbot.toml differs.")
        self._up = gauge("hilbot_up", "Whether a dependency is in reach.", ["dependency"])
        self._webhooks = [
            gauge(f"hilbot_webhook_{name}", meaning, ["webhook"])
            for name, meaning in [
                ("backlog", "Messages that wait for a webhook."),
                ("failing", "Whether its last try failed."),
                ("given_up", "Messages that it never took."),
            ]
        ]
        bot.hub.database.on_commit.append(partial(_after_answering, self._count_decisions))

    def text(self, reach: Mapping[str, bool]) -> bytes:
        for dependency, is_up in reach.items():
            self._up.labels(dependency).set(is_up)
        return generate_latest(self._registry)

    async def measure(self) -> None:
        database = self._hub.database
        self._open.set(await database.read(requests.count_open))
        self._unsent.set(await database.read(outbox.count))
        self._unsent_age.set(_age(await database.read(outbox.waiting_since), time.time()))
        self._differing.set(len(await self._rules.servers_that_differ()))
        await self._measure_webhooks()
        self._oldest.set(_age(await database.read(requests.oldest_opening), self._hub.clock()))

    async def _measure_webhooks(self) -> None:
        for gauge in self._webhooks:
            gauge.clear()
        for webhook in self._hub.policy_file.webhooks:
            health = await self._hub.database.read(partial(webhooks.health, webhook=webhook))
            values = (health.backlog, health.last_error is not None, health.dropped)
            for gauge, value in zip(self._webhooks, values, strict=True):
                gauge.labels(webhook.name).set(value)

    def count_response(self, route: web.AbstractResource | None, status: int) -> None:
        self._responses.labels(route.canonical if route else "other", status).inc()

    def _count_decisions(self, tx: Tx) -> None:
        ended = {request.id: request for request in tx.changed if request.ending}
        for event in tx.events:
            if event.type != "HIL_DECISION":
                continue
            self._decisions.labels(event.kind).inc()
            if event.card is None and (outcome := _OUTCOME_WITH_NO_CARD.get(event.kind)):
                self._ended.labels(event.data.get("source") or "none", outcome).inc()
            elif (request := ended.pop(event.request_id or "", None)) and (ending := request.ending):
                self._ended.labels(ending.source or "none", ending.outcome).inc()
                if ending.source == "person":
                    self._decision_time.observe(_age(request.opened_at, ending.at))


def _after_answering(count: Callable[..., None], *arguments: object) -> None:
    """No agent waits for a metric."""
    asyncio.get_running_loop().call_soon(count, *arguments)


def _age(since: float | None, now: float) -> float:
    return 0 if since is None else max(now - since, 0)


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
        write = partial(metadata.put, name="last_probe", value=repr(time.time()))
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
        _after_answering(self._measures.count_response, request.match_info.route.resource, response.status)
