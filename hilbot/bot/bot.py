"""Starting the bot, giving the scheduler its jobs, and stopping it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Self

from slack_sdk.web.async_client import AsyncWebClient

from ..core.errors import HilbotError, Unavailable
from ..core.timings import timings
from ..core.wire import new_id
from ..hub import restores, tallies
from ..hub.audit_channel import copy_decisions
from ..hub.delivery import Delivery
from ..hub.hub import Hub
from ..hub.operators import withdraw_orphans
from ..hub.people import HumanActions
from ..hub.read_back import ReadBack
from ..hub.timers import Timers
from ..hub.waiting import Waiting
from ..policy_file import load_policy_file
from ..retry import Backoff, retry
from ..settings import Settings, reveal
from ..slack.client.api import SlackApi, call_or_explain
from ..slack.client.identity import Identity, check_tokens, identify
from ..slack.client.socket_mode import Socket
from ..slack.directory.people import People
from ..slack.directory.workspace import SlackWorkspace
from ..slack.inbound.app import dispatch_envelope, make_app
from ..slack.inbound.home import GATHER_SECONDS, Home
from ..slack.inbound.intake import Intake
from ..slack.inbound.read_back import CatchUp, GapCloser
from ..slack.outbound.sender import AGENT_FIRST_SECONDS, Sender
from ..slack.render.batches import fits_one_card
from ..store import followers, leases, metadata
from ..store.database import Database
from ..store.dialects import Sqlite
from . import setup
from .erasure import Pruner
from .outages import LastSeen
from .rules import Rules
from .scheduler import Job, Scheduler
from .sockets import SocketCount, SocketLock
from .webhooks import WebhookSender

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
        self._workspace = workspace = SlackWorkspace(api, people)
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
        self.app = make_app(self.intake, self._home, database.right_of_way)
        self._sender = Sender(
            delivery, api, identity, broadcast=settings.hilbot_broadcast, paced=settings.hilbot_pacing
        )
        self._sender.on_post = self.intake.echoes.posted
        self._webhooks = WebhookSender(self.hub)
        self._lease = leases.BOT_LEASES + new_id()
        self._listening = False
        self.scheduler = Scheduler()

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
        is_server: bool = False,
    ) -> AsyncIterator[Self]:
        """On the way out, what the outbox holds is sent for up to `flush_seconds`.

        A server that has run before also starts while Slack is out of reach.
        """
        token = (slack_client and slack_client.token) or reveal(settings.slack_bot_token)
        token = check_tokens(token, reveal(settings.slack_app_token), socket_mode=socket_mode)
        policy_file = load_policy_file(settings.hilbot_config)
        setup.log_warnings(policy_file)
        async with AsyncExitStack() as stack:
            api = SlackApi(token, settings.slack_api_url, slack_client)
            stack.push_async_callback(api.close)
            last_seen, is_down = LastSeen(settings, api), False
            try:
                identity = await identify(api)
            except Unavailable:
                if not is_server or (recalled := await last_seen.identity()) is None:
                    raise
                identity, is_down = recalled, True
            identity.check_scopes()
            database = Database(setup.database_url(settings, identity))
            stack.push_async_callback(database.close)
            await database.start()
            restores.watch(database.store)
            await database.write(partial(metadata.bind_to_app, app=identity.app))
            await database.write(partial(followers.start, name=tallies.FOLLOWER))
            bot = cls(settings, api, identity, database, clock)
            if is_down:
                last_seen.recall(bot._workspace)
                bot._catch_up.note_outage()
            await bot.rules.start(policy_file)
            await bot._start(stack, socket_mode=socket_mode)
            if is_server:
                await bot._keep_last_seen(last_seen)
                bot.scheduler.every(timings.idle, partial(bot._keep_last_seen, last_seen))
                stack.push_async_callback(bot._keep_last_seen, last_seen)
            try:
                yield bot
            finally:
                with suppress(Unavailable, TimeoutError):
                    async with asyncio.timeout(flush_seconds):
                        await tallies.finish(database)
                if not await bot._sender.flush(flush_seconds):
                    log.warning(
                        "Some messages have not reached Slack yet. The next hilbot to run sends them."
                    )

    @property
    def hears_slack(self) -> bool:
        """True also while another process on this database holds the socket."""
        if self._catch_up.slack_is_down and not self._listening:
            return False
        return self.socket is None or self.socket.connected or not self._listening

    async def _start(self, stack: AsyncExitStack, *, socket_mode: bool) -> None:
        dialect = self.hub.database.store.dialect
        lock = SocketLock(dialect.path if socket_mode and isinstance(dialect, Sqlite) else None)
        stack.callback(lock.close)
        stack.push_async_callback(self._stop)
        await self.hub.feed.start()
        if socket_mode:
            app_token = reveal(self.settings.slack_app_token) or ""
            self.socket = Socket(
                self.api, app_token, partial(dispatch_envelope, self.app), self.intake.suspect_gap
            )
        if lock.is_shared:
            self.scheduler.every(timings.lock_beat, lock.beat)
        if self._catch_up.slack_is_down and socket_mode:
            self.intake.suspect_gap()
            self.scheduler.once(self._take_over(lock))
        elif lock.try_to_take():
            await self._listen()
        else:
            assert self.socket is not None
            await call_or_explain(self.socket.new_url)  # A bad token must fail now, and not at the takeover.
            self.scheduler.once(self._take_over(lock))
        when_due, feed, echoes = self.scheduler.when_due, self.hub.feed, self.intake.echoes
        when_due(self._catch_up.look_for_slack, self._catch_up.went_down)
        when_due(feed.relay, feed.hinted)
        when_due(self._sender.send_next, self._sender.woken, gather=AGENT_FIRST_SECONDS)
        when_due(self._webhooks.send_due, self._webhooks.woken, gather=timings.tick)
        when_due(echoes.check, feed.wake_on_commits(echoes.woken), gather=timings.echo_check)

    async def _take_over(self, lock: SocketLock) -> None:
        def may_pass(error: Exception) -> bool:
            log.warning("Could not open the socket: %s", error)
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
            self.scheduler.every(0, partial(self._keep_open, self.socket))
        self._listening = True
        self._schedule_listeners_jobs()
        with suppress(Unavailable):
            await self.intake.mark_gaps()  # Now, so that the first new request is spared a read-back.

    def _schedule_listeners_jobs(self) -> None:
        """These are left to the processes that hear Slack."""
        hub, settings, scheduler = self.hub, self.settings, self.scheduler
        scheduler.every(hub.lease_seconds / 3, self._renew_lease)
        scheduler.every(
            timings.prune_check, Pruner(hub, setup.database_url(settings, self.identity)).prune_if_due
        )
        self.after_commits(Timers(hub, self._catch_up.before_deadline).run, gather=timings.tick)
        self.after_commits(partial(tallies.follow_calls, hub.database), gather=timings.tick)
        self.after_commits(partial(copy_decisions, hub), gather=timings.audit_channel)
        self.after_commits(partial(withdraw_orphans, hub, settings.hilbot_revoke_grace_seconds), gather=1)
        home = self._home.publisher
        scheduler.when_due(home.redraw_outdated, hub.feed.wake_on_commits(home.woken), gather=GATHER_SECONDS)
        gaps = GapCloser(self.intake, self._catch_up, paced=settings.hilbot_pacing)
        scheduler.when_due(gaps.read_next, self.intake.gap_opened)

    def after_commits(self, job: Job, *, gather: float) -> None:
        """Run the job when it is due, and after any process has changed the database."""
        self.scheduler.when_due(job, self.hub.feed.wake_on_commits(asyncio.Event()), gather=gather)

    async def _keep_last_seen(self, last_seen: LastSeen) -> None:
        with suppress(Unavailable):
            await last_seen.keep(self.hub.database, self.identity, self._workspace, self.hub.policy_file.text)

    async def _keep_open(self, socket: Socket) -> None:
        await self.socket_count.compare(await socket.reconnect())

    async def _renew_lease(self, seconds: float | None = None) -> None:
        until = time.time() + (self.hub.lease_seconds if seconds is None else seconds)
        await self.hub.database.write(partial(leases.renew, lease=self._lease, until=until))

    async def _stop(self) -> None:
        self.hub.feed.close()
        await self.scheduler.close()
        if self.socket is not None:
            await self.socket.close()
        await asyncio.gather(self._sender.close(), self._webhooks.close(), self.intake.notices.close())
        await self.rules.leave()
        if self._listening:
            with suppress(Unavailable):
                await self.intake.echoes.check()  # Another process may be waiting for an echo that came here.
                await self._renew_lease(0)
