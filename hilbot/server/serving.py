"""The bot behind an HTTP port."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from ..bot import Bot
from ..core.errors import SetupError
from ..core.protocol import MAX_REQUEST_BYTES
from ..settings import Settings, reveal
from .agents import agent_routes, errors_as_json
from .authentication import Authentication
from .monitoring import Monitoring
from .openapi import document
from .slack_events import slack_route


@asynccontextmanager
async def serving(settings: Settings, host: str, port: int) -> AsyncIterator[tuple[Bot, str]]:
    """Gives the bot, and the address at which it listens."""
    signing_secret = None if settings.slack_app_token else reveal(settings.slack_signing_secret)
    async with Bot.running(settings, socket_mode=signing_secret is None, flush_seconds=5) as bot:
        app = web.Application(middlewares=[errors_as_json], client_max_size=MAX_REQUEST_BYTES + 1)
        authentication = Authentication(bot.hub.database)
        bot.repeat(authentication.turn)
        app.add_routes([*agent_routes(bot.hub, authentication), web.get("/openapi.json", _openapi)])
        if signing_secret:
            app.add_routes([slack_route(bot.app, signing_secret)])
        Monitoring(bot).attach(app)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port, backlog=1024).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
                raise SetupError(
                    f"Cannot listen on {host}:{port}: {cause}. Change --host or --port."
                ) from None
            await bot.rules.start_serving()
            bot.repeat(bot.rules.turn)
            if signing_secret:  # Until now, Slack had no port to call.
                bot.intake.suspect_gap()
                await bot.intake.mark_gaps()
            yield bot, f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
        finally:
            bot.hub.feed.close()
            await runner.cleanup()


async def _openapi(_: web.Request) -> web.Response:
    return web.json_response(document())
