"""Sending webhooks, signed as https://www.standardwebhooks.com describes. Each has a task of its own."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

import aiohttp

from ..core.errors import Unavailable
from ..core.timings import timings
from ..core.webhooks import Webhook
from ..environment import LOOPBACK_HOSTS
from ..hub import webhooks
from ..hub.hub import Hub
from ..hub.timers import seconds_until
from ..hub.webhooks import WebhookCall, WebhookFailure, WebhookJob
from ..network import network_advice

log = logging.getLogger("hilbot")


class WebhookSender:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._sending: dict[str, asyncio.Task[None]] = {}
        self.woken = hub.feed.wake_on_commits(asyncio.Event())

    async def send_due(self) -> float | None:
        """A job for the scheduler."""
        hub, later = self._hub, []
        for webhook_id in [name for name, task in self._sending.items() if task.done()]:
            self._sending.pop(webhook_id).result()
        for webhook in hub.policy_file.webhooks:
            if webhook.id in self._sending or (due_at := await self._due_at(webhook)) is None:
                continue
            if due_at > hub.clock():
                later.append(due_at)
            else:
                task = self._sending[webhook.id] = asyncio.create_task(self._drain(webhook))
                task.add_done_callback(lambda _: self.woken.set())
        return seconds_until(min(later, default=None), hub.clock)

    async def close(self) -> None:
        for task in self._sending.values():
            task.cancel()
        await asyncio.gather(*self._sending.values(), return_exceptions=True)

    async def _due_at(self, webhook: Webhook) -> float | None:
        return await self._hub.database.read(partial(webhooks.due_at, webhook=webhook, now=self._hub.clock()))

    async def _drain(self, webhook: Webhook) -> None:
        database, clock = self._hub.database, self._hub.clock
        while webhook in self._hub.policy_file.webhooks:
            if (due_at := await self._due_at(webhook)) is None or due_at > clock():
                return
            if batch := await database.write(partial(webhooks.claim, webhook=webhook, now=clock())):
                await self._send_batch(webhook, batch)

    async def _send_batch(self, webhook: Webhook, batch: WebhookJob) -> None:
        results: dict[int, WebhookFailure | None] = {}

        async def send(session: aiohttp.ClientSession, delivery: WebhookCall) -> bool:
            refusal = results[delivery.message.seq] = await _post(session, webhook, delivery)
            if refusal and not delivery.message.failures:
                log.warning("The webhook %s did not take a message: %s", webhook.name, refusal.why)
            return refusal is None

        try:
            async with _session(webhook) as session:
                if webhook.in_order:
                    last_start = time.monotonic() + (webhooks.CALLS_A_CLAIM - 2) * timings.webhook_call
                    for delivery in batch.deliveries:
                        if not await send(session, delivery) or time.monotonic() > last_start:
                            break
                else:
                    await asyncio.gather(*(send(session, delivery) for delivery in batch.deliveries))
        finally:
            with suppress(Unavailable):  # The claim then runs out, and the batch is sent again.
                now = self._hub.clock()
                await self._hub.database.write(lambda tx: webhooks.finish(tx, webhook, batch, results, now))


def _session(webhook: Webhook) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=timings.webhook_call),
        trust_env=urlsplit(webhook.url).hostname not in LOOPBACK_HOSTS,
    )


async def _post(
    session: aiohttp.ClientSession, webhook: Webhook, delivery: WebhookCall
) -> WebhookFailure | None:
    from standardwebhooks import Webhook as Signer

    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(delivery.id, now, delivery.body),
    }
    try:
        async with session.post(
            webhook.url, data=delivery.body, headers=headers, allow_redirects=False
        ) as response:
            status = response.status
    except (aiohttp.ClientError, OSError) as error:  # Its text may hold the address, which may be secret.
        if advice := network_advice(error, None):
            return WebhookFailure(advice.rstrip("."))
        return WebhookFailure(
            "no answer in time" if isinstance(error, TimeoutError) else type(error).__name__
        )
    return None if 200 <= status < 300 else WebhookFailure(f"HTTP {status}", gone=status == 410)
