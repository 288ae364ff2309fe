"""Accepting what the bot sends: check it, then give it the form in which Slack stores it."""

import json
import re
import secrets
from typing import Any

from ..blocks import block_kit, mrkdwn
from ..blocks.schema import by_type, length
from ..state.model import ApiError, Json
from ..state.workspace import Workspace
from .arguments import Arguments

# Slack documents neither. Each sits at or just under a size at which it was seen to refuse a message.
MOST_BLOCK_TEXT = 11_000
MOST_BLOCK_JSON = 13_200
MOST_TEXT = 40_000
MOST_VIEW_BYTES = 250_000


def message_content(arguments: Arguments, workspace: Workspace) -> Json:
    """The `text` and `blocks` of a message."""
    text, blocks = arguments.text("text"), arguments.structure("blocks", "invalid_blocks_format")
    if markdown := arguments.text("markdown_text"):
        if text or blocks:
            raise ApiError("markdown_text_conflict")
        blocks = [{"type": "markdown", "text": markdown}]
    if not text and not blocks:
        raise ApiError("no_text")
    parse = arguments.text("parse")
    text = mrkdwn.autolink(
        mrkdwn.as_stored(text[:MOST_TEXT], markup=parse != "full"),
        workspace,
        names=arguments.flag("link_names") or parse == "full",
        urls=parse != "none" and not blocks,
    )
    return {"text": text, "blocks": message_blocks(blocks)} if blocks else {"text": text}


def message_blocks(blocks: Any) -> list[Json]:
    if not isinstance(blocks, list):
        raise ApiError("invalid_blocks_format")
    if problems := list(block_kit.MESSAGE({"blocks": blocks}, "")):
        raise ApiError("invalid_blocks", *problems)
    escaped = _escaped(blocks)
    text_size, json_size = _text_size(escaped), length(_compact(escaped))
    if text_size > MOST_BLOCK_TEXT or json_size > MOST_BLOCK_JSON:
        raise ApiError(
            "msg_blocks_too_long",
            f"{text_size} characters of text (at most {MOST_BLOCK_TEXT}) "
            f"in {json_size} of JSON (at most {MOST_BLOCK_JSON})",
        )
    return _with_ids(escaped)


def view_content(view: Any, kind: str) -> Json:
    if problems := list(by_type({kind: block_kit.VIEWS[kind]})(view, "/view")):
        raise ApiError("invalid_arguments", *problems)
    if len(_compact(view).encode(errors="replace")) > MOST_VIEW_BYTES:
        raise ApiError("view_too_large")
    stored = _escaped(view)
    return {"private_metadata": "", "callback_id": "", **stored, "blocks": _with_ids(stored["blocks"])}


def metadata_of(arguments: Arguments) -> Json | None:
    """None when it was left out, and empty when it is to be cleared."""
    metadata = arguments.structure("metadata", "invalid_metadata_format")
    if metadata is None:
        return None
    if not isinstance(metadata, dict):
        raise ApiError("invalid_metadata_format")
    if metadata and not (
        isinstance(metadata.get("event_type"), str) and isinstance(metadata.get("event_payload"), dict)
    ):
        raise ApiError("invalid_metadata_schema")
    return metadata


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _escaped(node: Any) -> Any:
    if isinstance(node, list):
        return [_escaped(member) for member in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") in ("plain_text", "mrkdwn"):
        return {**node, "text": mrkdwn.as_stored(node["text"], markup=node["type"] == "mrkdwn")}
    return {key: _escaped(member) for key, member in node.items()}


def _text_size(node: Any) -> int:
    if isinstance(node, list):
        return sum(map(_text_size, node))
    if not isinstance(node, dict):
        return 0
    text = node.get("text")
    return length(text) if isinstance(text, str) else _text_size(list(node.values()))


def _with_ids(blocks: list[Json]) -> list[Json]:
    for block in blocks:
        if block["type"] == "markdown" or "block_id" not in block:
            block["block_id"] = secrets.token_hex(4)
        elements = block["elements"] if block["type"] == "actions" else []
        for element in filter(None, [*elements, block.get("accessory"), block.get("element")]):
            element.setdefault("action_id", secrets.token_hex(4))
    return blocks


# https://docs.slack.dev/reference/methods/blocks.validate

_PROBLEM = re.compile(r"(.*) \[json-pointer:(.*)\]", re.DOTALL)


def validate_blocks(arguments: Arguments) -> Json:
    """Slack says that this checks the schema. So a message's total size is not checked here."""
    values = {name: arguments.structure(name, f"invalid_{name}") for name in ("blocks", "message", "view")}
    given = [(name, value) for name, value in values.items() if value is not None]
    if len(given) != 1:
        raise ApiError("invalid_arguments", "must provide exactly one of `blocks`, `view`, or `message`")
    [(name, value)] = given
    if problems := _problems(name, value):
        raise ApiError(f"invalid_{name}", errors=[_error(problem, name) for problem in problems])
    if name == "view":
        view_content(value, value["type"])
    return {}


def _problems(name: str, value: Any) -> list[str]:
    if name == "view":
        return list(by_type(block_kit.VIEWS)(value, ""))
    blocks = value.get("blocks", []) if name == "message" and isinstance(value, dict) else value
    return list(block_kit.MESSAGE({"blocks": blocks}, ""))


def _error(problem: str, name: str) -> Json:
    found = _PROBLEM.fullmatch(problem)
    assert found is not None
    message, pointer = found.groups()
    return {
        "code": "missing_field" if message.startswith("missing required") else "failed_constraint",
        "message": message,
        "pointer": pointer.removeprefix("/blocks") if name == "blocks" else pointer,
    }
