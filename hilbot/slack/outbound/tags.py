"""The tag on each of the bot's posts. Slack has no idempotency, so this is how a post is found again."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..client.api import SlackApi, SlackFailure
from ..client.identity import Identity
from ..render.blocks import Drawn

_EVENT_TYPE = "hilbot_post"
_PREFIX = "post:"
_CLOCK_SKEW_SECONDS = 300


def tagged(drawn: Drawn, tag: str) -> dict[str, Any]:
    """Arguments for chat.postMessage. The tag goes in twice, as Slack may ignore undeclared metadata."""
    *blocks, last = drawn.blocks
    if str(last.get("block_id")).startswith(("audit:", "card:")):
        blocks, last = drawn.blocks, {"type": "divider"}
    return {
        "text": drawn.text,
        "blocks": [*blocks, {**last, "block_id": _PREFIX + tag}],
        "metadata": {"event_type": _EVENT_TYPE, "event_payload": {"tag": tag}},
    }


def is_own(message: Mapping[str, Any], identity: Identity) -> bool:
    return message.get("user") == identity.user_id or message.get("bot_id", "-") == identity.bot_id


def tag_of(message: Mapping[str, Any], identity: Identity) -> str | None:
    """Anyone can copy a tag, so it counts only on the bot's own messages."""
    if not is_own(message, identity):
        return None
    for block in message.get("blocks") or ():
        if (block_id := str(block.get("block_id"))).startswith(_PREFIX):
            return block_id.removeprefix(_PREFIX)
    metadata = message.get("metadata") or {}
    return (
        (metadata.get("event_payload") or {}).get("tag")
        if metadata.get("event_type") == _EVENT_TYPE
        else None
    )


async def sent_since(api: SlackApi, channel: str, thread_ts: str | None, since: float) -> list[Any]:
    """The messages among which a post to this thread must be, if Slack took it."""
    oldest = f"{since - _CLOCK_SKEW_SECONDS:.6f}"
    read = partial(api.pages, key="messages", channel=channel, oldest=oldest, include_all_metadata=1)
    if thread_ts is not None:
        try:
            return await read("conversations.replies", ts=thread_ts)
        except SlackFailure as failure:
            if failure.error != "thread_not_found":
                raise
    return await read("conversations.history")
