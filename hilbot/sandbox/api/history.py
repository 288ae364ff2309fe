"""The Web API methods that read messages back."""

import re
from bisect import bisect_left, bisect_right

from ..state.errors import ApiError
from ..state.model import Channel, Json
from ..state.workspace import Workspace
from .arguments import Arguments, continuing_at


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
