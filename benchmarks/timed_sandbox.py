"""The sandbox, with a clock at the point where it sends. The benchmark's only use of its insides."""

import asyncio
import time
from itertools import islice

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from hilbot.sandbox.state.model import Json

from .processes import NotMeasured

# Longer than any contestant pauses between the steps of its own housekeeping.
QUIET_SECONDS = 0.02


class TimedSandbox(Sandbox):
    def __init__(self) -> None:
        super().__init__()
        self.interaction_sent = 0.0
        self._unacknowledged = 0
        self._last_activity = time.monotonic()
        send = self._server.delivery.send

        async def timed_send(kind: str, payload: Json, *, retry: int = 0) -> Json | None:
            self._unacknowledged += 1
            if kind == "interactive":
                self.interaction_sent = time.monotonic()
            try:
                return await send(kind, payload, retry=retry)
            finally:
                self._last_activity = time.monotonic()
                self._unacknowledged -= 1

        self._server.delivery.send = timed_send

    async def recent(self, text: str) -> Message:
        """Like `message`, but as quick among ten thousand messages as among ten."""
        posts = self._workspace.posts
        return await self._find(
            text,
            lambda: list(islice(reversed(posts.values()), 50)),
            lambda post: post.by_bot,
            60,
            lambda: f"no card shows {text!r}.",
        )

    async def with_button(self, ts: str, label: str) -> Message:
        """The message at `ts`, once it has this button."""
        posts = self._workspace.posts
        return await self._find(
            "",
            lambda: list(islice(reversed(posts.values()), 50)),
            lambda post: post.ts == ts and label in str(post.wire),
            60,
            lambda: f"the message at {ts} has no button {label!r}.",
        )

    async def settled(self) -> None:
        """Wait until all that was sent is acknowledged, and the app has made no call for a while."""
        began = time.monotonic()
        calls = None
        while calls != len(self.calls) or self._unacknowledged or self._quiet_for() < QUIET_SECONDS:
            if time.monotonic() - began > 60:
                raise NotMeasured("The app kept calling Slack for a minute.")
            if calls != len(self.calls):
                calls, self._last_activity = len(self.calls), time.monotonic()
            await asyncio.sleep(0.002)

    def _quiet_for(self) -> float:
        return time.monotonic() - self._last_activity
