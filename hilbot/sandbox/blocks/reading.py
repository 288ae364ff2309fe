"""What a person would see in a message or view, and whom it would ping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..state.model import Json
from ..state.workspace import Workspace
from . import mrkdwn

_MENTION_FIELDS = {"user": "user_id", "usergroup": "usergroup_id", "broadcast": "range"}


@dataclass(frozen=True)
class Control:
    """A button, or one option of a select."""

    label: str
    block_id: str
    element: Json
    option: Json | None = None


def label_of(text_object: Json) -> str:
    return mrkdwn.unescape(text_object["text"])


def options_of(element: Json) -> list[Json]:
    grouped = [option for group in element.get("option_groups", ()) for option in group["options"]]
    return [*element.get("options", ()), *grouped]


def controls_of(blocks: list[Json]) -> Iterator[Control]:
    for block in blocks:
        elements = block["elements"] if block["type"] == "actions" else [block.get("accessory")]
        for element in filter(None, elements):
            if element["type"] == "button":
                yield Control(label_of(element["text"]), block["block_id"], element)
            elif element["type"] == "static_select":
                for option in options_of(element):
                    yield Control(label_of(option["text"]), block["block_id"], element, option)


def is_open_card(wire: Json) -> bool:
    blocks = wire.get("blocks", [])
    if blocks and blocks[0]["block_id"].startswith("card:"):
        return bool(blocks[0]["block_id"].endswith(":open"))
    # hilbot marks each of its cards. Its buttons elsewhere, as on a tally or a remark, wait for nobody.
    return any(not each.element.get("action_id", "").startswith("hilbot:") for each in controls_of(blocks))


def awaits_files(wire: Json) -> bool:
    """Whether it is a card that has no Approve button until Slack shows its files."""
    block_id = next((block["block_id"] for block in wire.get("blocks", ())), "")
    return block_id.startswith("card:") and block_id.endswith(":wait")


def rich_text_of(text_object: Json, workspace: Workspace) -> list[Json]:
    """A text object or a markdown block, as the elements of a rich_text block."""
    text = text_object["text"]
    if text_object["type"] == "plain_text":
        return [{"type": "rich_text_section", "elements": [{"type": "text", "text": mrkdwn.unescape(text)}]}]
    if text_object["type"] == "markdown":
        text = re.sub(r"\[([^\[\]]+)\]\((\S+?)\)", r"<\2|\1>", text).replace("**", "*")
        text = mrkdwn.as_stored(text, markup=True)
    return mrkdwn.parse(text if text_object.get("verbatim") else mrkdwn.autolink(text, workspace))


def shown_blocks(wire: Json) -> list[Json]:
    """A message's `text` is shown only when it has no blocks."""
    if wire.get("blocks") or not wire.get("text"):
        return list(wire.get("blocks", []))
    return [{"type": "rich_text", "block_id": "text", "elements": mrkdwn.parse(wire["text"])}]


class Reading:
    """One version of a message or view. Each part is worked out once, when first asked for."""

    def __init__(self, wire: Json, workspace: Workspace) -> None:
        self.wire = wire
        self._workspace = workspace

    @cached_property
    def text(self) -> str:
        lines = ["".join(map(self._leaf_text, line)) for line in self._lines]
        names = (file.get("name", "This file was deleted.") for file in self.wire.get("files", ()))
        return "\n".join([*lines, *names])

    @cached_property
    def links(self) -> list[str]:
        return [leaf["url"] for line in self._lines for leaf in line if "url" in leaf]

    @cached_property
    def mentions(self) -> frozenset[str]:
        lines = [*self._lines, *_rich_lines(mrkdwn.parse(self.wire.get("text", "")))]
        leaves = (leaf for line in lines for leaf in line if leaf["type"] in _MENTION_FIELDS)
        return frozenset(leaf[_MENTION_FIELDS[leaf["type"]]] for leaf in leaves)

    @cached_property
    def _lines(self) -> list[list[Json]]:
        return [line for block in shown_blocks(self.wire) for line in self._lines_of(block)]

    def _lines_of(self, node: Json) -> Iterator[list[Json]]:
        if node["type"] == "rich_text":
            yield from _rich_lines(node["elements"])
        elif node["type"] == "raw_text":
            yield [{"type": "text", "text": node["text"]}]
        elif node["type"] == "table":
            for row in node["rows"]:
                cells = ([leaf for line in self._lines_of(cell) for leaf in line] for cell in row)
                yield [leaf for cell in cells for leaf in ({"type": "text", "text": " | "}, *cell)][1:]
        elif node["type"] in ("plain_text", "mrkdwn", "markdown"):
            yield from _rich_lines(rich_text_of(node, self._workspace))
        elif node["type"] == "button" and "url" in node:
            yield [{"type": "link", "url": node["url"], "text": label_of(node["text"])}]
        else:
            single = (node.get(key) for key in ("label", "text", "placeholder", "hint"))
            for child in (*single, *node.get("fields", ()), *node.get("elements", ()), node.get("accessory")):
                if child:
                    yield from self._lines_of(child)

    def _leaf_text(self, leaf: Json) -> str:
        match leaf["type"]:
            case "user" | "usergroup" | "broadcast":
                return f"@{self._workspace.name_of(leaf[_MENTION_FIELDS[leaf['type']]])}"
            case "channel":
                return f"#{self._workspace.name_of(leaf['channel_id'])}"
            case "emoji":
                return f":{leaf['name']}:"
            case "date":
                return str(leaf.get("fallback", leaf["timestamp"]))
            case _:
                return str(leaf.get("text") or leaf["url"])


def _rich_lines(elements: list[Json]) -> Iterator[list[Json]]:
    for element in elements:
        if element["type"] != "rich_text_list":
            yield element["elements"]
            continue
        for number, item in enumerate(element["elements"], element.get("offset", 0) + 1):
            marker = f"{number}. " if element["style"] == "ordered" else "• "
            yield [{"type": "text", "text": marker}, *item["elements"]]
