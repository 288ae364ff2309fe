"""Slack's markup: how it is escaped, what gets linked, and its reading as rich text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ..state.model import Json
from ..state.workspace import Workspace

EMOJI: dict[str, str] = json.loads(Path(__file__).with_name("emoji.json").read_text("utf-8"))
BROADCASTS = ("here", "channel", "everyone")

_CONTROL = r"<(?:[@#!][^<>]+|[a-zA-Z][a-zA-Z0-9+.-]*:[^<>\s|]+(?:\|[^<>]*)?)>"
_CONTROL_SPLIT = re.compile(f"({_CONTROL})")
_BARE_AMPERSAND = re.compile(r"&(?!amp;|lt;|gt;)")
_LINKABLE = re.compile(
    r"(?P<url>https?://(?:(?!&[lg]t;)[^\s<>|`])*(?:(?!&[lg]t;)[^\s<>|`.,;:!?)\]'\"*_~]))"
    r"|(?<![\w.+-])(?P<email>[\w.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
    r"|(?<![\w./@-])(?P<domain>(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|io|dev|ai|co|app|edu|gov|py|sh|md))"
    r"(?![\w(-])"
    r"|(?<![\w/&])(?P<name>[@#][a-z0-9](?:[\w.-]*[a-z0-9])?)",
    re.IGNORECASE,
)
_STYLES = {"*": "bold", "_": "italic", "~": "strike"}
_INLINE = re.compile(
    rf"(?P<control>{_CONTROL})"
    r"|`(?P<code>[^`\n]+)`"
    r"|:(?P<emoji>[a-z0-9_+-]+):"
    rf"|(?<![^\W_])(?P<mark>[*_~])(?!\s|(?P=mark))(?P<styled>(?:{_CONTROL}|[^\n<]){{1,3000}}?)(?<!\s)"
    r"(?P=mark)(?![^\W_])"
)
_FENCE = re.compile(r"```\n?(.+?)\n?```", re.DOTALL)
_QUOTE = re.compile(r"((?:^&gt;.*(?:\n|$))+)", re.MULTILINE)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def as_stored(text: str, *, markup: bool) -> str:
    """Escape what the sender left bare, as Slack does. Control forms survive only in markup."""
    text = _BARE_AMPERSAND.sub("&amp;", text)
    parts = _CONTROL_SPLIT.split(text) if markup else [text]
    parts[::2] = [part.replace("<", "&lt;").replace(">", "&gt;") for part in parts[::2]]
    return "".join(parts)


def autolink(text: str, workspace: Workspace, *, names: bool = True, urls: bool = True) -> str:
    """Turn the bare addresses and names in escaped text into control forms."""

    def link(match: re.Match[str]) -> str:
        found = match[0]
        if match["name"]:
            return _named(found, workspace) if names else found
        if not urls:
            return found
        if match["url"]:
            return f"<{found}>"
        return f"<{'mailto:' if match['email'] else 'http://'}{found}|{found}>"

    parts = _CONTROL_SPLIT.split(text)
    parts[::2] = [_LINKABLE.sub(link, part) for part in parts[::2]]
    return "".join(parts)


def _named(typed: str, workspace: Workspace) -> str:
    name = typed[1:].lower()
    if typed.startswith("#"):
        channel = workspace.channel_named(name)
        return f"<#{channel.id}|{name}>" if channel else typed
    if name in BROADCASTS:
        return f"<!{name}>"
    for user in list(workspace.users.values()):
        if user.name == name:
            return f"<@{user.id}>"
    for group in list(workspace.groups.values()):
        if group.handle == name:
            return f"<!subteam^{group.id}|@{name}>"
    return typed


def parse(text: str) -> list[Json]:
    """Wire text as the elements of a rich_text block."""
    elements: list[Json] = []

    def add(kind: str, leaves: Iterator[Json]) -> None:
        if found := list(leaves):
            elements.append({"type": f"rich_text_{kind}", "elements": found})

    for position, part in enumerate(_FENCE.split(text)):
        if position % 2:
            add("preformatted", _literal(part, {}))
            continue
        for inner, lines in enumerate(_QUOTE.split(part)):
            if inner % 2:
                add("quote", _inline(re.sub(r"(?m)^&gt; ?", "", lines).strip("\n"), {}))
            else:
                add("section", _inline(lines.strip("\n"), {}))
    return elements


def _inline(text: str, style: Json) -> Iterator[Json]:
    end = 0
    for match in _INLINE.finditer(text):
        if match["emoji"] and match["emoji"] not in EMOJI:
            continue
        yield from _literal(text[end : match.start()], style)
        end = match.end()
        if match["emoji"]:
            yield {"type": "emoji", "name": match["emoji"]}
        elif match["code"]:
            yield from _literal(match["code"], {**style, "code": True})
        elif match["mark"] and _STYLES[match["mark"]] not in style:
            yield from _inline(match["styled"], {**style, _STYLES[match["mark"]]: True})
        else:
            yield from _literal(match[0], style)
    yield from _literal(text[end:], style)


def _literal(text: str, style: Json) -> Iterator[Json]:
    """Text with no styles of its own. Control forms work even here."""
    for position, part in enumerate(_CONTROL_SPLIT.split(text)):
        if part:
            leaf = _control(part[1:-1]) if position % 2 else {"type": "text", "text": unescape(part)}
            yield {**leaf, "style": style} if style else leaf


def _control(form: str) -> Json:
    target, _, label = (unescape(part) for part in form.partition("|"))
    sigil, name = target[0], target[1:]
    if sigil == "@":
        return {"type": "user", "user_id": name}
    if sigil == "#":
        return {"type": "channel", "channel_id": name}
    if sigil != "!":
        return {"type": "link", "url": target, **({"text": label} if label else {})}
    if name in BROADCASTS:
        return {"type": "broadcast", "range": name}
    if name.startswith("subteam^"):
        return {"type": "usergroup", "usergroup_id": name.removeprefix("subteam^")}
    if date := re.match(r"date\^(\d{1,12})\^([^^]+)", name):
        return {"type": "date", "timestamp": int(date[1]), "format": date[2], "fallback": label}
    return {"type": "text", "text": f"<{label or name}>"}


# What Slack's client makes of the text that a person types.

_VARIATION_SELECTOR = "\ufe0f"
_SHORTCODES = {glyph.rstrip(_VARIATION_SELECTOR): name for name, glyph in reversed(EMOJI.items())}
_GLYPH = re.compile(f"({'|'.join(map(re.escape, _SHORTCODES))}){_VARIATION_SELECTOR}?")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)


def to_wire(typed: str, workspace: Workspace) -> str:
    text = _GLYPH.sub(lambda match: f":{_SHORTCODES[match[1]]}:", escape(typed.strip()))
    # In code, names stay as typed, but addresses are still linked.
    return "".join(
        autolink(part, workspace, names=position % 2 == 0) for position, part in enumerate(_CODE.split(text))
    )


def from_wire(text: str, workspace: Workspace) -> str:
    """A message as its author finds it when they edit it."""

    def as_typed(control: re.Match[str]) -> str:
        target, _, label = control[1].partition("|")
        if target[0] in "@#!":
            return target[0].replace("!", "@") + workspace.name_of(target[1:].removeprefix("subteam^"))
        return label or target

    return unescape(re.sub(r"<([^<>|][^<>]*)>", as_typed, text))
