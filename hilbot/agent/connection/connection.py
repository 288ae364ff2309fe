"""How handlers reach the hub: a bot in this process, or a server."""

import asyncio
import atexit
import os
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...core.errors import HilbotError, InvalidRequest
from ...core.protocol import Backend
from ..files import expiring_saved_files
from .client import Client, Opener

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient

    from ...settings import Settings


_EXIT_SECONDS = 30.0


class Connection:
    """Made by `connect`. It starts at its first use, and works from any thread or loop."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._clients: dict[int, Client] = {}  # By process, so a forked child leaves its parent's alone.

    @property
    def outage(self) -> HilbotError | None:
        """Why the latest try did not reach the bot, or None if it did."""
        return client_of(self).outage

    def close(self) -> None:
        """Withdraw open requests that have no key, and send what is still in the outbox."""
        atexit.unregister(self.close)
        with suppress(TimeoutError):
            client_of(self).close().result(_EXIT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.wrap_future(client_of(self).close())
        self.close()


def client_of(connection: Connection) -> Client:
    """This process's client. It is no method, so that it stays out of `Connection`'s public names."""
    clients = connection._clients
    if (client := clients.get(os.getpid())) is None:
        client = clients.setdefault(os.getpid(), Client(connection._opener))
        atexit.register(connection.close)
        if worker := sys.modules.get("multiprocessing.util"):  # Its workers skip exit handlers.
            worker.Finalize(None, connection.close, exitpriority=0)
    return client


def connect(
    *,
    url: str | None = None,
    token: str | None = None,
    bot_token: str | None = None,
    app_token: str | None = None,
    api_url: str | None = None,
    database_url: str | None = None,
    channel: str | None = None,
    config: str | Path | None = None,
    broadcast: bool | None = None,
    pacing: bool | None = None,
    slack_client: "AsyncWebClient | None" = None,
    clock: Callable[[], float] = time.time,
) -> Connection:
    """A connection to the server at `url`, or else to a bot in this process.

    What is left out is read from the environment.

    Args:
        url: The address of a hilbot server.
        token: A token for that server, from `hilbot token create`.
        bot_token: Slack's bot token (`xoxb-…`), for a bot in this process.
        app_token: Slack's app-level token (`xapp-…`), for Socket Mode.
        api_url: Another base URL for Slack's API, such as the sandbox's.
        database_url: `sqlite:///…` or `postgresql://…`.
        channel: Where handlers that name no channel ask.
        config: The path of the operator's `hilbot.toml`.
        broadcast: Whether a run's later cards are also sent to the channel.
        pacing: Whether to keep under Slack's rate limits.
        slack_client: A ready `AsyncWebClient`, such as one with a proxy.
        clock: A function like `time.time`, with which a test moves deadlines and reminders.

    Example:
        with hilbot.connect(url="https://hilbot.example.com", token=token) as connection:
            human = hilbot.SlackHandler("#approvals", connection=connection)
    """
    from ...settings import load_settings

    if not callable(clock):
        raise InvalidRequest("clock must be a function, such as time.time.")
    if slack_client is not None and not hasattr(slack_client, "session"):  # A `WebClient` has none.
        raise InvalidRequest("slack_client must be an AsyncWebClient, from slack_sdk.web.async_client.")
    settings = load_settings(
        hilbot_url=url,
        hilbot_token=token,
        slack_bot_token=bot_token,
        slack_app_token=app_token,
        slack_api_url=api_url,
        hilbot_database_url=database_url,
        hilbot_channel=channel,
        hilbot_config=config,
        hilbot_broadcast=broadcast,
        hilbot_pacing=pacing,
    )
    if url is None and (bot_token or slack_client):  # Arguments outrank a HILBOT_URL in the environment.
        settings.hilbot_url = None
    return connect_with(settings, slack_client, clock)


def connect_with(
    settings: "Settings", slack_client: "AsyncWebClient | None" = None, clock: Callable[[], float] = time.time
) -> Connection:
    return Connection(partial(_opened, settings, slack_client, clock))


_defaults: dict[frozenset[tuple[str, str]], Connection] = {}


def default_connection() -> Connection:
    """One for each state of the environment, which tests and notebooks change as they go."""
    names = (name for name in os.environ if name.startswith(("SLACK_", "HILBOT_")))
    environment = frozenset((name, os.environ[name]) for name in names)
    return _defaults.get(environment) or _defaults.setdefault(environment, Connection(_opened))


def close_default_connections() -> None:
    while _defaults:
        _defaults.popitem()[1].close()


@asynccontextmanager
async def _opened(
    settings: "Settings | None" = None,
    slack_client: "AsyncWebClient | None" = None,
    clock: Callable[[], float] = time.time,
) -> AsyncIterator[tuple[Backend, str | None]]:
    # Imported here, so that `import hilbot` is quick and a remote agent never loads Bolt or SQLAlchemy.
    from ...settings import load_settings, reveal

    settings = settings or load_settings()
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(expiring_saved_files())
        backend: Backend
        if settings.hilbot_url:
            from .http import Remote

            backend = await stack.enter_async_context(
                Remote.opened(settings.hilbot_url, reveal(settings.hilbot_token))
            )
        else:
            from ...bot.bot import Bot
            from ...core.request import LOCAL_ASKER
            from ...hub.agents import AgentApi

            bot = await stack.enter_async_context(
                Bot.running(settings, slack_client=slack_client, clock=clock)
            )
            backend = AgentApi(bot.hub, LOCAL_ASKER)
        yield backend, settings.hilbot_channel
