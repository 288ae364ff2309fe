"""Messages and views, as tests see them."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..blocks.reading import Reading, controls_of
from ..server import Server
from ..state.model import Json, Notice, Post


@dataclass(frozen=True)
class View:
    """App Home, or the answer to a slash command.

    Attributes:
        text: All that a person sees, without markup.
        links: The URLs that it links to.
        blocks: Its Block Kit blocks.
    """

    text: str
    links: list[str]
    blocks: list[Json]

    @classmethod
    def _of(cls, reading: Reading) -> "View":
        return cls(reading.text, reading.links, copy.deepcopy(reading.wire.get("blocks", [])))


class Message:
    """A message in the sandbox. Its properties follow later edits, unless it is a `snapshot()`."""

    def __init__(self, server: Server, post: Post, frozen: tuple[Reading, bool] | None = None) -> None:
        self._server = server
        self._post = post
        self._frozen = frozen

    @property
    def _reading(self) -> Reading:
        return self._frozen[0] if self._frozen else self._server.read(self._post)

    @property
    def ts(self) -> str:
        """Slack's timestamp, which identifies the message in its channel."""
        return self._post.ts

    @property
    def channel(self) -> str:
        """The channel's id."""
        return self._post.channel.id

    @property
    def thread_ts(self) -> str | None:
        """The root's `ts` for a reply, and None for any other message."""
        return self._reading.wire.get("thread_ts")

    @property
    def user(self) -> str:
        """The author's id."""
        return str(self._reading.wire["user"])

    @property
    def blocks(self) -> list[Json]:
        """A copy of the Block Kit blocks."""
        return copy.deepcopy(list(self._reading.wire.get("blocks", [])))

    @property
    def metadata(self) -> Json | None:
        """A copy of the message's metadata, or None if it has none."""
        return copy.deepcopy(self._reading.wire.get("metadata"))

    @property
    def notification(self) -> str:
        """The top-level `text`, as it is on the wire."""
        return str(self._reading.wire["text"])

    @property
    def text(self) -> str:
        """All that a person sees, without markup."""
        return self._reading.text

    @property
    def buttons(self) -> list[str]:
        """The labels of buttons and of select options."""
        return [control.label for control in controls_of(self._reading.wire.get("blocks", []))]

    @property
    def mentions(self) -> frozenset[str]:
        """Who is pinged: ids of people and groups, and `here`, `channel` or `everyone`."""
        return self._reading.mentions

    @property
    def links(self) -> list[str]:
        """The URLs that the message links to."""
        return list(self._reading.links)

    @property
    def broadcast(self) -> bool:
        """Whether this reply was also sent to the channel."""
        return self._reading.wire.get("subtype") == "thread_broadcast"

    @property
    def files(self) -> dict[str, bytes]:
        """The content of each attached file, by its name."""
        stored = self._server.workspace.files
        return {
            file["name"]: stored[file["id"]].content or b""
            for file in self._reading.wire.get("files", ())
            if file["id"] in stored
        }

    @property
    def deleted(self) -> bool:
        """Whether the message was deleted."""
        return self._frozen[1] if self._frozen else self._post.deleted

    @property
    def permalink(self) -> str:
        """The message's address on the sandbox's page."""
        return self._server.workspace.permalink(self._post)

    def snapshot(self) -> "Message":
        """A copy that stays as the message is now, like a screen that has not caught up."""
        return Message(self._server, self._post, (self._reading, self.deleted))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and other._post is self._post

    def __hash__(self) -> int:
        return hash(self._post)

    def __repr__(self) -> str:
        return f"<Message {self.ts} by {self._server.workspace.name_of(self.user)}: {self.text[:400]!r}>"


# What a failed wait shows in place of the thing that it waited for.

MOST_SHOWN = 12


def listing(heading: str, lines: Sequence[object]) -> str:
    if not lines:
        return f"\n{heading}: none"
    part = f" (the last {MOST_SHOWN} of {len(lines)})" if len(lines) > MOST_SHOWN else ""
    return f"\n{heading}{part}:" + "".join(f"\n  {line}" for line in lines[-MOST_SHOWN:])


def situation(server: Server, posts: Sequence[Post] | None = None) -> str:
    posts = list(server.workspace.posts.values()) if posts is None else posts
    refused = [f"{call.method}: {call.result}" for call in list(server.api.calls) if not call.result["ok"]]
    return (
        listing("Messages", [Message(server, post) for post in posts])
        + (listing("Refused calls", refused) if refused else "")
        + ("" if server.delivery.receivers else "\nNo bot is connected.")
    )


# Ephemeral messages, as one person reads them.


def without_copies(notices: Iterable[Notice]) -> Iterator[Notice]:
    """Those that were shown, less the second of a pair that went to both the channel and the thread."""
    unpaired: list[Notice] = []
    for notice in notices:
        if original := next((other for other in unpaired if _is_copy(notice, other)), None):
            unpaired.remove(original)
        elif notice.shown:
            unpaired.append(notice)
            yield notice


def _is_copy(notice: Notice, other: Notice) -> bool:
    is_elsewhere = ("thread_ts" in notice.wire) != ("thread_ts" in other.wire)
    is_alike = notice.channel is other.channel and notice.wire.get("text") == other.wire.get("text")
    return is_elsewhere and is_alike and abs(float(notice.wire["ts"]) - float(other.wire["ts"])) < 5
