"""The tag on each of the bot's posts. Slack has no idempotency, so this is how a post is found again."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ...hub.delivery import Receipt
from ...hub.delivery.files import file_tag
from ..client.api import SlackApi, SlackFailure
from ..client.identity import Identity
from ..render.blocks import Drawn
from ..render.controls import read_card_mark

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


# Reading the bot's own messages as receipts for what it posted.


def receipt_for(message: Mapping[str, Any], tag: str, channel: str, identity: Identity) -> Receipt:
    ts = message["ts"]
    root = message.get("thread_ts") or ts
    return Receipt(
        tag, channel, ts, root, identity.permalink(channel, ts, root), read_card_mark(message.get("blocks"))
    )


def receipts_in(messages: Iterable[Mapping[str, Any]], channel: str, identity: Identity) -> list[Receipt]:
    """Oldest first, so that of two posts with one tag the later is the duplicate."""
    tagged = ((message, tag_of(message, identity) or _file_tag(message, identity)) for message in messages)
    receipts = [receipt_for(message, tag, channel, identity) for message, tag in tagged if tag]
    return sorted(receipts, key=lambda receipt: float(receipt.ts))


def has_tombstone(message: Mapping[str, Any]) -> bool:
    """Whether it, or a file in it, was deleted, and Slack keeps a placeholder."""
    modes = (file.get("mode") for file in message.get("files") or ())
    return "tombstone" in (message.get("subtype"), *modes)


def _file_tag(message: Mapping[str, Any], identity: Identity) -> str | None:
    """A file's message can carry no tag of ours, so the file's id serves as one."""
    files = message.get("files")
    if not files or not is_own(message, identity) or has_tombstone(message):
        return None
    return file_tag(files[0]["id"])
