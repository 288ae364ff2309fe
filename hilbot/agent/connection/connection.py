"""How handlers reach the hub: a bot in this process, or a server."""

import asyncio
import atexit
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, cast

from ...core.errors import HilbotError
from ...core.protocol import Backend, NewRequest, Run
from .loop_thread import Opener, Session
from .watcher import Watch, Watcher

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient

    from ...settings import Settings

T = TypeVar("T")

_WITHDRAWAL_SECONDS = 2.0  # After which it goes on without the caller.
_EXIT_SECONDS = 30.0


class Connection:
    """Made by `connect`. It starts at its first use, and works from any thread or loop."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._sessions: dict[int, Session] = {}  # By process, so a forked child leaves its parent's alone.

    def close(self) -> None:
        """Withdraw open requests that have no key, and send what Slack is still owed."""
        atexit.unregister(self.close)
        with suppress(TimeoutError):
            self._session().close().result(_EXIT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.wrap_future(self._session().close())
        self.close()

    async def _call(self, work: Callable[[Backend], Awaitable[T]], *, patient: bool = False) -> T:
        """`patient` rides out an outage of any length."""
        called = self._session().submit(lambda watcher: watcher.call(work, patient=patient))
        return cast(T, await asyncio.wrap_future(called))

    async def _placed(self, run: Run) -> Run:
        """The run, in the default channel if it names none."""

        async def place(watcher: Watcher) -> Run:
            return run.model_copy(update={"channel": watcher.default_channel})

        return run if run.channel else cast(Run, await asyncio.wrap_future(self._session().submit(place)))

    @asynccontextmanager
    async def _watch(self, new: NewRequest) -> AsyncIterator[Watch]:
        session, watch = self._session(), Watch(new)
        opening = session.submit(lambda watcher: watcher.open(watch))
        opening.add_done_callback(lambda done: watch.fail(error) if (error := done.exception()) else None)
        try:
            await watch.until(lambda _: True)
            yield watch
        finally:
            watch.left = True
            if not watch.has_ended:
                with suppress(HilbotError):  # The connection is closed, which has withdrawn it.
                    leaving = asyncio.wrap_future(session.submit(lambda w: w.leave(watch), start=False))
                    leaving.add_done_callback(lambda done: done.cancelled() or done.exception())
                    await asyncio.wait([leaving], timeout=_WITHDRAWAL_SECONDS)

    def _session(self) -> Session:
        if (session := self._sessions.get(os.getpid())) is None:
            session = self._sessions.setdefault(os.getpid(), Session(self._opener))
            atexit.register(self.close)
            if worker := sys.modules.get("multiprocessing.util"):  # Its workers skip exit handlers.
                worker.Finalize(None, self.close, exitpriority=0)
        return session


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

    What is left out is read from the environment. `clock` is the embedded bot's, for deadlines and reminders.
    """
    from ...settings import load_settings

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
    return Connection(partial(_opened, settings, slack_client, clock))


_defaults: dict[frozenset[tuple[str, str]], Connection] = {}


def default_connection() -> Connection:
    """One for each state of the environment, which tests and notebooks change as they go."""
    environment = frozenset(item for item in os.environ.items() if item[0].startswith(("SLACK_", "HILBOT_")))
    return _defaults.get(environment) or _defaults.setdefault(environment, Connection(_opened))


def close_default_connections() -> None:
    while _defaults:
        _defaults.popitem()[1].close()


@asynccontextmanager
async def _opened(
    settings: "Settings | None" = None,
    slack_client: "AsyncWebClient | None" = None,
    clock: Callable[[], float] = time.time,
) -> AsyncIterator[Watcher]:
    # Imported here, so that `import hilbot` is quick and a remote agent never loads Bolt or SQLAlchemy.
    from ...settings import load_settings, reveal

    settings = settings or load_settings()
    async with AsyncExitStack() as stack:
        backend: Backend
        if settings.hilbot_url:
            from .http import Remote

            backend = await stack.enter_async_context(
                Remote.opened(settings.hilbot_url, reveal(settings.hilbot_token))
            )
        else:
            from ...bot import Bot
            from ...core.request import LOCAL_OWNER
            from ...hub.agent_api import Asker

            bot = await stack.enter_async_context(
                Bot.running(settings, slack_client=slack_client, clock=clock)
            )
            backend = Asker(bot.hub, LOCAL_OWNER)
        watcher = Watcher(backend, settings.hilbot_channel)
        stack.push_async_callback(watcher.close)
        yield watcher
