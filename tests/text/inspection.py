"""Reads drawn blocks, and holds them to Slack's limits."""

import json
import re

from slack_sdk.models.blocks import Block

from hilbot.sandbox.api.content import message_blocks, view_content

_BOT_DATE = re.compile(r"<!date\^\d+\^(\{date_short_pretty\} at \{time\}|\{ago\})\|[\d: -]+UTC>")
_BOT_LINK = re.compile(r"<#C1>|<(https://[^|>]+)\|[\w #]+>")
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def nodes(tree, *types):
    """Every object in `tree`, or those of the given types."""
    if isinstance(tree, dict):
        found = [tree] if not types or tree.get("type") in types else []
        return found + nodes(list(tree.values()), *types)
    return [node for item in tree for node in nodes(item, *types)] if isinstance(tree, list) else []


def words(tree):
    """What a reader sees, with a line for each paragraph and label."""
    if isinstance(tree, list):
        return "".join(map(words, tree))
    if not isinstance(tree, dict):
        return ""
    if tree.get("type") in ("text", "link"):
        return tree["text"]
    if tree.get("type") in ("plain_text", "mrkdwn"):
        return tree["text"] + "\n"
    inner = words(list(tree.values()))
    return inner if inner.endswith("\n") or not inner else inner + "\n"


def buttons(tree):
    return [button["text"]["text"] for button in nodes(tree, "button")]


def assert_sound_message(drawn, *, pings=(), links=()):
    message_blocks(drawn.blocks)  # The sandbox raises what Slack would answer.
    assert 0 < len(drawn.text.encode("utf-16-le")) // 2 <= 4000  # The limit of chat.update.
    _assert_only(pings, drawn.text)
    _assert_sound(drawn.blocks, pings, links)


def assert_sound_view(view, *, pings=(), links=()):
    view_content(view, view["type"])
    _assert_sound(view["blocks"], pings, links)


def _assert_sound(blocks, pings, links):
    # A second opinion, from rules that this project did not write.
    assert len([block.to_dict() for block in Block.parse_all(blocks) if block]) == len(blocks)
    assert not nodes(blocks, "user", "usergroup", "broadcast", "channel", "markdown", "image")
    assert {node["url"] for node in nodes(blocks) if "url" in node} <= set(links)
    for text in nodes(blocks, "mrkdwn"):
        assert text["verbatim"] is True
        assert {link for link in _BOT_LINK.findall(text["text"]) if link} <= set(links)
        _assert_only(pings, _BOT_LINK.sub("", _BOT_DATE.sub("", text["text"])))
    for text in nodes(blocks, "plain_text"):
        _assert_only((), text["text"])
    assert not _UNSEEN.search(words(blocks))
    json.dumps(blocks, ensure_ascii=False).encode()  # Raises for a lone surrogate.


def _assert_only(pings, text):
    assert "<" not in re.sub(r"<(?:@|!subteam\^)(\w+)>", lambda m: "" if m[1] in pings else m[0], text)
