"""The live check's calls and threads: noting them, reading them back and clearing them up."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.client.reading import each, patiently
from ...slack.outbound.tags import is_own, sent_since
from ...slack.render.erasure import words
from ...slack.render.home import Page, draw_home
from .findings import Finding, Report

# Noting the bot's calls and warnings, to tell what it showed and what must be deleted.


@dataclass(frozen=True)
class SlackCall:
    method: str
    body: dict[str, Any]
    result: dict[str, Any]


class RecordingClient(AsyncWebClient):
    """Its copies, such as the bot's, share `calls`."""

    def __init__(self, like: AsyncWebClient) -> None:
        super().__init__(like.token, base_url=like.base_url)
        self.proxy = like.proxy
        self.calls: list[SlackCall] = []

    async def api_call(self, api_method: str, **arguments: Any) -> AsyncSlackResponse:
        try:
            response = await super().api_call(api_method, **arguments)
        except SlackApiError as error:
            self._note(api_method, arguments, error.response)
            raise
        self._note(api_method, arguments, response)
        return response

    def accepted(self, *methods: str) -> list[SlackCall]:
        return [call for call in self.calls if call.method in methods and call.result.get("ok")]

    def refused(self) -> list[SlackCall]:
        return [call for call in self.calls if not call.result.get("ok")]

    def modal_titles(self) -> set[str]:
        return {call.body["view"]["title"]["text"] for call in self.accepted("views.open", "views.push")}

    def _note(self, method: str, arguments: dict[str, Any], response: object) -> None:
        if isinstance(result := getattr(response, "data", None), dict):
            self.calls.append(SlackCall(method, arguments.get("json") or {}, result))


@contextmanager
def recording_warnings() -> Iterator[list[str]]:
    warnings: list[str] = []

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    log, keeper = logging.getLogger("hilbot"), Keeper(logging.WARNING)
    log.addHandler(keeper)
    try:
        yield warnings
    finally:
        log.removeHandler(keeper)


# The threads that the live check has started: reading them, and taking them away again.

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
        self._files_tried: set[str] = set()
        self._files_left: list[str] = []

    async def replies_beside(self, permalink: str | None) -> list[Message]:
        """Everything in the thread of the card with this link."""
        link = (permalink or "").replace(".", "")
        roots = [root for root in self._recorded_roots() if root.replace(".", "") in link]
        return [message for root in roots for message in await self._read(root)]

    def by_people(self, messages: list[Message]) -> list[Message]:
        return [message for message in messages if not is_own(message, self._identity)]

    async def clean_up(self, report: Report, after: asyncio.Task[None]) -> None:
        """Delete what the bot posted in this check, and nothing else. Reports even if it is interrupted."""
        found: set[str] = set()
        gone: set[str] = set()
        deleted, by_people, why, is_finished = 0, 0, "It was interrupted", False
        try:
            await asyncio.gather(after, return_exceptions=True)
            found = await self._roots_in_channel()
            for root in sorted(found | self._recorded_roots()):
                try:
                    own, theirs = await self._delete_thread(root)
                except SlackFailure as failure:
                    why = f"Slack refused ({failure})"
                else:
                    deleted, by_people = deleted + own, by_people + theirs
                    gone.add(root)
            for call in self._recording.accepted("files.getUploadURLExternal"):  # Some are not yet shown.
                await self._delete_file({"id": call.result["file_id"]})
            is_finished = True
            await self._empty_homes()
        finally:
            problems = [*self._files_left]
            if left := (found | self._recorded_roots()) - gone:
                problems.append(self._leftovers(left, why))
            elif not is_finished:
                problems.append(f"{why}. Delete what is left of {self._run_id} in the channel.")
            text = " ".join(problems) or _cleaned(deleted, by_people)
            report(Finding("FAIL" if problems else "ok", "Clean-up", text))

    def _leftovers(self, roots: set[str], why: str) -> str:
        links = " and ".join(self._identity.permalink(self._channel, root) for root in sorted(roots))
        advice = "Delete the bot's messages there, or give `hilbot audit verify --slack` --skip-thread"
        return f"{why}. {advice}: {links}"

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
            await self._delete_file(file)
        await self._delete_messages(root, stamps)
        return len(stamps), len(messages) - len(own)

    async def _delete_file(self, file: Mapping[str, Any]) -> None:
        if file["id"] in self._files_tried:
            return
        self._files_tried.add(file["id"])
        try:
            await self._delete("files.delete", file=file["id"])
        except SlackFailure as failure:
            named = f"{file.get('name') or 'a file'} ({file['id']})"
            self._files_left.append(f"Slack refused to delete {named}, so delete it yourself ({failure}).")

    async def _delete_messages(self, root: str, stamps: set[str]) -> None:
        """If a reply is refused, the others still go. The root then stays, so that the reply can be found."""
        refusal = None
        for ts in sorted(stamps - {root}, reverse=True):
            try:
                await self._delete("chat.delete", channel=self._channel, ts=ts)
            except SlackFailure as failure:
                if failure.transient:  # The rest would each wait as long.
                    raise
                refusal = failure
        if refusal:
            raise refusal
        if root in stamps:
            await self._delete("chat.delete", channel=self._channel, ts=root)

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


def _cleaned(deleted: int, by_people: int) -> str:
    remain = "1 remains" if by_people == 1 else f"{by_people} remain"
    rest = f". A bot cannot delete people's replies, so {remain}" if by_people else ""
    return f"deleted the bot's {deleted} message{'s' * (deleted != 1)}{rest}"
