"""Starting the bot, keeping its loops going, and stopping it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, Self

from slack_sdk.web.async_client import AsyncWebClient

from ..core.errors import HilbotError, Unavailable
from ..core.wire import new_id
from ..hub import restores
from ..hub.delivery import Delivery
from ..hub.hub import Hub
from ..hub.human_actions import HumanActions
from ..hub.mirror import Mirror
from ..hub.operator.tokens import withdraw_orphans
from ..hub.read_back import ReadBack
from ..hub.timers import Timers
from ..hub.waiting import Waiting
from ..policy_file import load_policy_file
from ..retry import Backoff, retry
from ..settings import Settings, reveal
from ..slack.client.api import SlackApi, SlackFailure
from ..slack.client.identity import Identity, check_tokens, identify
from ..slack.client.retrying import call_or_explain
from ..slack.client.socket_mode import Socket
from ..slack.directory.people import People
from ..slack.directory.workspace import SlackWorkspace
from ..slack.inbound.app import dispatch_envelope, make_app
from ..slack.inbound.catch_up import CatchUp, GapCloser
from ..slack.inbound.home import Home
from ..slack.inbound.intake import Intake
from ..slack.outbound.sender import Sender
from ..slack.render.batches.batch_rows import fits_one_card
from ..store import app_binding, leases
from ..store.database import Database
from ..store.dialects import Sqlite
from . import setup
from .pruner import Pruner
from .rules import Rules
from .socket_count import SocketCount
from .socket_lock import SocketLock
from .webhook_sender import WebhookSender

log = logging.getLogger("hilbot")


class Bot:
    def __init__(
        self,
        settings: Settings,
        api: SlackApi,
        identity: Identity,
        database: Database,
        clock: Callable[[], float],
    ) -> None:
        self.settings = settings
        self.api = api
        self.identity = identity
        self.socket: Socket | None = None
        self.socket_count = SocketCount(database)
        people = People(api, identity)
        workspace = SlackWorkspace(api, people)
        self.hub = Hub(
            database,
            workspace,
            clock=clock,
            default_channel=settings.hilbot_channel,
            lease_seconds=settings.hilbot_lease_seconds,
            max_open=settings.hilbot_max_open,
            pepper=str(api.client.token).encode(),
            fits_one_card=fits_one_card,
        )
        self.rules = Rules(self.hub)
        delivery = Delivery(self.hub)
        actions, threads = HumanActions(self.hub), ReadBack(self.hub)
        self.intake = Intake(actions, threads, delivery, api, identity, people, paced=settings.hilbot_pacing)
        self._home = Home(self.intake, Waiting(self.hub), paced=settings.hilbot_pacing)
        self.hub.replies = self._catch_up = CatchUp(self.intake, lambda: self.hears_slack)
        self.app = make_app(self.intake, self._home)
        self._sender = Sender(
            delivery, api, identity, broadcast=settings.hilbot_broadcast, paced=settings.hilbot_pacing
        )
        self._sender.on_post = self.intake.echoes.posted
        self._webhooks = WebhookSender(self.hub)
        self._lease = leases.BOT_LEASES + new_id()
        self._listening = False
        self._tasks: list[asyncio.Task[None]] = []

    @classmethod
    @asynccontextmanager
    async def running(
        cls,
        settings: Settings,
        *,
        socket_mode: bool = True,
        slack_client: AsyncWebClient | None = None,
        clock: Callable[[], float] = time.time,
        flush_seconds: float = 10,
    ) -> AsyncIterator[Self]:
        """On the way out, what the outbox holds is sent for up to `flush_seconds`."""
        token = (slack_client and slack_client.token) or reveal(settings.slack_bot_token)
        token = check_tokens(token, reveal(settings.slack_app_token), socket_mode=socket_mode)
        policy_file = load_policy_file(settings.hilbot_config)
        setup.log_warnings(policy_file)
        async with AsyncExitStack() as stack:
            api = SlackApi(token, settings.slack_api_url, slack_client)
            stack.push_async_callback(api.close)
            identity = await identify(api)
            identity.check_scopes()
            database = Database(setup.database_url(settings, identity))
            stack.push_async_callback(database.close)
            await database.start()
            restores.watch(database.store)
            await database.write(partial(app_binding.bind_to_app, app=identity.app))
            bot = cls(settings, api, identity, database, clock)
            await bot.rules.start(policy_file)
            await bot._start(stack, socket_mode=socket_mode)
            try:
                yield bot
            finally:
                if not await bot._sender.flush(flush_seconds):
                    log.warning(
                        "Some messages have not reached Slack yet. The next hilbot to run sends them."
                    )

    @property
    def hears_slack(self) -> bool:
        """True also while another process on this database holds the socket."""
        return self.socket is None or self.socket.connected or not self._listening

    async def _start(self, stack: AsyncExitStack, *, socket_mode: bool) -> None:
        dialect = self.hub.database.store.dialect
        lock = SocketLock(dialect.path if socket_mode and isinstance(dialect, Sqlite) else None)
        stack.callback(lock.close)
        stack.push_async_callback(self._stop)
        await self.hub.feed.start()
        await self._webhooks.register()
        await Mirror(self.hub).register()
        if socket_mode:
            app_token = reveal(self.settings.slack_app_token) or ""
            self.socket = Socket(
                self.api, app_token, partial(dispatch_envelope, self.app), self.intake.suspect_gap
            )
        self.repeat(lock.beat)
        if lock.try_to_take():
            await self._listen()
        else:
            assert self.socket is not None
            await call_or_explain(self.socket.new_url)  # A bad token must fail now, and not at the takeover.
            self._spawn(self._take_over(lock))
        self.repeat(self.hub.feed.relay)
        self.repeat(self._sender.turn)
        self.repeat(self._webhooks.turn)
        self.repeat(self.intake.echoes.turn)

    async def _take_over(self, lock: SocketLock) -> None:
        def may_pass(error: Exception) -> bool:
            log.warning("Could not take over the socket: %s", error)
            return isinstance(error, HilbotError)

        while not lock.try_to_take():
            await asyncio.sleep(0.2)
        await retry(self._listen, may_pass, Backoff(first=2, longest=2))

    async def _listen(self) -> None:
        await self._renew_lease()
        if self.socket is None:
            self.intake.suspect_gap()
        else:
            await self.socket_count.compare(await call_or_explain(self.socket.connect))
            self.repeat(partial(self._keep_open, self.socket))
        self._listening = True
        self.repeat(self._stay_alive)
        self.repeat(Pruner(self.hub, setup.database_url(self.settings, self.identity)).turn)
        self.repeat(Mirror(self.hub).turn)
        self.repeat(self._home.publisher.turn)
        self.repeat(Timers(self.hub, self._catch_up.before_deadline).tick)
        self.repeat(partial(withdraw_orphans, self.hub, self.settings.hilbot_revoke_grace_seconds))
        self.repeat(GapCloser(self.intake, self._catch_up, paced=self.settings.hilbot_pacing).turn)
        with suppress(Unavailable):
            await self.intake.mark_gaps()  # Now, so that the first new request is spared a read-back.

    async def _keep_open(self, socket: Socket) -> None:
        await self.socket_count.compare(await socket.reconnect())

    async def _renew_lease(self, seconds: float | None = None) -> None:
        until = time.time() + (self.hub.lease_seconds if seconds is None else seconds)
        await self.hub.database.write(partial(leases.renew, lease=self._lease, until=until))

    async def _stay_alive(self) -> None:
        await asyncio.sleep(self.hub.lease_seconds / 3)
        await self._renew_lease()

    async def _stop(self) -> None:
        self.hub.feed.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self.socket is not None:
            await self.socket.close()
        await asyncio.gather(self._sender.close(), self._webhooks.close(), self.intake.notices.close())
        await self.rules.leave()
        if self._listening:
            with suppress(Unavailable):
                await self.intake.echoes.check()  # Another process may be waiting for an echo that came here.
                await self._renew_lease(0)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(work))

    def repeat(self, step: Callable[[], Awaitable[None]]) -> None:
        """Take the step over and over, through failures, until the bot stops."""

        async def for_good() -> None:
            failing = False
            while True:
                try:
                    await step()
                    failing = False
                except Exception as error:
                    if not failing:
                        trace = None if isinstance(error, Unavailable | SlackFailure) else error
                        log.warning(
                            "Will try again: %s", type(error).__name__ if trace else error, exc_info=trace
                        )
                    failing = True
                    await asyncio.sleep(0.5)

        self._spawn(for_good())
