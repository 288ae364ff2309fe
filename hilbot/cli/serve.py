"""`hilbot serve`: the bot as a server for remote agents."""

import asyncio
import gc
import logging
import signal
import sys
from typing import Annotated

import typer

from .terminal import run


def serve(
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets other machines in. Put TLS in front.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8470,
) -> None:
    """Run the bot for remote agents, until SIGTERM or Ctrl-C. SIGHUP reloads hilbot.toml."""
    hang_up = getattr(signal, "SIGHUP", None)  # Windows has none.
    if hang_up:
        signal.signal(hang_up, signal.SIG_IGN)  # Until there is a loop. The file has yet to be read.
    from ..server.connections import raise_descriptor_limit
    from ..server.serving import serving
    from ..settings import load_settings

    raise_descriptor_limit()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger("hilbot")
    log.setLevel(logging.INFO)

    # The process is the bot's own. While a thread masks a large input, a click takes the interpreter's
    # lock about a hundred times, and by default would wait 5 ms for each.
    sys.setswitchinterval(0.0005)

    async def until_stopped() -> None:
        reload = asyncio.Event()
        if hang_up:
            asyncio.get_running_loop().add_signal_handler(hang_up, reload.set)
        async with serving(load_settings(), host, port) as (bot, url):
            gc.freeze()  # A full collection would go through all that was imported, while a click waits.
            gc.set_threshold(2_000)  # From here on, short and frequent collections suit a click best.
            mode = "Socket Mode" if bot.socket else "signed HTTP at /slack/events"
            database = bot.hub.database.store.dialect.name
            log.info("Serving at %s for %s, over %s, with %s", url, bot.identity.team, mode, database)
            log.info("%s", bot.rules.describe())
            try:
                while await reload.wait():
                    reload.clear()
                    await bot.rules.reload()
            finally:
                log.info("Stopping")

    run(until_stopped(), on_signal=0)
