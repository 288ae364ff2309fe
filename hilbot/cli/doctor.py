"""`hilbot doctor` and `hilbot manifest`: setting up the Slack app, and checking it."""

import asyncio
import re
import signal
import time
from collections.abc import Awaitable
from contextlib import AsyncExitStack, closing
from functools import partial
from typing import Annotated

import typer

from ..agent.connection.http import Remote
from ..bot import setup
from ..core.durations import read_duration
from ..core.errors import HilbotError, InvalidRequest, Unavailable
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
from .team import check_hook, check_policies, installed_options
from .terminal import ERROR, run, tell

# `hilbot doctor`.


def doctor(
    live: Annotated[
        bool,
        typer.Option("--live", help="Instead, post sample cards for you to answer, and then delete them."),
    ] = False,
    channel: Annotated[str | None, typer.Option(help="Default: HILBOT_CHANNEL.")] = None,
    timeout: Annotated[
        str | None, typer.Option(help="With --live, the time for each step. Default: 90s.")
    ] = None,
) -> None:
    """Check the tokens, scopes, channel, policies, database, socket and hooks. Only --live posts anything."""
    if live:
        if not (wait := read_duration(timeout or "90", "--timeout")):
            raise InvalidRequest("--timeout is 0, which leaves no time for a step. Give a time such as 90s.")
        if not run(_check_live(channel, wait)):
            raise typer.Exit(ERROR)
        return
    if timeout is not None:
        raise InvalidRequest("--timeout is the time for each step of the live check. Give --live with it.")

    from ..hook.inspection import inspect_hooks
    from ..settings import load_settings

    checks = Checks(load_settings(hilbot_channel=channel))
    for agent in AGENTS.values():
        for verdict, finding in inspect_hooks(agent):
            checks.report(verdict, "Hook", finding)
    run(checks.run())
    if checks.failed:
        raise typer.Exit(ERROR)


async def _check_live(channel: str | None, wait: float) -> bool:
    """Prints the report, and says whether nothing failed."""
    from importlib.metadata import version

    from ..settings import load_settings
    from .live import Finding, check_live

    settings, task = load_settings(hilbot_channel=channel), asyncio.current_task()
    if task and hasattr(signal, "SIGHUP"):  # A terminal that is closed must not leave the samples behind.
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, task.cancel)
    findings: list[Finding] = []
    try:
        await check_live(settings, findings.append, tell, wait)
    finally:
        tell("")
        print(f"hilbot {version('hilbot')}, live check")
        for verdict, check, text in findings:
            if verdict != "skip":
                print(f"{verdict:<5}{check:<10} {text}")
        if skipped := [finding.check for finding in findings if finding.verdict == "skip"]:
            print(f"Not tried: {', '.join(skipped)}")
    return all(finding.verdict != "FAIL" for finding in findings)


# The doctor's checks. Each prints a line, and one that fails stops only those that need it.


class Checks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bots = 0
        self._events_are_missing = False
        self._webhooks: tuple[Webhook, ...] = ()
        self._rulebook = Rulebook()
        self.failed = False

    async def run(self) -> None:
        if self._settings.hilbot_url:
            await self._check("Server", self._server(self._settings.hilbot_url))
            await self._check_hooks()
            if not self._settings.slack_bot_token:
                return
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
            if not self._settings.hilbot_url:
                await self._check_hooks()
            await self._check("Database", self._database(identity))
            for webhook in self._webhooks:
                await self._check("Webhook", self._webhook(webhook, identity))
            await self._check("Socket", self._socket(api))
            if self._events_are_missing:
                self.report("warn", "Events", EVENTS_MISSING)

    async def _check_hooks(self) -> None:
        for agent in AGENTS.values():
            for options in dict.fromkeys(installed_options(agent)):
                await self._check("Approvers", self._approvers(agent, options))

    async def _approvers(self, agent: Agent, options: Options) -> tuple[str, str]:
        await check_hook(self._settings, agent, options)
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


# `hilbot manifest`: the Slack app's manifest, and how to install it.


def manifest(
    http: Annotated[
        str | None, typer.Option(metavar="URL", help="The server's public address, for signed HTTP events.")
    ] = None,
    name: Annotated[
        str, typer.Option(help="Of the app, its bot and its slash command. A second app needs its own.")
    ] = "hilbot",
) -> None:
    """Print the Slack app's manifest, and a link that creates the app from it."""
    from ..slack.client import identity as manifests

    if http is not None and not http.startswith("https://"):
        raise InvalidRequest(
            "Slack calls only https:// addresses. Give one such as https://hilbot.example.com."
        )
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,30}", name):
        raise InvalidRequest("--name takes up to 31 small letters, digits, - and _, such as hilbot-dev.")
    text = manifests.manifest(http, name)
    print(text, end="", flush=True)
    second = (
        "Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET."
        if http
        else "Under Basic Information > App-Level Tokens, make SLACK_APP_TOKEN with connections:write."
    )
    tell(
        f"\n1. Create the app from this manifest:\n\n{manifests.create_link(text)}\n\n2. {second}\n"
        "3. Under Install App, install it. The Bot User OAuth Token is SLACK_BOT_TOKEN.\n"
        f"4. In your channel, type /invite @{name}. Set HILBOT_CHANNEL, and run `hilbot doctor`."
    )
    if http:
        tell(
            "5. Start `hilbot serve`. Then, under Event Subscriptions, have Slack verify the Request URL, "
            "and save. Until then no typed reply arrives."
        )
    if name == "hilbot":
        tell("\nFor a second app in one workspace, add --name hilbot-dev, or it will take over /hilbot.")
