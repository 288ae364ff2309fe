"""What a failed wait shows in place of the thing that it waited for."""

from collections.abc import Sequence

from ..server import Server
from ..state.model import Post
from .message import Message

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
