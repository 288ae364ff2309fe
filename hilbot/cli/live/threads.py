"""The threads that the live check has started: reading them, and taking them away again."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.client.reading import each, patiently
from ...slack.erasure.messages import words
from ...slack.outbound.tags import is_own, sent_since
from ...slack.render.inbox.home import Page, draw_home
from .findings import Finding, Report
from .recording import RecordingClient

Message = Mapping[str, Any]

_GONE = ("message_not_found", "thread_not_found", "file_not_found", "file_deleted")


class Threads:
    def __init__(
        self,
        api: SlackApi,
        identity: Identity,
        channel: str,
        run_id: str,
        recording: RecordingClient,
        other_posts: Mapping[str, str],
    ) -> None:
        """`other_posts` are those made without the bot. Like `recording`, it grows as the check goes on."""
        self._other_posts = other_posts
        self._api, self._identity, self._recording = api, identity, recording
        self._channel, self._run_id = channel, run_id
        self._started = time.time()

    async def replies_beside(self, permalink: str | None) -> list[Message]:
        """Everything in the thread of the card with this link."""
        link = (permalink or "").replace(".", "")
        roots = [root for root in self._recorded_roots() if root.replace(".", "") in link]
        return [message for root in roots for message in await self._read(root)]

    def by_people(self, messages: list[Message]) -> list[Message]:
        return [message for message in messages if not is_own(message, self._identity)]

    async def clean_up(self, report: Report) -> None:
        """Delete what the bot posted in this check, and nothing else. Reports even if it is interrupted."""
        left, why = self._recorded_roots(), "It was interrupted"
        deleted = by_people = 0
        try:
            left |= await self._roots_in_channel()
            for root in sorted(left):
                try:
                    own, theirs = await self._delete_thread(root)
                except SlackFailure as failure:
                    why = f"Slack refused ({failure})"
                else:
                    deleted, by_people = deleted + own, by_people + theirs
                    left.remove(root)
            await self._empty_homes()
        finally:
            report(self._leftovers(left, why) if left else _cleaned(deleted, by_people))

    def _leftovers(self, roots: set[str], why: str) -> Finding:
        links = " and ".join(self._identity.permalink(self._channel, root) for root in sorted(roots))
        advice = "Delete the bot's messages there, or give `hilbot audit verify --slack` --skip-thread"
        return Finding("FAIL", "Clean-up", f"{why}. {advice}: {links}")

    def _recorded_posts(self) -> dict[str, str]:
        """Each post's thread, by the post's ts."""
        posts = self._recording.accepted("chat.postMessage")
        bots = {call.result["ts"]: call.body.get("thread_ts") or call.result["ts"] for call in posts}
        return {**bots, **self._other_posts}

    def _recorded_roots(self) -> set[str]:
        return set(self._recorded_posts().values())

    async def _roots_in_channel(self) -> set[str]:
        """For a post whose response was lost. Each root names the run."""
        with suppress(SlackFailure):
            recent = await patiently(partial(sent_since, self._api, self._channel, None, self._started))
            return {
                message.get("thread_ts") or message["ts"]
                for message in recent
                if is_own(message, self._identity) and self._run_id in words(message)
            }
        return set()

    async def _read(self, root: str) -> list[Message]:
        try:
            replies = each(self._api, "conversations.replies", "messages", channel=self._channel, ts=root)
            return list({message["ts"]: message async for message in replies}.values())
        except SlackFailure as failure:
            if failure.error not in (*_GONE, "missing_scope"):
                raise
            return []

    async def _delete_thread(self, root: str) -> tuple[int, int]:
        """Returns how many of its messages were the bot's, and how many were people's."""
        messages = [message for message in await self._read(root) if message.get("subtype") != "tombstone"]
        own = [message for message in messages if is_own(message, self._identity)]
        stamps = {ts for ts, thread in self._recorded_posts().items() if thread == root}
        stamps |= {message["ts"] for message in own}
        for file in (file for message in own for file in message.get("files", ())):
            await self._delete("files.delete", file=file["id"])
        for ts in sorted(stamps, reverse=True):  # The root goes last, so that what is left can be found.
            await self._delete("chat.delete", channel=self._channel, ts=ts)
        return len(stamps), len(messages) - len(own)

    async def _delete(self, method: str, **what: str) -> None:
        try:
            await patiently(partial(self._api.post, method, **what))
        except SlackFailure as failure:
            if failure.error not in _GONE:
                raise

    async def _empty_homes(self) -> None:
        """They list the check's requests. The real bot draws a Home anew when it is next opened."""
        for user in {call.body["user_id"] for call in self._recording.accepted("views.publish")}:
            with suppress(SlackFailure):
                await self._api.post("views.publish", user_id=user, view=draw_home(Page([], 0), time.time()))


def _cleaned(deleted: int, by_people: int) -> Finding:
    remain = "1 remains" if by_people == 1 else f"{by_people} remain"
    rest = f". A bot cannot delete people's replies, so {remain}" if by_people else ""
    return Finding("ok", "Clean-up", f"deleted the bot's {deleted} messages{rest}")
