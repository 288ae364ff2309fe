"""The Bolt app. Socket Mode and signed HTTP both dispatch to it."""

import json
import logging
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.response import BoltResponse

from ...core.errors import Unavailable
from ..client.api import SlackFailure
from ..render import batches
from ..render.controls import BATCH_ID, SHOW_ID, STOP_OFFER_ID
from ..render.modals import CALLBACK_ID
from .batches import on_batch_click, on_batch_submit
from .clicks import on_click, on_show_all, on_stop_offer, on_submit
from .home import Home
from .intake import Intake
from .messages import on_message

log = logging.getLogger("hilbot")


def make_app(
    intake: Intake, home: Home, right_of_way: Callable[[], AbstractContextManager[None]]
) -> AsyncApp:
    identity = intake.identity
    authorized = AuthorizeResult(
        enterprise_id=identity.enterprise_id,
        team_id=identity.team_id,
        bot_user_id=identity.user_id,
        bot_id=identity.bot_id,
        bot_token=intake.api.client.token,
    )

    async def authorize() -> AuthorizeResult:
        # Our own, or a stray SLACK_CLIENT_ID would put Bolt in OAuth mode, where it drops every event.
        return authorized

    quiet = logging.getLogger("hilbot.bolt")
    quiet.setLevel(logging.ERROR)  # Below that, Bolt logs whole payloads.
    app = AsyncApp(
        name=quiet.name,  # Bolt sets the level of the logger that has this name.
        logger=quiet,
        client=intake.api.client,
        authorize=authorize,
        process_before_response=True,  # No ack until the transaction has committed.
        ignoring_self_events_enabled=False,  # The echo of a post confirms it when its response is lost.
        request_verification_enabled=False,  # The HTTP route checks signatures before it parses anything.
        attaching_function_token_enabled=False,  # For workflow steps, of which hilbot has none.
        raise_error_for_unhandled_request=False,
    )

    # Bolt tries its listeners in turn, and so the one that an agent waits for comes first.
    @app.action(re.compile(""))
    async def click(ack: AsyncAck, body: dict[str, Any]) -> None:
        action_id = body["actions"][0]["action_id"]
        with right_of_way():
            if SHOW_ID.match(action_id):
                await on_show_all(intake, body)
            elif BATCH_ID.match(action_id):
                await on_batch_click(intake, body)
            elif action_id == STOP_OFFER_ID:
                await on_stop_offer(intake, body)
            elif body["container"]["type"] == "view":
                await home.on_click(body)
            else:
                await on_click(intake, body)
        await ack()

    @app.event("message")
    async def message(event: dict[str, Any], request: AsyncBoltRequest) -> None:
        is_retry = request.headers.get("x-slack-retry-num", ["0"])[0] != "0"
        await on_message(intake, event, is_retry=is_retry)

    @app.event("file_deleted")
    async def file_deleted(event: dict[str, Any]) -> None:
        await intake.threads.note_file_deleted(event["file_id"])

    @app.view(batches.CALLBACK_ID)
    async def batch_submit(ack: AsyncAck, body: dict[str, Any]) -> None:
        await ack(**await on_batch_submit(intake, body))

    @app.view(CALLBACK_ID)
    async def submit(ack: AsyncAck, body: dict[str, Any]) -> None:
        await ack(**await on_submit(intake, body))

    @app.event("app_home_opened")
    async def home_opened(event: dict[str, Any]) -> None:
        if event.get("tab") == "home":
            await home.on_opened(event)

    @app.command(re.compile(""))  # Whatever the operator has named it.
    async def command(ack: AsyncAck, body: dict[str, Any]) -> None:
        drawn = await home.on_command(body)
        await ack(text=drawn.text, blocks=drawn.blocks)

    @app.event(re.compile(""))
    async def other() -> None:
        """Slack resends an event that no listener acknowledges."""

    @app.error
    async def failed(error: Exception) -> None:
        trace = None if isinstance(error, Unavailable | SlackFailure) else error
        log.warning(
            "An event from Slack was not stored: %s", type(error).__name__ if trace else error, exc_info=trace
        )

    return app


async def dispatch_envelope(app: AsyncApp, envelope: dict[str, Any]) -> dict[str, Any] | None:
    headers: dict[str, Any] = {"x-slack-retry-num": str(envelope.get("retry_attempt", 0))}
    request = AsyncBoltRequest(mode="socket_mode", body=envelope["payload"], headers=headers)
    response: BoltResponse = await app.async_dispatch(request)
    if response.status != 200:
        return None
    return dict(json.loads(response.body)) if response.body else {}
