"""The endpoints of the bots' two webhooks, on loopback. They fail at times, and note all that arrives."""

import base64
import hashlib
import hmac
import json
import random
import secrets
import socket
import time
from collections import Counter
from collections.abc import Mapping

from aiohttp import web

from tests.chaos.evidence import Delivery

FEEDS = ("decided", "audit")
REFUSED, UNANSWERED = "webhook refused", "response to a webhook lost"

# The audit feed waits out each failure, so it would never catch up with many.
_FAILING = {"decided": 0.05, "audit": 0.002}
_SECRET_ENV = "CHAOS_WEBHOOK_SECRET"


class Receiver:
    def __init__(self, seed: int, injected: Counter) -> None:
        self.deliveries: list[Delivery] = []
        self._key = secrets.token_bytes(32)
        self.env = {_SECRET_ENV: f"whsec_{base64.b64encode(self._key).decode()}"}
        self._dice, self._injected = random.Random(seed), injected
        # Chance alone could spare a short run.
        self._failures = {feed: [REFUSED, UNANSWERED] for feed in FEEDS}

    async def __aenter__(self) -> "Receiver":
        listener = socket.create_server(("127.0.0.1", 0))
        self._url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._runner = web.ServerRunner(web.Server(self._receive, access_log=None), shutdown_timeout=0.05)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()
        return self

    async def __aexit__(self, *_) -> None:
        await self._runner.cleanup()

    @property
    def tables(self) -> str:
        """For hilbot.toml."""
        table = '\n[[webhook]]\nurl = "{0}/{1}"\nsecret_env = "{2}"\nevents = "{1}"\n'
        return "".join(table.format(self._url, feed, _SECRET_ENV) for feed in FEEDS)

    def go_down(self, messages: int) -> None:
        for failures in self._failures.values():
            failures += [REFUSED] * messages

    async def _receive(self, request: web.BaseRequest) -> web.Response:
        try:
            feed, body = request.path[1:], await request.read()
        except OSError:  # Its sender was killed.
            return web.Response(status=400)
        if self._dice.random() < _FAILING[feed]:
            self._failures[feed].append(self._dice.choice([REFUSED, UNANSWERED]))
        failure = self._failures[feed].pop() if self._failures[feed] else None
        is_signed = has_signature(self._key, request.headers, body)
        name, facts = request.headers["webhook-id"], facts_in(feed, json.loads(body)["data"])
        self.deliveries.append(Delivery(feed, name, time.time(), is_signed, failure is None, facts))
        if failure:
            self._injected[failure] += 1
        if failure == UNANSWERED and request.transport:
            request.transport.abort()
        return web.Response(status=503 if failure else 204)


def has_signature(key: bytes, headers: Mapping[str, str], body: bytes) -> bool:
    """As https://www.standardwebhooks.com has it, and not by the library that the bot signs with."""
    sent = headers.get("webhook-timestamp", "0")
    digest = hmac.digest(key, f"{headers.get('webhook-id')}.{sent}.".encode() + body, "sha256")
    signatures = headers.get("webhook-signature", "").split()
    return f"v1,{base64.b64encode(digest).decode()}" in signatures and abs(time.time() - int(sent)) < 300


def facts_in(feed: str, data: dict) -> dict:
    """Of an audit record, only the hash that its content gives, since a run has a great many."""
    if feed == "decided":
        return data
    digest = _sha256(data["salt"] + data["body"]) if data["salt"] else data["digest"]
    return {"seq": data["seq"], "hash": _sha256(data["previous"] + digest), "blank": not data["salt"]}


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
