"""The injected faults, which the Web API and event delivery consult."""

import asyncio
import math
import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass

# How many calls a minute Slack allows each method: https://docs.slack.dev/apis/web-api/rate-limits

_METHODS = {
    20: ("conversations.list", "usergroups.list", "usergroups.users.list"),
    50: (
        "chat.delete",
        "chat.update",
        "conversations.history",
        "conversations.info",
        "conversations.open",
        "conversations.replies",
        "users.conversations",
    ),
    100: (
        "chat.postEphemeral",
        "conversations.members",
        "files.completeUploadExternal",
        "files.getUploadURLExternal",
        "users.info",
        "views.open",
        "views.publish",
        "views.push",
        "views.update",
    ),
}
CALLS_A_MINUTE = {method: calls for calls, methods in _METHODS.items() for method in methods}


# The injected faults, which the Web API and event delivery consult on each call.

SHARE = "share"  # Stands in a method's place for the sharing of an upload, which no call makes.


@dataclass(frozen=True)
class Failure:
    """What is done to one call."""

    status: int = 200
    error: str = ""
    retry_after: int = 0
    loses_response: bool = False


@dataclass
class Rule:
    method: str
    failure: Failure
    times: int | None
    channel: str | None = None


class Hold:
    """Delays a method's responses until it is released. Get one from `Faults.hold`."""

    def __init__(self, method: str) -> None:
        self.method = method
        self._released: Future[None] = Future()

    def release(self) -> None:
        """Send the delayed responses, and stop delaying new ones."""
        if not self._released.done():
            self._released.set_result(None)


class Plan:
    """The faults in force. Tests change it from their threads, and the server consults it from its own."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holds: list[Hold] = []
        self.reset()

    def reset(self) -> None:
        with self.lock:
            self.rules: list[Rule] = []
            self.drops_events = False
            self.ghost_sockets = 0
            self.ends_sockets: str | None = None
            self.pace: tuple[float, int] | None = None
            self.allowances: dict[str, tuple[float, float]] = {}
            self.has_tiers = False
            self.recent_calls: defaultdict[str, deque[float]] = defaultdict(deque)
            self.random = random.Random()
            self.chances: list[tuple[float, Failure]] = []
            self.random_methods: Collection[str] | None = None
            self.redelivery_chance = 0.0
            for hold in self.holds:
                hold.release()
            self.holds = []

    def failure_for(self, method: str, channel: str | None) -> Failure | None:
        with self.lock:
            if failure := self._by_rule(method, channel):
                return failure
            if self.random_methods is None or method in self.random_methods:
                for chance, failure in self.chances:
                    if self.random.random() < chance:
                        return failure
            if self.pace and channel and method == "chat.postMessage":
                return self._paced(channel, *self.pace)
            return self._over_tier(method) if self.has_tiers and method in CALLS_A_MINUTE else None

    def drops(self, method: str) -> bool:
        with self.lock:
            return self._by_rule(method, None) is not None

    def is_held(self, method: str) -> bool:
        return any(hold.method == method and not hold._released.done() for hold in self.holds)

    def redelivers(self) -> bool:
        return self.redelivery_chance > 0 and self.random.random() < self.redelivery_chance

    async def released(self, method: str) -> None:
        for hold in self.holds:
            if hold.method == method:
                # Shielded, or one abandoned call would cancel the hold for all.
                await asyncio.shield(asyncio.wrap_future(hold._released))

    def _by_rule(self, method: str, channel: str | None) -> Failure | None:
        for rule in self.rules:
            if rule.method == method and rule.channel in (None, channel) and rule.times != 0:
                rule.times = None if rule.times is None else rule.times - 1
                return rule.failure
        return None

    def _over_tier(self, method: str) -> Failure | None:
        now, recent = time.monotonic(), self.recent_calls[method]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= CALLS_A_MINUTE[method]:
            return Failure(429, "ratelimited", math.ceil(recent[0] + 60 - now))
        recent.append(now)
        return None

    def _paced(self, channel: str, rate: float, burst: int) -> Failure | None:
        now = time.monotonic()
        allowance, since = self.allowances.get(channel, (burst, now))
        allowance = min(burst, allowance + (now - since) * rate)
        if allowance < 1:
            return Failure(429, "ratelimited", math.ceil((1 - allowance) / rate))
        self.allowances[channel] = (allowance - 1, now)
        return None
