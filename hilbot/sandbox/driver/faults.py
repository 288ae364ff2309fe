"""Making Slack misbehave on purpose."""

import random
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from ..server import Server
from ..state.fault_plan import SHARE, Failure, Hold, Rule
from ..state.model import Impossible
from .message import Message


class Faults:
    """Makes the sandbox fail as Slack can. Get it from `Sandbox.faults`.

    Example:
        slack.faults.rate_limit("chat.postMessage", times=2)
        await slack.faults.disconnect()
    """

    def __init__(self, server: Server) -> None:
        self._server = server
        self._plan = server.plan

    def rate_limit(self, method: str, *, times: int | None = 1, retry_after: int = 1) -> None:
        """Answer calls with HTTP 429.

        Args:
            method: A Web API method, `"response_url"`, `"upload"` or `"download"`.
            times: How many calls are affected. None lasts until `clear()`.
            retry_after: The seconds given in a 429's Retry-After header.
        """
        self._add(Rule(method, Failure(429, "ratelimited", retry_after), times))

    def error(self, method: str, error: str, *, times: int | None = 1, channel: str | None = None) -> None:
        """Answer calls with `ok: false`.

        Args:
            method: A Web API method, `"response_url"`, `"upload"` or `"download"`.
            error: Slack's error code, such as `channel_not_found`.
            times: How many calls are affected. None lasts until `clear()`.
            channel: Fail only calls about this channel.
        """
        channel_id = self._server.channel(channel).id if channel else None
        self._add(Rule(method, Failure(error=error), times, channel_id))

    def http_error(self, method: str, status: int = 502, *, times: int | None = 1) -> None:
        """Answer calls with an HTML error page, as Slack's proxies do.

        Args:
            method: A Web API method, `"response_url"`, `"upload"` or `"download"`.
            status: The HTTP status.
            times: How many calls are affected. None lasts until `clear()`.
        """
        self._add(Rule(method, Failure(status), times))

    def lose_response(self, method: str, *, times: int | None = 1) -> None:
        """Let calls take effect, and then drop the connection without a response.

        Args:
            method: A Web API method, `"response_url"`, `"upload"` or `"download"`.
            times: How many calls are affected. None lasts until `clear()`.
        """
        self._add(Rule(method, Failure(loses_response=True), times))

    def hold(self, method: str) -> Hold:
        """Let calls take effect, and delay their responses until the returned `Hold` is released.

        Args:
            method: A Web API method, `"response_url"`, `"upload"` or `"download"`.
        """
        hold = Hold(self._known(method))
        with self._plan.lock:
            self._plan.holds = [*self._plan.holds, hold]
        return hold

    def hold_shares(self) -> Hold:
        """Answer uploads with `ok`, and post their messages only once the returned `Hold` is released."""
        return self.hold(SHARE)

    def drop_shares(self, *, times: int | None = 1) -> None:
        """Answer uploads with `ok`, and never post their messages.

        Args:
            times: How many uploads are affected. None lasts until `clear()`.
        """
        self._add(Rule(SHARE, Failure(), times))

    def pace(self, posts_per_second: float, burst: int = 3) -> None:
        """Answer with HTTP 429 when posts to one channel come too fast.

        Args:
            posts_per_second: The sustained rate that is allowed.
            burst: How many posts may come at once.
        """
        if posts_per_second <= 0 or burst < 1:
            raise ValueError("posts_per_second must be above 0, and burst at least 1.")
        self._plan.pace = (posts_per_second, burst)

    def limit_by_tier(self) -> None:
        """Answer with HTTP 429 when a method is called more often in a minute than its tier allows."""
        self._plan.has_tiers = True

    def randomly(
        self,
        seed: int,
        *,
        rate_limit: float = 0,
        http_error: float = 0,
        lose_response: float = 0,
        redeliver: float = 0,
        retry_after: int = 1,
        methods: Collection[str] | None = None,
    ) -> None:
        """Inject faults at random. Each probability is from 0 to 1.

        Args:
            seed: The seed of the random generator.
            rate_limit: The probability that a call gets HTTP 429.
            http_error: The probability that a call gets HTTP 502.
            lose_response: The probability that a call's response is lost.
            redeliver: The probability that an event is delivered again.
            retry_after: The seconds given in a 429's Retry-After header.
            methods: The methods that may fail. By default, all of them.
        """
        with self._plan.lock:
            self._plan.random = random.Random(seed)
            self._plan.random_methods = methods
            self._plan.redelivery_chance = redeliver
            self._plan.chances = [
                (rate_limit, Failure(429, "ratelimited", retry_after)),
                (http_error, Failure(502)),
                (lose_response, Failure(loses_response=True)),
            ]

    def drop_events(self, dropping: bool = True) -> None:
        """Lose events, and never retry them. Clicks, submissions and commands still arrive.

        Args:
            dropping: False delivers new events again.
        """
        self._plan.drops_events = dropping

    async def disconnect(self, reason: str | None = "refresh_requested") -> None:
        """Close every socket.

        Args:
            reason: The reason in the `disconnect` frame. With None, the sockets drop with no frame.
        """
        await self._server.run(self._server.sockets.disconnect(reason))

    @asynccontextmanager
    async def refresh(self, *, warning: bool = True) -> AsyncIterator[None]:
        """Tell the open sockets that they will end. They go on working until the block ends.

        Args:
            warning: False sends `refresh_requested` with no `warning` before it.
        """
        sockets = self._server.sockets
        ending = await self._server.run(sockets.announce_end("warning" if warning else "refresh_requested"))
        try:
            yield
        finally:
            await self._server.run(sockets.end(ending))

    def end_new_sockets(self, reason: str = "link_disabled") -> None:
        """Follow each new socket's `hello` with a `disconnect`, until `clear()`.

        Args:
            reason: The reason in the `disconnect` frame.
        """
        self._plan.ends_sockets = reason

    def ghost_sockets(self, count: int = 1) -> None:
        """Keep dead sockets registered. `hello` counts them, and each takes its share of what is sent.

        Args:
            count: How many there are. With 10, a new socket gets `too_many_websockets`.
        """
        self._plan.ghost_sockets = count

    async def wedge(self) -> None:
        """The sockets that are open now go silent, and stay open. New ones work."""
        await self._server.run(self._server.sockets.wedge())

    async def redeliver(self, message: Message) -> bool:
        """Send a message's event again, as a retry, and return whether the bot acknowledged it.

        Args:
            message: A message in a channel that the bot is in.
        """
        event = message._post.event
        if event is None:
            raise Impossible(f"The bot is not in the channel of {message!r}, so it had no event.")
        return await self._server.run(self._server.delivery.redeliver(event))

    def clear(self) -> None:
        """End every fault, and release every hold."""
        self._plan.reset()

    def _add(self, rule: Rule) -> None:
        self._known(rule.method)
        with self._plan.lock:
            self._plan.rules.append(rule)

    def _known(self, method: str) -> str:
        if method not in {*self._server.api.methods, "response_url", "upload", "download", SHARE}:
            raise ValueError(f"The sandbox has no method {method!r}, so this fault would never happen.")
        return method
