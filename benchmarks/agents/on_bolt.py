"""The floor: Bolt in the agent's process, a future in memory, and nothing stored or checked."""

import asyncio
import os
from typing import Any

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from .protocol import take_orders


async def run() -> None:
    client = AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], base_url=os.environ["SLACK_API_URL"])
    app = AsyncApp(client=client)
    waiting: dict[str, asyncio.Future[bool]] = {}

    @app.action("approve")
    async def on_click(ack: AsyncAck, action: dict[str, Any]) -> None:
        waiting.pop(action["value"]).set_result(True)
        await ack()

    async def approve(action: str) -> bool:
        clicked = waiting[action] = asyncio.get_running_loop().create_future()
        label = {"type": "plain_text", "text": "Approve"}
        button = {"type": "button", "text": label, "action_id": "approve", "value": action}
        blocks = [
            {"type": "section", "text": {"type": "plain_text", "text": action}},
            {"type": "actions", "elements": [button]},
        ]
        await client.chat_postMessage(channel="#approvals", text=action, blocks=blocks)
        return await clicked

    handler = AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"])
    await handler.connect_async()
    try:
        await take_orders(approve)
    finally:
        await handler.close_async()


if __name__ == "__main__":
    asyncio.run(run())
