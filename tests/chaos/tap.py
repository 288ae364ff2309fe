"""What passes between the sandbox and the bots. Only this file reaches into the sandbox's insides."""

import random
import time
from collections import Counter

from hilbot.sandbox import Sandbox
from hilbot.sandbox.blocks.reading import Reading
from hilbot.sandbox.driver.message import Message
from hilbot.sandbox.state.model import BOT_USER_ID

# The event for the bot's own post tells it that the post landed, which would hide a blind resend.
_ECHOES_LOST = 0.5


class Tap:
    def __init__(self, slack: Sandbox, seed: int, injected: Counter) -> None:
        self.acknowledged: dict[str, float] = {}  # When a bot first acknowledged each person's action.
        self._server = slack._server
        self._injected = injected
        self._dice = random.Random(seed)
        self._events_acknowledged: set[str] = set()
        self._send, self._server.delivery.send = self._server.delivery.send, self._watch_delivery
        self._failure_for, self._server.plan.failure_for = self._server.plan.failure_for, self._count_failure

    @property
    def sockets(self) -> int:
        return len(self._server.sockets.live)

    def with_buttons(self) -> list[Message]:
        return [Message(self._server, post) for post in self._server.workspace.cards.copy().values()]

    def notices(self, person_id: str) -> list[str]:
        workspace = self._server.workspace
        return [Reading(notice.wire, workspace).text for notice in workspace.notices.get(person_id, ())]

    async def _watch_delivery(self, kind: str, payload: dict, *, retry: int = 0) -> dict | None:
        event, event_id = payload.get("event"), payload.get("event_id")
        author = event.get("message", event).get("user") if event else payload["user"]["id"]
        if author == BOT_USER_ID and self._dice.random() < _ECHOES_LOST:
            self._injected["echo of a post lost"] += 1
            return {}
        ack = await self._send(kind, payload, retry=retry)
        if ack is not None:
            self.acknowledged.setdefault(author, time.time())
            if event_id in self._events_acknowledged:
                self._injected["redelivery"] += 1
            elif event_id:
                self._events_acknowledged.add(event_id)
        return ack

    def _count_failure(self, method: str, channel: str | None):
        if failure := self._failure_for(method, channel):
            kind = "429" if failure.status == 429 else "5xx"
            self._injected["response from Slack lost" if failure.loses_response else kind] += 1
        return failure
