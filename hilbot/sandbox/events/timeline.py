"""Posting, changing and deleting messages, each with the event that Slack sends for it."""

import asyncio

from ..blocks.reading import controls_of, is_open_card
from ..state.model import (
    APP_ID,
    BOT_ID,
    BOT_NAME,
    BOT_USER_ID,
    TEAM_ID,
    Channel,
    File,
    Json,
    Notice,
    Post,
    User,
    media_type,
)
from ..state.workspace import Workspace
from .delivery import Delivery

FROM_BOT = {
    "user": BOT_USER_ID,
    "bot_id": BOT_ID,
    "app_id": APP_ID,
    "bot_profile": {"id": BOT_ID, "app_id": APP_ID, "name": BOT_NAME, "team_id": TEAM_ID},
}


class Timeline:
    """Each change returns a future, which says whether the bot acknowledged its event."""

    def __init__(self, workspace: Workspace, delivery: Delivery) -> None:
        self._workspace = workspace
        self._delivery = delivery

    def post(
        self, channel: Channel, content: Json, *, thread_ts: str = "", broadcast: bool = False
    ) -> tuple[Post, asyncio.Future[bool]]:
        wire = {"type": "message", "ts": self._workspace.new_ts(), "team": TEAM_ID, **content}
        # With its parent gone, a reply lands in the channel, and Slack says nothing of it.
        if parent := self._workspace.post_at(channel, thread_ts):
            root = self._workspace.posts[parent.root_ts]
            wire |= {"thread_ts": root.ts, "parent_user_id": root.wire["user"]}
            if broadcast:
                wire |= {"subtype": "thread_broadcast", "root": root.wire}
                del wire["team"], wire["parent_user_id"]
        post = Post(channel, wire)
        self._workspace.add(post)
        post.event = self._event(channel, wire)
        return post, self._changed(post, post.event)

    def change(self, post: Post, wire: Json) -> asyncio.Future[bool]:
        before = self._workspace.wire_of(post)
        if any(controls_of(post.wire.get("blocks", []))):
            post.earlier.append(post.wire)
        post.wire = wire
        if isinstance(post, Notice):
            return self._changed_privately()
        change = self._hidden("message_changed", before, message=self._workspace.wire_of(post))
        return self._changed(post, self._event(post.channel, change))

    def delete(self, post: Post) -> asyncio.Future[bool]:
        post.deleted = True
        if isinstance(post, Notice):
            return self._changed_privately()
        if post.channel.replies.get(post.ts):
            tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
            return self.change(post, {"type": "message", "ts": post.ts, "hidden": True, **tombstone})
        self._workspace.remove(post)
        deletion = self._hidden("message_deleted", post.wire, deleted_ts=post.ts)
        acknowledged = self._changed(post, self._event(post.channel, deletion))
        root = self._workspace.posts.get(post.root_ts)
        if root and root.deleted and not post.channel.replies[root.ts]:
            self.delete(root)
        return acknowledged

    def notify(self, user: User, channel: Channel, content: Json, thread_ts: str = "") -> Notice:
        wire = {"type": "message", "ts": self._workspace.new_ts(), **FROM_BOT, **content}
        if thread_ts:
            wire["thread_ts"] = thread_ts
        # Slack accepts a notice for a thread that has no replies yet, and never shows it.
        notice = Notice(channel, wire, shown=not thread_ts or bool(channel.replies.get(thread_ts)))
        self._workspace.notices[user.id].append(notice)
        self._workspace.changes.announce()
        return notice

    def file_deleted(self, file: File) -> None:
        if "files:read" in self._workspace.scopes:
            event = {"type": "file_deleted", "file_id": file.id, "event_ts": self._workspace.new_ts()}
            self._delivery.emit(self._delivery.wrap(event))

    def describe(self, file: File) -> Json:
        return {
            "id": file.id,
            "name": file.name,
            "title": file.name,
            "mimetype": media_type(file),
            "size": len(file.content or b""),
            "mode": "hosted",
            "is_external": False,
            "url_private": f"{self._workspace.url}files-pri/{file.id}",
            "url_private_download": f"{self._workspace.url}files-pri/{file.id}/download",
            "permalink": f"{self._workspace.url}files/{file.id}",
        }

    def _hidden(self, subtype: str, before: Json, **fields: object) -> Json:
        ts = self._workspace.new_ts()
        return {
            "type": "message",
            "subtype": subtype,
            "hidden": True,
            "ts": ts,
            "previous_message": before,
        } | fields

    def _event(self, channel: Channel, fields: Json) -> Json | None:
        if not channel.has_bot or channel.scope("history") not in self._workspace.scopes:
            return None
        event = {**fields, "channel": channel.id, "channel_type": channel.kind, "event_ts": fields["ts"]}
        shared = self._workspace.is_shared(channel)
        if shared and "files" in event:  # In Slack Connect, the app must ask files.info for the rest.
            stub = {"mode": "file_access", "file_access": "check_file_info"}
            event["files"] = [{"id": file["id"], **stub} for file in event["files"]]
        return self._delivery.wrap(event, shared=shared)

    def _changed_privately(self) -> asyncio.Future[bool]:
        """Slack sends no event about an ephemeral message."""
        self._workspace.changes.announce()
        return self._delivery.emit(None)

    def _changed(self, post: Post, event: Json | None) -> asyncio.Future[bool]:
        if post.by_bot and not post.deleted and is_open_card(post.wire):
            self._workspace.cards[post.ts] = post
        else:
            self._workspace.cards.pop(post.ts, None)
        self._workspace.changes.announce(post)
        return self._delivery.emit(event)
