"""Reading the bot's own messages as receipts for what it posted."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...hub.delivery import Receipt, uploads
from ..client.identity import Identity
from ..render.controls import read_card_mark
from .tags import is_own, tag_of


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
    return uploads.file_tag(files[0]["id"])
