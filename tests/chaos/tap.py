"""What passes between the sandbox and the bots. Only this file reaches into the sandbox's insides."""

import json
import random
import re
import time
from collections import Counter, deque
from collections.abc import Iterator

from hilbot.sandbox import Sandbox
from hilbot.sandbox.blocks.reading import Reading
from hilbot.sandbox.driver.message import Message
from hilbot.sandbox.driver.modal import Modal
from hilbot.sandbox.state.model import BOT_USER_ID, Post

# The event for the bot's own post tells it that the post landed, which would hide a blind resend.
_ECHOES_LOST = 0.5


def blocks_of(message: Message) -> list[dict]:
    """`Message.blocks` makes a deep copy, which is too slow for every look at every card."""
    return (message._frozen[0] if message._frozen else message._post).wire.get("blocks", [])


def text_of(blocks: list[dict], message: Message) -> str:
    return Reading({"blocks": blocks}, message._server.workspace).text


class Tap:
    def __init__(self, slack: Sandbox, seed: int, injected: Counter) -> None:
        self.acknowledged: dict[str, float] = {}  # When a bot first acknowledged each person's action.
        self._server = slack._server
        self._injected = injected
        self._dice = random.Random(seed)
        self._events_acknowledged: set[str] = set()
        self._send, self._server.delivery.send = self._server.delivery.send, self._watch_delivery
        self._failure_for, self._server.plan.failure_for = self._server.plan.failure_for, self._count_failure
        self._changed: deque[Post | None] = deque()
        self._server.workspace.changes._watchers.add(self._changed.append)

    @property
    def sockets(self) -> int:
        return len(self._server.sockets.live)

    def changed_messages(self) -> Iterator[Message]:
        """The bot's messages that were posted or redrawn since the last call."""
        while self._changed:
            if (post := self._changed.popleft()) and post.by_bot and not post.deleted:
                yield Message(self._server, post)

    def matches(self, pattern: re.Pattern) -> Iterator[tuple[str, str]]:
        """Each match in any part of the bot's messages, seen or unseen, with its place."""
        for post in list(self._server.workspace.posts.values()):
            # A broadcast reply has a copy of its root as it was, which is the sandbox's doing.
            for found in pattern.findall(json.dumps(post.wire | {"root": None})) if post.by_bot else ():
                yield found, f"the post {post.ts} in {post.root_ts}"

    def modal_of(self, person_id: str) -> Modal | None:
        """`Person.modal` would describe the whole workspace each time that there is none."""
        view = self._server.workspace.modal_on_screen.get(person_id)
        return view and Modal(self._server, view)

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
