"""The things that a workspace holds."""

import mimetypes
import re
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

TEAM_ID = "T0SANDBOX"
OUTSIDE_TEAM_ID = "T0OUTSIDE"
ENTERPRISE_ID = "E0SANDBOX"
APP_ID = "A0HILBOT"
BOT_ID = "B0HILBOT"
BOT_USER_ID = "UBOT"
BOT_NAME = "hilbot"
BOT_TOKEN = "xoxb-sandbox"
APP_TOKEN = "xapp-sandbox"
SIGNING_SECRET = "sandbox-signing-secret"


@dataclass
class User:
    id: str
    name: str
    real_name: str
    guest: bool = False
    external: bool = False
    bot: bool = False
    deactivated: bool = False

    @property
    def team_id(self) -> str:
        return OUTSIDE_TEAM_ID if self.external else TEAM_ID


@dataclass
class Group:
    id: str
    handle: str
    members: list[str]


@dataclass
class Channel:
    id: str
    name: str
    private: bool = False
    archived: bool = False
    has_bot: bool = True
    members: set[str] | None = None  # None is everyone, also those who join the workspace later.
    dm_with: str | None = None
    # Both hold `ts` values in order, so that a page of either is found by bisection.
    timeline: list[str] = field(default_factory=list)
    replies: dict[str, list[str]] = field(default_factory=dict)

    def includes(self, user_id: str) -> bool:
        if user_id == BOT_USER_ID:
            return self.has_bot
        return self.members is None or user_id in self.members

    @property
    def kind(self) -> str:
        return "im" if self.dm_with else "group" if self.private else "channel"

    def scope(self, access: str) -> str:
        family = {"im": "im", "group": "groups", "channel": "channels"}[self.kind]
        return f"{family}:{access}"


@dataclass(eq=False)
class Post:
    """A stored message. `wire` is replaced and never changed, so other threads can read it with no lock."""

    channel: Channel
    wire: Json
    deleted: bool = False
    earlier: list[Json] = field(default_factory=list)  # The past versions that had controls.
    event: Json | None = None

    @property
    def ts(self) -> str:
        return str(self.wire["ts"])

    @property
    def root_ts(self) -> str:
        return str(self.wire.get("thread_ts", self.ts))

    @property
    def by_bot(self) -> bool:
        return bool(self.wire["user"] == BOT_USER_ID)


@dataclass(eq=False)
class Notice(Post):
    """An ephemeral message. No history holds it, and only a click's response URL can change it."""

    shown: bool = True
    read: bool = False


@dataclass(eq=False)
class OpenView:
    user: User
    wire: Json
    below: "OpenView | None" = None
    closed: bool = False


@dataclass
class File:
    id: str
    name: str
    content: bytes | None = None
    completed: bool = False


@dataclass
class Trigger:
    user: User
    expires: float
    modal: OpenView | None = None  # The one in which the person acted.
    used: bool = False


@dataclass
class ResponseUrl:
    user: User
    channel: Channel
    source: Post | None
    expires: float
    uses_left: int = 5


# The sandbox's errors: a refused API call, and an action that Slack's client would not allow.


class ApiError(Exception):
    """An `ok: false` answer of the Web API."""

    def __init__(self, error: str, *messages: str, **details: Any) -> None:
        super().__init__(error, *messages)
        self.body = {"ok": False, "error": error, **details}
        if messages:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {message}" for message in messages]}


class Impossible(AssertionError):
    """Slack's client would not let a person do this. In a test, that is a failure."""


# What kind of file some bytes are.

# Slack previews these. An SVG can hold a script, so it is not among them.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def image_type(file: File) -> str | None:
    content = file.content or b""
    return next((kind for kind, start in _IMAGES.items() if re.match(start, content, re.DOTALL)), None)


def media_type(file: File) -> str:
    return image_type(file) or mimetypes.guess_type(file.name)[0] or "application/octet-stream"
