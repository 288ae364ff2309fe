"""Text as Slack carries it: https://docs.slack.dev/messaging/formatting-message-text"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..core.replies import is_talk, parse_reply, with_glyphs

_CONTROL = re.compile(r"<([^<>|]++)(?:\|([^<>]*+))?>")
_MENTION = re.compile(r"<(?:@|!(?:subteam\^|here|channel|everyone))")
_SURROGATE = re.compile("[\ud800-\udfff]")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def typed_in(message: Mapping[str, Any], bot_id: str, names: Mapping[str, str]) -> str:
    """What the person meant: their text and tables, with emoji, and with `names` for mentioned ids."""
    blocks = message.get("blocks")
    drawn = dict(_emoji_in(blocks)) if blocks else None
    text = with_glyphs(typed_text(message.get("text") or "", bot_id, names), drawn)
    return "\n\n".join(filter(None, [text, *(_table_text(table) for table in tables_in(message))]))


def root_author(reply: Mapping[str, Any]) -> str | None:
    """Who began the thread. A reply that is also sent to the channel says so in another place."""
    author: str | None = reply.get("parent_user_id") or (reply.get("root") or {}).get("user")
    return author


def typed_text(wire_text: str, bot_id: str, names: Mapping[str, str] | None = None) -> str:
    """What the person typed, before Slack linked and escaped it, and without a leading mention of the bot."""
    text = _CONTROL.sub(partial(_unwrapped, names or {}), _without_bot_mention(wire_text, bot_id))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return _SURROGATE.sub("\ufffd", text).replace("\u00a0", " ").strip()


def is_aside(wire_text: str, bot_id: str) -> bool:
    """Whether this is talk between people. "@here stop run" is not, as it must get its Stop run button."""
    text = _without_bot_mention(wire_text, bot_id)
    return is_talk(text) or (is_for_others(wire_text, bot_id) and not parse_reply(text).mentions_stop)


def is_for_others(wire_text: str, bot_id: str) -> bool:
    """Whether it opens with a mention. What follows a mention of the bot is meant for the bot."""
    text = _without_bot_mention(wire_text, bot_id)
    return text == wire_text.lstrip() and bool(_MENTION.match(text.lstrip("*_")))


def _without_bot_mention(wire_text: str, bot_id: str) -> str:
    # A colon straight after the mention is punctuation, unless it opens an emoji.
    mention = rf"<@{re.escape(bot_id)}(?:\|[^<>]*)?>(?:,|:(?![\w+-]+:))?\s*"
    text = wire_text.lstrip()
    return text[found.end() :] if (found := re.match(mention, text)) else text


def _emoji_in(elements: list[Any]) -> Iterator[tuple[str, str | None]]:
    """Each emoji that rich text draws. A workspace's own has no glyph, and a skin tone follows its name."""
    for element in elements:
        if element.get("type") == "emoji":
            points = (
                [] if "skin_tone" in element else re.findall("[0-9a-f]{2,5}", element.get("unicode") or "")
            )
            yield element["name"], "".join(chr(int(point, 16)) for point in points) or None
        yield from _emoji_in(element.get("elements") or [])


def _unwrapped(names: Mapping[str, str], control: re.Match[str]) -> str:
    target, label = control[1], control[2]
    if target[0] in "@#":
        return target[0] + (label or escape(names.get(target[1:], target[1:])))
    if target[0] == "!":
        group = target[1:].removeprefix("subteam^")
        return label or "@" + escape(names.get(group, group))
    if not label:
        return target.removeprefix("mailto:")
    if target.startswith("tel:") or target in (label, f"http://{label}", f"mailto:{label}"):
        return label  # Slack made this link by itself.
    return f"{label} ({target})"


# What a message holds beside its text. Slack puts a pasted table in an attachment, and not in `text`.

_HOLDERS = ("rich_text", "rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted")


def tables_in(message: Mapping[str, Any]) -> list[Any]:
    holders = [message, *(message.get("attachments") or ())]
    return [block for each in holders for block in each.get("blocks") or () if block.get("type") == "table"]


def has_unreadable_part(message: Mapping[str, Any]) -> bool:
    """Whether it shows more than `typed_in` gives, apart from files and the previews of its links."""
    text = message.get("text") or ""
    for attachment in message.get("attachments") or ():
        links = (attachment.get(name) for name in ("original_url", "from_url", "app_unfurl_url"))
        is_preview = any(link and escape(link) in text for link in links)
        if not is_preview and {block.get("type") for block in attachment.get("blocks") or ()} != {"table"}:
            return True
    cells = (cell for table in tables_in(message) for row in table.get("rows") or () for cell in row)
    return any(None in _pieces(cell) for cell in cells)


def _table_text(table: Mapping[str, Any]) -> str:
    def text_of(cell: Any) -> str:
        return " ".join("".join(filter(None, _pieces(cell))).split()).replace("|", "\\|")

    rows = (f"| {' | '.join(map(text_of, row))} |" for row in table.get("rows") or ())
    return _SURROGATE.sub("\ufffd", "\n".join(rows))


def _pieces(part: Any) -> Iterator[str | None]:
    """A cell's text. None stands for something that has none."""
    match part:
        case None:
            return
        case {"type": kind, "elements": elements} if kind in _HOLDERS:
            yield from (piece for element in elements for piece in _pieces(element))
            yield " "
        case {"type": "link", "url": url}:
            yield url if part.get("text") in (None, url) else f"{part['text']} ({url})"
        case {"type": "text", "text": text, "style": {"strike": True}}:
            yield f"~{text}~"
        case {"text": str(text)}:
            yield text
        case {"type": "raw_number", "value": number}:
            yield str(number)
        case {"type": "emoji", "name": name}:
            yield next(_emoji_in([part]))[1] or f":{name}:"
        case {"user_id": id} | {"usergroup_id": id} | {"range": id}:
            yield f"@{id}"
        case {"channel_id": id}:
            yield f"#{id}"
        case _:
            yield None
