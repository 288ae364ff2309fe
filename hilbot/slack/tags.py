"""The tag on each of the bot's posts. Slack has no idempotency, so this is how a post is found again."""

from collections.abc import Mapping
from typing import Any

from .blocks import Drawn
from .identity import Identity

_EVENT_TYPE = "hilbot_post"
_PREFIX = "post:"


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
