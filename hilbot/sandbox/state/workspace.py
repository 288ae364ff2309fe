"""All of the sandbox's state, indexed so that nothing scans it."""

import asyncio
import itertools
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from .model import (
    BOT_NAME,
    BOT_USER_ID,
    ApiError,
    Channel,
    File,
    Group,
    Json,
    Notice,
    OpenView,
    Post,
    ResponseUrl,
    Trigger,
    User,
)

T = TypeVar("T")


# Waking whoever waits for the workspace to change.

Watcher = Callable[[Post | None], None]


class Changes:
    def __init__(self) -> None:
        self._watchers: set[Watcher] = set()

    def announce(self, post: Post | None = None) -> None:
        """Name the post that changed, so that nobody has to search for it."""
        for watcher in self._watchers.copy():
            watcher(post)

    @contextmanager
    def watching(self, watcher: Watcher) -> Iterator[None]:
        self._watchers.add(watcher)
        try:
            yield
        finally:
            self._watchers.discard(watcher)

    async def wait(
        self, find: Callable[[Post | None], T | None], timeout: float, failure: Callable[[], str]
    ) -> T:
        """Return the first thing that `find` finds, now or after a change. For the sandbox's loop only."""
        found: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def look(post: Post | None) -> None:
            if not found.done() and (result := find(post)) is not None:
                found.set_result(result)

        with self.watching(look):
            look(None)
            try:
                return await asyncio.wait_for(found, timeout)
            except TimeoutError:
                raise AssertionError(f"After {timeout:g} s, {failure()}") from None


DEFAULT_SCOPES = (
    "chat:write",
    "channels:history",
    "groups:history",
    "im:history",
    "im:write",
    "users:read",
    "usergroups:read",
    "files:write",
    "files:read",
    "commands",
    "channels:read",
    "groups:read",
)


class Workspace:
    def __init__(self) -> None:
        self.url = ""
        self.changes = Changes()
        self.scopes = set(DEFAULT_SCOPES)
        self.is_free = False
        self.is_org_wide = False
        self.users = {BOT_USER_ID: User(BOT_USER_ID, BOT_NAME, BOT_NAME, bot=True)}
        self.outsiders: list[User] = []  # Each event looks at these, so it must not go through all users.
        self.groups: dict[str, Group] = {}
        self.channels: dict[str, Channel] = {}
        self.posts: dict[str, Post] = {}  # By `ts`, which is unique across channels here.
        self.cards: dict[str, Post] = {}
        self.files: dict[str, File] = {}
        self.notices: defaultdict[str, list[Notice]] = defaultdict(list)
        self.views: dict[str, OpenView] = {}
        self.modal_on_screen: dict[str, OpenView] = {}
        self.homes: dict[str, Json] = {}
        self.triggers: dict[str, Trigger] = {}
        self.response_urls: dict[str, ResponseUrl] = {}
        self._last_microsecond = 0
        # Starting from the clock keeps ids apart from those that a bot stored under an earlier sandbox.
        self._serials = itertools.count(time.time_ns() // 1000)

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serials):X}"

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def channel_named(self, name: str) -> Channel | None:
        name = name.removeprefix("#")
        return next((c for c in list(self.channels.values()) if c.name == name and not c.dm_with), None)

    def find_channel(self, reference: str) -> Channel | None:
        """By id, by name, or by the id of the person whose DM with the bot it is."""
        if reference in self.users:
            return self.dm(self.users[reference])
        return self.channels.get(reference) or self.channel_named(reference)

    def visible_channel(self, channel_id: str) -> Channel:
        channel = self.channels.get(channel_id)
        if channel is None or (channel.private and not channel.has_bot):
            raise ApiError("channel_not_found")
        return channel

    def dm(self, user: User) -> Channel:
        channel = Channel(f"D0{user.id[1:]}", user.name, private=True, members={user.id}, dm_with=user.id)
        return self.channels.setdefault(channel.id, channel)

    def is_shared(self, channel: Channel) -> bool:
        return any(channel.includes(user.id) for user in self.outsiders)

    def name_of(self, some_id: str) -> str:
        if group := self.groups.get(some_id):
            return group.handle
        named = self.users.get(some_id) or self.channels.get(some_id)
        return named.name if named else some_id

    def post_at(self, channel: Channel, ts: str) -> Post | None:
        post = self.posts.get(ts)
        return post if post and post.channel is channel else None

    def thread(self, channel: Channel, root_ts: str) -> list[Post]:
        found = (self.post_at(channel, ts) for ts in [root_ts, *channel.replies.get(root_ts, ())])
        return [post for post in found if post]

    def wire_of(self, post: Post) -> Json:
        """The message as Slack returns it: a parent also describes its thread."""
        replies = post.channel.replies.get(post.ts)
        if not replies:
            return post.wire
        return {**post.wire, "thread_ts": post.ts, "reply_count": len(replies), "latest_reply": replies[-1]}

    def permalink(self, post: Post) -> str:
        link = f"{self.url}archives/{post.channel.id}/p{post.ts.replace('.', '')}"
        thread_ts = self.wire_of(post).get("thread_ts")
        return f"{link}?thread_ts={thread_ts}&cid={post.channel.id}" if thread_ts else link

    def add(self, post: Post) -> None:
        self.posts[post.ts] = post
        if post.root_ts != post.ts:
            post.channel.replies.setdefault(post.root_ts, []).append(post.ts)
        if post.root_ts == post.ts or post.wire.get("subtype") == "thread_broadcast":
            post.channel.timeline.append(post.ts)

    def remove(self, post: Post) -> None:
        for index in (post.channel.timeline, post.channel.replies.get(post.root_ts, [])):
            position = bisect_left(index, post.ts)
            if index[position : position + 1] == [post.ts]:
                del index[position]
        del self.posts[post.ts]
