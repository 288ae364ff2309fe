"""The Web API methods that write messages, and read them back."""

import re
import time
from bisect import bisect_left, bisect_right

from ..blocks.schema import length
from ..events.timeline import FROM_BOT, Timeline
from ..state.model import ApiError, Channel, Json, Post
from ..state.workspace import Workspace
from .arguments import Arguments, continuing_at
from .content import message_content, metadata_of

# The Web API methods that write messages.

MOST_UPDATED_TEXT = 4000


class ChatApi:
    def __init__(self, workspace: Workspace, timeline: Timeline) -> None:
        self._workspace = workspace
        self._timeline = timeline

    def post_message(self, arguments: Arguments) -> Json:
        channel = self._destination(arguments.required("channel"))
        content = {**FROM_BOT, **message_content(arguments, self._workspace)}
        if metadata := metadata_of(arguments):
            content["metadata"] = metadata
        post, _ = self._timeline.post(
            channel, content, thread_ts=thread_ts_of(arguments), broadcast=arguments.flag("reply_broadcast")
        )
        return {"channel": channel.id, "ts": post.ts, "message": post.wire}

    def update(self, arguments: Arguments) -> Json:
        post = self._find(arguments, "ts")
        if not post.by_bot:
            raise ApiError("cant_update_message")
        if post.channel.archived:
            raise ApiError("is_inactive")
        if length(arguments.text("text")) > MOST_UPDATED_TEXT:
            raise ApiError("msg_too_long")
        self._rewrite(post, arguments)
        return {"channel": post.channel.id, "ts": post.ts, "text": post.wire["text"], "message": post.wire}

    def delete(self, arguments: Arguments) -> Json:
        post = self._find(arguments, "ts")
        if not post.by_bot:
            raise ApiError("cant_delete_message")
        self._timeline.delete(post)
        return {"channel": post.channel.id, "ts": post.ts}

    def post_ephemeral(self, arguments: Arguments) -> Json:
        channel = self._destination(arguments.required("channel"))
        user = self._workspace.users.get(arguments.required("user"))
        if user is None or not channel.includes(user.id):
            raise ApiError("user_not_in_channel" if user else "user_not_found")
        content = message_content(arguments, self._workspace)
        return {
            "message_ts": self._timeline.notify(user, channel, content, thread_ts_of(arguments)).wire["ts"]
        }

    def get_permalink(self, arguments: Arguments) -> Json:
        post = self._find(arguments, "message_ts")
        return {"channel": post.channel.id, "permalink": self._workspace.permalink(post)}

    def respond(self, key: str, arguments: Arguments) -> Json:
        """A post to a `response_url`."""
        target = self._workspace.response_urls.get(key)
        if target is None or time.monotonic() > target.expires:
            raise ApiError("expired_url")
        if not target.uses_left:
            raise ApiError("used_url")
        target.uses_left -= 1
        source = target.source
        deleting = arguments.flag("delete_original")
        # After a click, the answer overwrites the message unless it says otherwise.
        if source and (deleting or arguments.flag("replace_original", default=True)):
            if source.deleted:
                raise ApiError("message_not_found")
            if deleting:
                self._timeline.delete(source)
            else:
                self._rewrite(source, arguments)
            return {}
        content, thread_ts = message_content(arguments, self._workspace), thread_ts_of(arguments)
        if arguments.text("response_type") == "in_channel":
            self._timeline.post(target.channel, {**FROM_BOT, **content}, thread_ts=thread_ts)
        else:
            self._timeline.notify(target.user, target.channel, content, thread_ts)
        return {}

    def _destination(self, reference: str) -> Channel:
        channel = self._workspace.find_channel(reference)
        # A private channel cannot be reached by its name.
        if channel is None or (channel.kind == "group" and reference != channel.id):
            raise ApiError("channel_not_found")
        self._workspace.visible_channel(channel.id)
        if "chat:write.public" in self._workspace.scopes and not channel.archived:
            return channel
        return writable(channel)

    def _find(self, arguments: Arguments, ts_name: str) -> Post:
        channel = self._workspace.visible_channel(arguments.required("channel"))
        post = self._workspace.post_at(channel, arguments.required(ts_name))
        if post is None or post.deleted:
            raise ApiError("message_not_found")
        return post

    def _rewrite(self, post: Post, arguments: Arguments) -> None:
        wire = {key: value for key, value in post.wire.items() if key not in ("blocks", "metadata")}
        wire |= message_content(arguments, self._workspace)
        if arguments.structure("attachments") == []:  # They stay unless they are cleared.
            wire.pop("attachments", None)
        metadata = metadata_of(arguments)
        if kept := post.wire.get("metadata") if metadata is None else metadata:
            wire["metadata"] = kept
        self._timeline.change(post, wire)


def writable(channel: Channel) -> Channel:
    if channel.archived:
        raise ApiError("is_archived")
    if not channel.has_bot:
        raise ApiError("not_in_channel")
    return channel


def thread_ts_of(arguments: Arguments) -> str:
    thread_ts = arguments.text("thread_ts")
    if thread_ts and not re.fullmatch(r"\d{10}\.\d{6}", thread_ts):
        raise ApiError("invalid_thread_ts")
    return thread_ts


# The Web API methods that read messages back.


class HistoryApi:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def history(self, arguments: Arguments) -> Json:
        index = self._readable(arguments).timeline
        start, end = _window(index, arguments)
        if cursor := arguments.cursor():
            end = min(end, bisect_right(index, cursor))
        first = max(start, end - arguments.limit(100, 999))
        return self._page(index[first:end][::-1], index[first - 1] if first > start else None, arguments)

    def replies(self, arguments: Arguments) -> Json:
        channel, ts = self._readable(arguments), arguments.required("ts")
        if not self._workspace.post_at(channel, ts):
            raise ApiError("thread_not_found")
        index = channel.replies.get(ts, [])
        start, end = _window(index, arguments)
        if cursor := arguments.cursor():
            start = max(start, bisect_left(index, cursor))
        last = min(end, start + arguments.limit(1000, 1000))
        # Slack may repeat the parent on any page, whatever the filter, so the sandbox always does.
        return self._page([ts, *index[start:last]], index[last] if last < end else None, arguments)

    def _readable(self, arguments: Arguments) -> Channel:
        channel = self._workspace.visible_channel(arguments.required("channel"))
        self._workspace.require_scope(channel.scope("history"))
        if not channel.has_bot:
            raise ApiError("not_in_channel")
        return channel

    def _page(self, page: list[str], following: str | None, arguments: Arguments) -> Json:
        messages = [self._workspace.wire_of(self._workspace.posts[ts]) for ts in page]
        if not arguments.flag("include_all_metadata"):
            messages = [_without_payload(message) for message in messages]
        return {"messages": messages, "has_more": following is not None, **continuing_at(following)}


def _without_payload(message: Json) -> Json:
    if "metadata" not in message:
        return message
    return {**message, "metadata": {"event_type": message["metadata"]["event_type"]}}


def _window(index: list[str], arguments: Arguments) -> tuple[int, int]:
    inclusive = arguments.flag("inclusive")
    oldest, latest = _bound(arguments, "oldest"), _bound(arguments, "latest")
    start = (bisect_left if inclusive else bisect_right)(index, oldest) if oldest else 0
    end = (bisect_right if inclusive else bisect_left)(index, latest) if latest else len(index)
    return start, end


def _bound(arguments: Arguments, name: str) -> str | None:
    """Padded to the width of a `ts`, so that it compares as a string."""
    if not (value := arguments.text(name)):
        return None
    if not (match := re.fullmatch(r"(\d{1,10})(?:\.(\d+))?", value)):
        raise ApiError(f"invalid_ts_{name}")
    return f"{match[1]:0>10}.{(match[2] or '')[:6]:0<6}" if float(value) else None
