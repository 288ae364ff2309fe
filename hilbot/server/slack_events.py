"""Slack's own route, for when events come by signed HTTP."""

from aiohttp import web
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_sdk.signature import SignatureVerifier

from ..core.errors import Unauthorized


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
