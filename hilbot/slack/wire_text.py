"""Text as Slack carries it: https://docs.slack.dev/messaging/formatting-message-text"""

import re

from ..core.parsing.grammar import is_talk

_CONTROL = re.compile(r"<([^<>|]++)(?:\|([^<>]*+))?>")
_MENTION = re.compile(r"<(?:@|!(?:subteam\^|here|channel|everyone))")
_SURROGATE = re.compile("[\ud800-\udfff]")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def typed_text(wire_text: str, bot_id: str) -> str:
    """What the person typed, before Slack linked and escaped it, and without a leading mention of the bot."""
    text = _CONTROL.sub(_unwrapped, _without_bot_mention(wire_text, bot_id))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return _SURROGATE.sub("\ufffd", text).replace("\u00a0", " ").strip()


def is_aside(wire_text: str, bot_id: str) -> bool:
    """Whether this is talk between people. What follows a mention of the bot is meant for the bot."""
    text = _without_bot_mention(wire_text, bot_id)
    return is_talk(text) or (text == wire_text.lstrip() and bool(_MENTION.match(text.lstrip("*_"))))


def _without_bot_mention(wire_text: str, bot_id: str) -> str:
    # A colon straight after the mention is punctuation, unless it opens an emoji.
    mention = rf"<@{re.escape(bot_id)}(?:\|[^<>]*)?>(?:,|:(?![\w+-]+:))?\s*"
    text = wire_text.lstrip()
    return text[found.end() :] if (found := re.match(mention, text)) else text


def _unwrapped(control: re.Match[str]) -> str:
    target, label = control[1], control[2]
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or "@" + target[1:].removeprefix("subteam^")
    if not label:
        return target.removeprefix("mailto:")
    if target.startswith("tel:") or target in (label, f"http://{label}", f"mailto:{label}"):
        return label  # Slack made this link by itself.
    return f"{label} ({target})"
