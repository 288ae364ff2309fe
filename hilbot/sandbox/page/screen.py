"""What one browser tab shows, as the JSON that the page draws."""

import re
from collections import Counter
from dataclasses import asdict
from typing import Any

from ..api.arguments import Arguments
from ..blocks import mrkdwn
from ..blocks.reading import Reading, label_of, rich_text_of, shown_blocks
from ..events.delivery import Delivery
from ..state.model import BOT_USER_ID, Channel, File, Json, Post, User, image_type
from ..state.workspace import Workspace

MESSAGES_AT_FIRST = 100
GIST_LENGTH = 120


class Screen:
    def __init__(self, workspace: Workspace, delivery: Delivery) -> None:
        self._workspace = workspace
        self._delivery = delivery
        self._contents: dict[Post, tuple[Json, Json]] = {}

    def draw(self, place: Arguments) -> Json:
        """`place` names a person, a channel and a thread. Whatever is unknown gives way to a default."""
        workspace = self._workspace
        people = {user.id: user for user in list(workspace.users.values()) if user.id != BOT_USER_ID}
        me = people.get(place.text("person")) or next(iter(people.values()))
        dm = workspace.dm(me)
        channels = {c.id: c for c in list(workspace.channels.values()) if c.includes(me.id)}
        wanted = place.text("channel")
        channel = workspace.channels.get(wanted)
        # A public channel can be read without joining it.
        if channel is None or not (channel.kind == "channel" or channel.id in channels):
            # After a change of person, the same place is the new person's own DM.
            channel = dm if wanted.startswith("D") else next(iter(channels.values()))
        cards = [post for _, post in sorted(workspace.cards.items()) if post.channel.id in channels]
        waiting = Counter(post.channel.id for post in cards)
        opened = workspace.post_at(channel, place.text("thread"))
        modal, home = workspace.modal_on_screen.get(me.id), workspace.homes.get(me.id)
        return {
            "url": workspace.url,
            "connected": self._delivery.receivers > 0,
            "me": asdict(me),
            "people": [asdict(user) for user in people.values()],
            "channels": [self._channel(each) | {"waiting": waiting[each.id]} for each in channels.values()],
            "newest_card": {"channel": cards[-1].channel.id, "thread": cards[-1].root_ts} if cards else None,
            "channel": self._channel(channel)
            | {"joined": channel.id in channels}
            | self._timeline(me, channel, place),
            "thread": opened and self._thread(me, channel, opened.root_ts),
            "modal": modal and displayed(modal.wire, workspace),
            "home": displayed(home, workspace) if place.flag("home") else None,
        }

    def _channel(self, channel: Channel) -> Json:
        return {
            "id": channel.id,
            "name": channel.name,
            "kind": channel.kind,
            "archived": channel.archived,
            "has_bot": channel.has_bot,
        }

    def _timeline(self, me: User, channel: Channel, place: Arguments) -> Json:
        shown = channel.timeline[-MESSAGES_AT_FIRST * max(1, place.number("pages", 1)) :]
        messages = [self._message(me, self._workspace.posts[ts]) for ts in shown]
        return {
            "messages": _in_order(messages + self._notices(me, channel, None)),
            "has_earlier": len(shown) < len(channel.timeline),
        }

    def _thread(self, me: User, channel: Channel, root_ts: str) -> Json:
        messages = [self._message(me, post) for post in self._workspace.thread(channel, root_ts)]
        return {"ts": root_ts, "messages": _in_order(messages + self._notices(me, channel, root_ts))}

    def _notices(self, me: User, channel: Channel, thread_ts: str | None) -> list[Json]:
        return [
            {**self._content(notice), "private": True, "version": len(notice.earlier)}
            for notice in self._workspace.notices[me.id]
            if notice.shown
            and not notice.deleted
            and notice.channel is channel
            and notice.wire.get("thread_ts") == thread_ts
        ]

    def _message(self, me: User, post: Post) -> Json:
        workspace = self._workspace
        message = self._content(post) | {
            "channel": post.channel.id,
            "thread": post.root_ts,
            "version": len(post.earlier),
            "deleted": post.deleted,
            "waiting": post.ts in workspace.cards,
        }
        if post.wire["user"] == me.id:
            message["typed"] = mrkdwn.from_wire(post.wire["text"], workspace)
        if post.wire.get("subtype") == "thread_broadcast":
            message["root_gist"] = self._content(workspace.posts[post.root_ts])["gist"]
        if replies := post.channel.replies.get(post.ts):
            authors = dict.fromkeys(workspace.posts[ts].wire["user"] for ts in replies)
            message["replies"] = {
                "count": len(replies),
                "latest": replies[-1],
                "waiting": any(ts in workspace.cards for ts in replies),
                "authors": [asdict(workspace.users[author]) for author in list(authors)[:4]],
            }
        return message

    def _content(self, source: Post) -> Json:
        """Kept until the message changes, as reading markup is most of the cost of a screen."""
        wire, workspace = source.wire, self._workspace
        if source not in self._contents or self._contents[source][0] is not wire:
            author = workspace.users.get(wire["user"])
            gist = Reading({"text": wire["text"]} if wire["text"] else wire, workspace).text
            content = {
                "ts": wire["ts"],
                "author": author and asdict(author),
                "via_app": "bot_id" in wire,
                "edited": "edited" in wire,
                "gist": " ".join(gist.split())[:GIST_LENGTH],
                "blocks": displayed(shown_blocks(wire), workspace),
                "files": [
                    displayed_file(workspace.files[file["id"]])
                    for file in wire.get("files", ())
                    if file["id"] in workspace.files
                ],
            }
            self._contents[source] = (wire, content)
        return self._contents[source][1]


def _in_order(messages: list[Json]) -> list[Json]:
    return sorted(messages, key=lambda message: message["ts"])


# Blocks made ready for the page: markup is read here, so the page and the test API cannot disagree.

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
