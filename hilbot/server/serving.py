"""The bot behind an HTTP port."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from ..bot.bot import Bot
from ..core.errors import SetupError, Unauthorized
from ..core.protocol import MAX_REQUEST_BYTES
from ..core.timings import timings
from ..hub.operators import announce_grace
from ..settings import Settings, reveal
from .agents import Authentication, agent_routes, errors_as_json
from .connections import Connections, http_log
from .monitoring import Monitoring
from .routes import document


@asynccontextmanager
async def serving(settings: Settings, host: str, port: int) -> AsyncIterator[tuple[Bot, str]]:
    """Gives the bot, and the address at which it listens."""
    signing_secret = None if settings.slack_app_token else reveal(settings.slack_signing_secret)
    async with Bot.running(
        settings, socket_mode=signing_secret is None, flush_seconds=5, is_server=True
    ) as bot:
        authentication = Authentication(bot.hub.database)
        bot.after_commits(authentication.end_revoked_calls, gather=timings.revocation)
        for_agents = agent_routes(bot.hub, authentication)
        for_slack = [slack_route(bot.app, signing_secret)] if signing_secret else []
        connections = Connections()
        bot.scheduler.when_due(connections.close_overdue, connections.woken, gather=timings.tick)
        watch = connections.middleware(_handlers(for_agents), _handlers(for_slack))
        app = web.Application(middlewares=[watch, errors_as_json], client_max_size=MAX_REQUEST_BYTES + 1)
        app.add_routes([*for_agents, *for_slack, web.get("/openapi.json", _openapi)])
        Monitoring(bot, connections).attach(app)
        runner = web.AppRunner(app, access_log=None, logger=http_log, shutdown_timeout=5)
        await runner.setup()
        assert runner.server is not None
        listener = None
        try:
            try:
                listener = await connections.listen(runner.server, host, port)
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
                raise SetupError(
                    f"Cannot listen on {host}:{port}: {cause}. Change --host or --port."
                ) from None
            await bot.rules.start_serving()
            await bot.hub.database.write(lambda tx: announce_grace(tx, settings.hilbot_revoke_grace_seconds))
            bot.scheduler.every(bot.rules.beat_seconds, bot.rules.compare)
            if signing_secret:  # Until now, Slack had no port to call.
                bot.intake.suspect_gap()
                await bot.intake.mark_gaps()
            yield bot, f"http://{f'[{host}]' if ':' in host else host}:{listener.sockets[0].getsockname()[1]}"
        finally:
            if listener is not None:
                listener.close()
            bot.hub.feed.close()
            await runner.cleanup()


def _handlers(routes: list[web.RouteDef]) -> set[object]:
    return {route.handler for route in routes}


async def _openapi(_: web.Request) -> web.Response:
    return web.json_response(document())


# Slack's own route, for when events come by signed HTTP.


def slack_route(app: AsyncApp, signing_secret: str) -> web.RouteDef:
    verifier = SignatureVerifier(signing_secret)

    async def handle(request: web.Request) -> web.Response:
        body = await request.read()
        timestamp, signature = (
            request.headers.get(f"X-Slack-{n}", "") for n in ("Request-Timestamp", "Signature")
        )
        try:
            is_slack = verifier.is_valid(body, timestamp, signature)
        except (ValueError, TypeError, OverflowError):  # It raises on headers that Slack would never send.
            is_slack = False
        if not is_slack:
            raise Unauthorized(
                "The Slack signature is wrong or stale. Check SLACK_SIGNING_SECRET and the clock."
            )
        answer = await app.async_dispatch(AsyncBoltRequest(body=body.decode(), headers=dict(request.headers)))
        content_type = answer.first_headers().get("content-type", "text/plain")
        return web.Response(
            status=answer.status, body=answer.body.encode(), headers={"Content-Type": content_type}
        )

    return web.post("/slack/events", handle)
