"""Blocks made ready for the page: markup is read here, so the page and the test API cannot disagree."""

import re
from typing import Any

from ..blocks import mrkdwn
from ..blocks.reading import label_of, rich_text_of
from ..state.media import image_type
from ..state.model import File, Json
from ..state.workspace import Workspace

PREVIEW_BYTES = 600
PREVIEW_LINES = 4


def displayed(node: Any, workspace: Workspace) -> Any:
    """The same blocks, with markup as rich text, plain text unescaped, and names beside ids."""
    if isinstance(node, list):
        return [displayed(member, workspace) for member in node]
    if not isinstance(node, dict):
        return node
    match node.get("type"):
        case "mrkdwn" | "markdown":
            return {"type": "rich_text", "elements": displayed(rich_text_of(node, workspace), workspace)}
        case "plain_text":
            text = label_of(node)
            return {"type": "plain_text", "text": _with_glyphs(text) if node.get("emoji", True) else text}
        case "emoji":
            return {"type": "text", "text": _with_glyphs(f":{node['name']}:")}
        case "user" | "usergroup" | "channel" as kind:
            return {**node, "name": workspace.name_of(node[f"{kind}_id"])}
    return {key: displayed(member, workspace) for key, member in node.items()}


def displayed_file(file: File) -> Json:
    content = file.content or b""
    lines = content[:PREVIEW_BYTES].decode(errors="ignore").splitlines()[:PREVIEW_LINES]
    return {
        "id": file.id,
        "name": file.name,
        "size": len(content),
        "image": image_type(file) is not None,
        "preview": None if b"\0" in content[:PREVIEW_BYTES] else "\n".join(lines),
    }


def _with_glyphs(text: str) -> str:
    return re.sub(r":([a-z0-9_+-]+):", lambda match: mrkdwn.EMOJI.get(match[1], match[0]), text)
