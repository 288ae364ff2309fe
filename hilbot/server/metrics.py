"""The Prometheus metrics. Counters cover this process, and gauges the whole database."""

import time
from collections.abc import Mapping
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from ..bot import Bot
from ..hub import webhooks
from ..store import outbox, requests
from ..store.transaction import Tx
from .connections import Connections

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
        self.responses = counter("hilbot_http_responses", "HTTP responses.", ["route", "status"])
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
        bot.hub.database.on_commit.append(self._count_decisions)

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


def _age(since: float | None, now: float) -> float:
    return 0 if since is None else max(now - since, 0)
