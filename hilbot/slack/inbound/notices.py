"""Private answers to one person. They are no part of the record, so they skip the outbox."""

import asyncio
import logging
from typing import Any

import aiohttp

from ...core.errors import HilbotError
from ..client.api import SlackApi, call_or_explain
from ..render.blocks import Drawn
from ..render.messages import draw_plain
from ..tasks import finish_or_cancel, track

log = logging.getLogger("hilbot")


class Notices:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._sending: set[asyncio.Task[bool]] = set()

    def tell(
        self,
        user: str,
        channel: str,
        thread_ts: str | None,
        text: str | Drawn | None,
        response_url: str | None = None,
    ) -> asyncio.Task[bool] | None:
        """Returns at once, since Slack waits for its ack. The task says whether the notice was delivered."""
        if text is None:
            return None
        drawn = draw_plain(text) if isinstance(text, str) else text
        place = {"thread_ts": thread_ts} if thread_ts else {}
        message = {"text": drawn.text, "blocks": drawn.blocks, **place}
        return track(self._sending, self._send(user, channel, message, response_url))

    def replace(self, response_url: str, text: str) -> None:
        """Rewrite the private message that was clicked, which only its response URL can do."""
        drawn = draw_plain(text)
        message = {"text": drawn.text, "blocks": drawn.blocks, "replace_original": True}
        track(self._sending, self._respond(response_url, message))

    async def close(self) -> None:
        await finish_or_cancel(self._sending, 2)

    async def _send(self, user: str, channel: str, message: dict[str, Any], response_url: str | None) -> bool:
        # A response URL also reaches someone who is only previewing the channel.
        if response_url and await self._respond(response_url, message):
            return True
        try:
            await call_or_explain(
                lambda: self._api.post("chat.postEphemeral", channel=channel, user=user, **message),
                seconds=30,
            )
        except HilbotError as error:
            log.warning("A private notice to %s was not delivered: %s", user, error)
            return False
        return True

    async def _respond(self, url: str, message: dict[str, Any]) -> bool:
        client = self._api.client
        body = {"response_type": "ephemeral", "replace_original": False, **message}
        try:
            async with self._api.session.post(
                url, json=body, proxy=client.proxy, ssl=client.ssl or True
            ) as response:
                return response.ok
        except (aiohttp.ClientError, OSError):
            return False
