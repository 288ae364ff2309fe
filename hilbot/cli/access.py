"""How commands reach Slack's Web API and the database without starting the bot.

Slack's libraries are slow to import, and a command that is given its database needs none of them.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from typing import TYPE_CHECKING

from ..core.admin_events import Actor
from ..core.errors import SetupError
from ..hub import restores
from ..settings import Settings, reveal
from ..store.store import Store
from ..this_machine import state_folder, user_at_host

if TYPE_CHECKING:
    from ..slack.client.api import SlackApi
    from ..slack.client.identity import Identity


@asynccontextmanager
async def slack_api(settings: Settings) -> AsyncIterator[tuple["SlackApi", "Identity"]]:
    from ..slack.client.api import SlackApi
    from ..slack.client.identity import check_tokens, identify

    token = check_tokens(
        reveal(settings.slack_bot_token), reveal(settings.slack_app_token), socket_mode=False
    )
    api = SlackApi(token, settings.slack_api_url)
    try:
        yield api, await identify(api)
    finally:
        await api.close()


@contextmanager
def opened_store(settings: Settings, *, create: bool = False) -> Iterator[Store]:
    """Without `create`, a missing database is an error, as an empty one would pass for a clean record."""
    with closing(Store(_locate(settings))) as store:
        if not create and not store.exists():
            raise SetupError(
                f"There is no hilbot database at {store.dialect.name}. Check HILBOT_DATABASE_URL."
            )
        store.migrate()
        restores.watch(store)
        yield store


def _locate(settings: Settings) -> str:
    if url := reveal(settings.hilbot_database_url):
        return url

    async def of_this_app() -> str:
        from ..bot.setup import database_url

        async with slack_api(settings) as (_, identity):
            return database_url(settings, identity)

    if settings.slack_bot_token:
        return asyncio.run(of_this_app())
    found = sorted(state_folder().glob("*.db"))
    if len(found) != 1 and settings.hilbot_url:
        raise SetupError(
            f"This command works on the server's database, which an agent's token for {settings.hilbot_url} "
            "does not open. Run it where `hilbot serve` runs, or set HILBOT_DATABASE_URL to that database."
        )
    if len(found) != 1:
        here = f" There are several in {state_folder()}." if found else ""
        raise SetupError(
            f"Which database? Set HILBOT_DATABASE_URL, or SLACK_BOT_TOKEN for that app's own.{here}"
        )
    return f"sqlite:///{found[0]}"


# Who is running this command, for the audit record.


def this_operator() -> Actor:
    return Actor(operator=user_at_host())


# Whether Socket Mode works, and who else is connected.


async def count_other_sockets(api: "SlackApi", app_token: str | None) -> int:
    """Opens a socket for a moment. Raises a `HilbotError` if Slack refuses or ends it."""
    from ..slack.client.api import call_or_explain
    from ..slack.client.identity import check_tokens
    from ..slack.client.socket_mode import Socket

    check_tokens(api.client.token, app_token, socket_mode=True)

    async def leave_to_others(_: object) -> None:
        """With no ack, Slack sends the event again."""

    socket = Socket(api, app_token or "", leave_to_others, on_gap=lambda: None)
    try:
        sockets = await call_or_explain(socket.connect)
        await socket.check()
    finally:
        await socket.close()
    return sockets - 1
