"""`hilbot manifest`, `hilbot serve` and `hilbot pending`."""

import asyncio
import logging
from typing import Annotated

import typer

from ..core.errors import InvalidRequest
from .terminal import moment, print_table, run, tell


def manifest(
    http: Annotated[
        str | None, typer.Option(metavar="URL", help="The server's public address, for signed HTTP events.")
    ] = None,
) -> None:
    """Print the Slack app's manifest, and a link that creates the app from it."""
    from ..slack.client import manifest as manifests

    if http is not None and not http.startswith("https://"):
        raise InvalidRequest(
            "Slack calls only https:// addresses. Give one such as https://hilbot.example.com."
        )
    text = manifests.manifest(http)
    print(text, end="", flush=True)
    second = (
        "Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET."
        if http
        else "Under Basic Information > App-Level Tokens, make SLACK_APP_TOKEN with connections:write."
    )
    tell(
        f"\n1. Create the app from this manifest:\n\n{manifests.create_link(text)}\n\n2. {second}\n"
        "3. Under Install App, install it. The Bot User OAuth Token is SLACK_BOT_TOKEN.\n"
        "4. In your channel, type /invite @hilbot. Set HILBOT_CHANNEL, and run `hilbot doctor`."
    )


def serve(
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets other machines in. Put TLS in front.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8470,
) -> None:
    """Run the bot for remote agents, until SIGTERM or Ctrl-C."""
    from ..server.serving import serving
    from ..settings import load_settings

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger("hilbot")
    log.setLevel(logging.INFO)

    async def until_stopped() -> None:
        async with serving(load_settings(), host, port) as (bot, url):
            mode = "Socket Mode" if bot.socket else "signed HTTP at /slack/events"
            database = bot.hub.database.store.dialect.name
            log.info("Serving at %s for %s, over %s, with %s", url, bot.identity.team, mode, database)
            log.info("Operator's policies in force: %d", len(bot.hub.rules))
            try:
                await asyncio.Future()
            finally:
                log.info("Stopping")

    run(until_stopped(), on_signal=0)


def pending() -> None:
    """List every open request in the database, oldest first."""
    from ..settings import load_settings
    from ..slack.render.cards import summary
    from ..store import requests
    from .access import opened_store

    with opened_store(load_settings()) as store:
        waiting = store.read(requests.all_open)
    if not waiting:
        tell("Nothing is waiting.")
        return
    print_table(
        ["Asked", "Closes", "Asker", "Run", "Kind", "What", "Link"],
        (
            [
                moment(request.opened_at),
                moment(request.deadline),
                request.owner,
                request.run_id,
                request.content.kind,
                summary(request, 100),
                request.permalink or "not in Slack yet",
            ]
            for request in waiting
        ),
    )
