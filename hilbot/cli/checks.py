"""The doctor's checks. Each prints a line, and one that fails stops only those that need it."""

import time
from collections.abc import Awaitable
from contextlib import AsyncExitStack, closing
from functools import partial

from ..agent.connection.http import Remote
from ..bot import setup
from ..core.errors import HilbotError, SetupError, Unavailable
from ..core.rules import Rulebook
from ..core.stops import ALL
from ..core.webhooks import Webhook
from ..core.wire import new_id
from ..hook.agents import AGENTS, Agent
from ..hook.options import Options
from ..hub import read_back, restores, webhooks
from ..policy_file import load_policy_file
from ..policy_file.near_misses import near_misses
from ..settings import Settings, reveal
from ..slack.client.api import SlackApi, missing_scopes
from ..slack.client.identity import SCOPES, Identity
from ..slack.client.socket_mode import UNEXPLAINED
from ..slack.directory.people import People
from ..slack.directory.workspace import SlackWorkspace
from ..slack.inbound.gaps import EVENTS_MISSING
from ..store import audit_read, leases, metadata, outbox, requests, stops
from ..store.store import Store
from .access import count_other_sockets, slack_api
from .team import check_hook, check_policies, installed_options, saved_settings


class Checks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bots = 0
        self._events_are_missing = False
        self._webhooks: tuple[Webhook, ...] = ()
        self._rulebook = Rulebook()
        self._hooks = [
            (agent, options)
            for agent in AGENTS.values()
            for options in dict.fromkeys(installed_options(agent))
        ]
        self.failed = False

    async def run(self) -> None:
        if self._settings.hilbot_url:
            await self._check("Server", self._server(self._settings.hilbot_url))
        has_hooks_settings = any(options.settings for _, options in self._hooks)
        if not self._settings.slack_bot_token and (self._settings.hilbot_url or has_hooks_settings):
            return await self._check_hooks()
        async with AsyncExitStack() as stack:
            try:
                api, identity = await stack.enter_async_context(slack_api(self._settings))
            except HilbotError as error:
                self.report("FAIL", "Bot token", str(error))
                return
            self.report("ok", "Bot token", f"{identity.user_id} in {identity.team}")
            workspace = SlackWorkspace(api, People(api, identity))
            await self._check("Scopes", self._scopes(identity))
            await self._check("Channel", self._channel(workspace))
            await self._check("Policies", self._policies(workspace))
            await self._check_hooks()
            await self._check("Database", self._database(identity))
            for webhook in self._webhooks:
                await self._check("Webhook", self._webhook(webhook, identity))
            await self._check("Socket", self._socket(api))
            if self._events_are_missing:
                self.report("warn", "Events", EVENTS_MISSING)

    async def _check_hooks(self) -> None:
        for agent, options in self._hooks:
            await self._check("Approvers", self._approvers(agent, options))

    async def _approvers(self, agent: Agent, options: Options) -> tuple[str, str]:
        settings = saved_settings(options.settings) if options.settings else self._settings
        try:
            await check_hook(settings, agent, options)
        except HilbotError as error:
            if not options.settings:
                raise
            raise SetupError(
                f"{error} {agent.title}'s hook has its settings in {options.settings}. "
                "To change them, run `hilbot hook install` again with the right ones set."
            ) from None
        return "ok", f"someone can approve the commands of {agent.title}"

    async def _check(self, name: str, check: Awaitable[tuple[str, str]]) -> None:
        try:
            verdict, finding = await check
        except HilbotError as error:
            verdict, finding = "FAIL", str(error)
        self.report(verdict, name, finding)

    def report(self, verdict: str, name: str, finding: str) -> None:
        self.failed |= verdict == "FAIL"
        print(f"{verdict:<5}{name:<10} {finding}", flush=True)

    async def _server(self, url: str) -> tuple[str, str]:
        async with Remote.opened(url, reveal(self._settings.hilbot_token)) as remote:
            await remote.changes(new_id(), None, 0)
            try:
                await remote.check_ready()
            except Unavailable:
                return "FAIL", f"{url} takes the token, but cannot reach Slack. Run `hilbot doctor` there."
        return "ok", f"{url} is ready, and takes the token"

    async def _scopes(self, identity: Identity) -> tuple[str, str]:
        identity.check_scopes()
        if identity.scopes is None:
            return "warn", "Slack did not list them. A proxy may have dropped the header."
        if lacking := SCOPES - identity.scopes:
            return "warn", str(missing_scopes(sorted(lacking)))
        return "ok", f"all {len(SCOPES)}"

    async def _channel(self, workspace: SlackWorkspace) -> tuple[str, str]:
        if (name := self._settings.hilbot_channel) is None:
            return "warn", "HILBOT_CHANNEL is not set, so each handler must name its channel."
        return "ok", f"the bot is in {name} ({(await workspace.channel(name)).id})"

    async def _policies(self, workspace: SlackWorkspace) -> tuple[str, str]:
        file = await setup.with_ids(load_policy_file(self._settings.hilbot_config), workspace)
        self._webhooks, self._rulebook = file.webhooks, file.rulebook
        await check_policies(workspace, file.rulebook)
        if file.warnings:
            return "warn", " ".join(file.warnings)
        return "ok", f"{len(file.rulebook.rules)} from the operator"

    async def _database(self, identity: Identity) -> tuple[str, str]:
        with closing(Store(setup.database_url(self._settings, identity))) as store:
            store.migrate()
            restores.watch(store)
            store.write(partial(metadata.bind_to_app, app=identity.app))
            self._bots = store.read(partial(leases.count, prefix=leases.BOT_LEASES, now=time.time()))
            for warning in near_misses(self._rulebook, store.read(audit_read.actions)):
                self.report("warn", "Policies", warning)
            self._events_are_missing = store.read(read_back.load_echoes).are_missing
            if advice := store.read(lambda tx: restores.what_to_check(tx, stops.of_scope(tx, ALL, ALL))):
                return "warn", advice
            waiting, unsent = store.read(requests.count_open), store.read(outbox.count)
            return "ok", f"{store.dialect.name} (open requests: {waiting}, pending Slack calls: {unsent})"

    async def _webhook(self, webhook: Webhook, identity: Identity) -> tuple[str, str]:
        with closing(Store(setup.database_url(self._settings, identity))) as store:
            health = store.read(partial(webhooks.health, webhook=webhook))
        finding = f"{webhook.name} (waiting: {health.backlog}, given up: {health.dropped})"
        if health.last_error:
            return (
                "warn",
                f"{finding} is failing: {health.last_error}. Check its receiver, and {webhook.place}.",
            )
        return "ok", finding

    async def _socket(self, api: SlackApi) -> tuple[str, str]:
        app_token = reveal(self._settings.slack_app_token)
        if app_token is None and self._settings.slack_signing_secret:
            return "ok", "none is needed, as `hilbot serve` takes events by signed HTTP"
        others = await count_other_sockets(api, app_token)
        if others > self._bots:
            return "warn", UNEXPLAINED.format(sockets=others, bots=self._bots)
        return "ok", "Socket Mode connects"
