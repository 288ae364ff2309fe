"""Erasure in Slack: reading threads, and rewriting or deleting what the bot put there."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ..core.erasure import Selection
from ..core.tallies import LIST_TITLE
from .client.api import SlackApi, SlackFailure
from .client.files import download, upload
from .client.identity import Identity
from .client.reading import CLOSED_TO_THE_BOT, channels, each, patiently
from .outbound.tags import is_own
from .render.audit_lines import ERASED
from .render.erasure import Fates, Message, ThreadJudge, as_posted, name_of, replacing, words

T = TypeVar("T")

_GONE = ("message_not_found", "thread_not_found", "file_not_found", "file_deleted")
_MOST_NAMED = 20


class Scrubber:
    """With no `before_change`, it only counts."""

    def __init__(
        self,
        api: SlackApi,
        identity: Identity,
        selection: Selection,
        fates: Fates,
        before_change: Callable[[], None] | None,
    ) -> None:
        self._api, self._identity, self._selection, self._fates = api, identity, selection, fates
        self._before_change = before_change
        self.on_thread: Callable[[], None] = lambda: None
        self.done: Counter[str] = Counter()  # Of messages, files, and those of `people` and `failures`.
        self.people: list[str] = []  # Links to the first of people's own messages.
        self.failures: list[str] = []
        self._runs_threads: set[tuple[str, str]] = set()  # So that their roots are not counted twice.

    async def everywhere(self, known_channels: Iterable[str]) -> None:
        """An agent's remarks are stored only in Slack, so every thread is read."""
        for channel in await channels(self._api, self._identity, known_channels):
            await self.channel(channel)

    async def channel(self, channel: str, since: float = 0, *, with_threads: bool = True) -> None:
        async for root in self._read("conversations.history", channel, oldest=f"{since:.6f}"):
            if (channel, root["ts"]) in self._runs_threads:
                continue
            if root.get("reply_count") and with_threads:
                await self.thread(channel, root["ts"])
            elif root.get("thread_ts", root["ts"]) == root["ts"] and is_own(root, self._identity):
                await self._take(channel, root, self._judge(channel, root["ts"], is_the_runs_own=False))

    async def thread(self, channel: str, ts: str, *, is_the_runs_own: bool = False) -> None:
        judge = self._judge(channel, ts, is_the_runs_own=is_the_runs_own)
        has_bot, people, later, last = False, [], [], 0.0
        async for message in self._read("conversations.replies", channel, ts=ts):
            if float(message["ts"]) <= last:  # Slack repeats the root on each page.
                continue
            last = float(message["ts"])
            if is_own(message, self._identity):
                has_bot = True
                if judge.awaits_its_card(message):
                    later.append(message)
                else:
                    await self._take(channel, message, judge)
            elif message.get("subtype") != "tombstone" and judge.names_it(words(message)):
                people.append(self._link(channel, message))
        for message in later:
            await self._take(channel, message, judge)
        if has_bot:
            self.done["people"] += len(people)
            self.people += people[: _MOST_NAMED - len(self.people)]
        if self._selection.run_id is not None:
            self._runs_threads.add((channel, ts))
        self.on_thread()

    def _judge(self, channel: str, root: str, *, is_the_runs_own: bool) -> ThreadJudge:
        return ThreadJudge(self._selection, self._fates, channel, root, is_the_runs_own=is_the_runs_own)

    async def _take(self, channel: str, message: Message, judge: ThreadJudge) -> None:
        link, place = self._link(channel, message), {"channel": channel, "ts": message["ts"]}
        judge.turn_to(message, link)
        if files := message.get("files"):
            for file in (file for file in files if file.get("mode") != "tombstone"):
                if message.get("text") == LIST_TITLE:
                    await self._replace_list(channel, message, file, judge)
                elif await self._is_taken(message, file, judge, link):
                    await self._change("files", link, "files.delete", file=file["id"])
        elif drawn := judge.rewritten(as_posted(message)):
            await self._change("messages", link, "chat.update", **place, **replacing(message, drawn))

    async def _replace_list(self, channel: str, message: Message, file: Message, judge: ThreadJudge) -> None:
        """A file cannot be edited, so what stays of it is uploaded anew before it is deleted."""
        api, link = self._api, self._link(channel, message)
        content = await self._try(partial(download, api, file), f"Could not search the file at {link}")
        listed = (content or b"").decode(errors="replace")
        if (rest := judge.list_without(listed)) == listed:
            return

        async def share() -> object:
            files = [{"id": await upload(api, file["name"], rest.encode()), "title": file["name"]}]
            place = {"channel_id": channel, "thread_ts": message.get("thread_ts")}
            sharing = api.client.files_completeUploadExternal(
                files=files, initial_comment=LIST_TITLE, **place
            )
            return await api.guard("files.completeUploadExternal", sharing)

        has_others = any(not line.endswith(ERASED) for line in rest.splitlines())
        if self._before_change and has_others and await self._try(share, f"Could not erase {link}") is None:
            return
        await self._change("files", link, "files.delete", file=file["id"])

    async def _is_taken(self, message: Message, file: Message, judge: ThreadJudge, link: str) -> bool:
        name = str(file.get("name"))
        if (fate := judge.fate_by_name(name_of(message))) is not None:
            return fate
        if judge.selects(name) or self._selection.text is None:
            return judge.selects(name)
        content = await self._try(partial(download, self._api, file), f"Could not search the file at {link}")
        return self._selection.is_in_file(content or b"", judge.run_id, link)

    async def _change(self, what: str, link: str, method: str, **arguments: Any) -> None:
        if self._before_change is not None:
            self._before_change()
            call = partial(self._api.post, method, **arguments)
            if await self._try(call, f"Could not erase {link}") is None:
                return
        self.done[what] += 1

    async def _try(self, call: Callable[[], Awaitable[T]], problem: str) -> T | None:
        try:
            return await patiently(call)
        except SlackFailure as failure:
            if failure.transient:
                raise
            self._note(failure, problem)
            return None

    async def _read(self, method: str, channel: str, **more: str) -> AsyncIterator[Message]:
        try:
            async for message in each(self._api, method, "messages", channel=channel, **more):
                yield message
        except SlackFailure as failure:
            if failure.method != method or failure.error not in (*CLOSED_TO_THE_BOT, *_GONE):
                raise
            self._note(failure, f"Could not read the channel {channel}")

    def _note(self, failure: SlackFailure, problem: str) -> None:
        if failure.error not in _GONE:
            self.done["failures"] += 1
            self.failures += [f"{problem} ({failure})."][: _MOST_NAMED - len(self.failures)]

    def _link(self, channel: str, message: Message) -> str:
        return self._identity.permalink(channel, message["ts"], message.get("thread_ts") or message["ts"])
