"""Finding the bot's audit lines in Slack. The database has no say in which threads are read."""

import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from ...core.errors import InvalidRequest
from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.client.reading import CLOSED_TO_THE_BOT, channels, each
from ...slack.outbound.tags import is_own
from ...slack.render.record.audit_lines import read_audit_marks

_MESSAGE_PATH = re.compile(r"/archives/([A-Z0-9_]+)/p([0-9]+)([0-9]{6})/?$")


class Mark(NamedTuple):
    seq: int
    hash: str
    channel: str
    thread_ts: str
    ts: str


def thread_of(link: str) -> tuple[str, str]:
    """The channel and thread of a link to any message in it."""
    parts = urlsplit(link.strip().replace("[", "").replace("]", ""))
    if not (found := _MESSAGE_PATH.search(parts.path)):
        raise InvalidRequest(f"--skip-thread is {link!r}. Give a message's link, from Copy link in Slack.")
    return found[1], parse_qs(parts.query).get("thread_ts", [f"{found[2]}.{found[3]}"])[0]


class SlackReader:
    def __init__(self, api: SlackApi, identity: Identity, since: float) -> None:
        self._api = api
        self._identity = identity
        self._since = since
        self.can_list_dms = "im:read" in (identity.scopes or ())
        self.unreadable: dict[str, str] = {}

    async def channels(self, named: Iterable[str]) -> list[str]:
        """Those that the bot is in, and those that the record names."""
        try:
            return await channels(self._api, self._identity, named)
        except SlackFailure as failure:
            raise failure.for_caller("the list of its channels") from None

    async def marks(self, channel: str) -> AsyncIterator[Mark]:
        """A mark may come more than once."""
        try:
            # All of the history, as an old thread can have new replies.
            async for root in each(self._api, "conversations.history", "messages", channel=channel):
                async for message in self._thread(channel, root):
                    ts = message["ts"]
                    if is_own(message, self._identity) and float(ts) >= self._since:
                        for seq, hash in read_audit_marks(message.get("blocks")):
                            yield Mark(seq, hash, channel, message.get("thread_ts") or ts, ts)
        except SlackFailure as failure:
            if failure.error not in CLOSED_TO_THE_BOT:
                raise failure.for_caller(channel) from None
            self.unreadable[channel] = failure.error

    async def _thread(self, channel: str, root: dict[str, Any]) -> AsyncIterator[dict[str, Any]]:
        yield root
        if root.get("reply_count") and float(root.get("latest_reply", "inf")) >= self._since:
            try:
                async for reply in each(
                    self._api, "conversations.replies", "messages", channel=channel, ts=root["ts"]
                ):
                    yield reply
            except SlackFailure as failure:
                if failure.error != "thread_not_found":  # It was deleted a moment ago.
                    raise
