"""The checks that need no person: posting each sample, and finding how large a message Slack takes."""

import asyncio
import json
from functools import partial
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from ...core.erasure import SearchText, Selection
from ...core.wire import new_id
from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.client.reading import each, patiently
from ...slack.erasure import Scrubber
from ...slack.outbound.tags import tagged
from ...slack.render.blocks import Drawn, box, paragraph, rich_text, size, table
from ...slack.render.messages import draw_plain
from .findings import Finding
from .samples import Samples

_SIZES = (8_000, 10_000, 12_000, 14_000, 20_000, 40_000)  # hilbot aims to keep its messages under the first.
_TOO_LARGE = ("msg_blocks_too_long", "msg_too_long", "invalid_blocks")
_SECONDS_APART = 2.0  # Half of the channel's rate, so that the person's cards are not held up.


class _NothingStored:
    """No sample is in a database, so an erasure goes by what Slack shows."""

    def fate_of_request(self, request_id: str) -> None: ...

    def fate_of_row(self, channel: str, root: str, number: int) -> None: ...

    def fate_of_record(self, seq: int) -> None: ...


class Gallery:
    """A thread of its own, beside the one in which the person works."""

    def __init__(self, api: SlackApi, channel: str, run_id: str, *, paced: bool) -> None:
        self._api, self._channel, self._run_id, self._paced = api, channel, run_id, paced
        self._root: str | None = None
        self.posts: dict[str, str] = {}  # Each post's thread, by the post's ts.

    async def open(self) -> None:
        words = f"Samples from `hilbot doctor --live`, run {self._run_id}. There is nothing to do here."
        self._root = await self._post(draw_plain(words))

    async def post_samples(self, samples: Samples) -> Finding:
        refused = []
        for name, drawn in samples.messages.items():
            try:
                await self._post(drawn)
            except SlackFailure as failure:
                refused.append(f"{name} ({failure})")
                if failure.transient:
                    break
        if refused:
            return Finding("FAIL", "Posts", f"Slack did not take: {'; '.join(refused)}")
        return Finding("ok", "Posts", f"Slack took one of each of {len(samples.messages)} messages")

    async def erase_table(self, identity: Identity) -> Finding:
        """Slack's pages differ on where a bot's table is when it is read back."""
        word, root = f"cell{new_id()[-12:]}", self._root or ""
        blocks = [rich_text(paragraph("A table to erase")), table([["Sample"], [word]], ["left"])]

        async def is_shown() -> bool:
            replies = each(self._api, "conversations.replies", "messages", channel=self._channel, ts=root)
            return word in json.dumps([message async for message in replies])

        scrubber = Scrubber(
            self._api, identity, Selection(None, SearchText(word)), _NothingStored(), lambda: None
        )
        try:
            await self._post(Drawn("A table to erase", blocks))
            if not await is_shown():
                return Finding(
                    "FAIL", "Erasure", "Slack did not give the bot's table back, so none can be searched."
                )
            await scrubber.thread(self._channel, root)
            if await is_shown():
                return Finding(
                    "FAIL", "Erasure", " ".join(["The bot's table was not erased.", *scrubber.failures])
                )
        except SlackFailure as failure:
            return Finding("FAIL", "Erasure", f"It was not tried ({failure}).")
        return Finding("ok", "Erasure", "the bot's own table was read back, and erased")

    async def find_size_cap(self) -> Finding:
        """Slack publishes no figure, and does not say whether it counts characters or bytes."""
        try:
            taken = 0
            for limit in _SIZES:
                if not await self._takes(limit, "x"):
                    break
                taken = limit
            takes_wide_text = bool(taken) and await self._takes(_SIZES[0], "語")
        except SlackFailure as failure:
            return Finding("FAIL", "Size", f"It was not measured ({failure}).")
        found = f"Slack took {taken:,} characters of blocks" if taken else "Slack took no test message"
        found += f", and refused {limit:,}" if limit != taken else ""
        if takes_wide_text:
            return Finding("ok", "Size", f"{found}. It took {_SIZES[0]:,} in Japanese too")
        found += f". It refused {_SIZES[0]:,} in Japanese" if taken else ""
        return Finding("warn", "Size", f"{found}. The longest cards may come in their short form.")

    async def _takes(self, characters: int, letter: str) -> bool:
        """Both in a post and in an update, as a card needs."""
        filled = Drawn("A test of size", [rich_text(box(letter * (characters - size([rich_text(box(""))]))))])
        try:
            ts = await self._post(filled)
            await self._call("chat.update", ts=ts, text=filled.text, blocks=filled.blocks)
        except SlackFailure as failure:
            if failure.error not in _TOO_LARGE:
                raise
            return False
        return True

    async def _post(self, drawn: Drawn) -> str:
        if self._paced and self._root:
            await asyncio.sleep(_SECONDS_APART)
        message = tagged(drawn, new_id()) | {"parse": "none", "unfurl_links": False, "unfurl_media": False}
        ts = str((await self._call("chat.postMessage", thread_ts=self._root, **message))["ts"])
        self.posts[ts] = self._root or ts
        return ts

    async def _call(self, method: str, **body: Any) -> dict[str, Any]:
        # A retry may post twice. The clean-up reads the thread, and so finds both.
        return await patiently(partial(self._post_to_the_end, method, body))

    async def _post_to_the_end(self, method: str, body: dict[str, Any]) -> dict[str, Any]:
        """A post that was abandoned halfway could arrive after the clean-up."""
        posting = asyncio.ensure_future(self._api.post(method, channel=self._channel, **body))
        try:
            return await asyncio.shield(posting)
        except asyncio.CancelledError:
            await asyncio.gather(posting, return_exceptions=True)
            raise


# Slack's own opinion of each sample: https://docs.slack.dev/reference/methods/blocks.validate

_METHOD = "blocks.validate"
_REFUSALS = ("invalid_blocks", "invalid_message", "invalid_view")
_MOST_PROBLEMS = 3


async def validate_samples(api: SlackApi, samples: Samples) -> Finding:
    payloads: dict[str, tuple[str, object]] = {
        name: ("blocks", drawn.blocks) for name, drawn in samples.messages.items()
    }
    payloads |= {name: ("view", view) for name, view in samples.views.items()}
    try:
        if not await _problems(api, "blocks", [{"type": "section"}]):
            return Finding("warn", "Blocks", f"{_METHOD} took a broken block, so its word shows nothing.")
        problems = {name: await _problems(api, *payload) for name, payload in payloads.items()}
    except SlackFailure as failure:
        return Finding("warn", "Blocks", f"They were not validated ({failure}).")
    if refused := [f"{name} ({found})" for name, found in problems.items() if found]:
        return Finding("FAIL", "Blocks", f"{_METHOD} refuses: {'; '.join(refused)}")
    counts = f"{len(samples.messages)} messages and {len(samples.views)} views"
    return Finding("ok", "Blocks", f"{_METHOD} takes all {counts}")


async def _problems(api: SlackApi, argument: str, payload: object) -> str:
    """Empty if it is valid."""

    async def ask() -> AsyncSlackResponse:
        try:
            # In the body, as slack_sdk's own method would put a whole view in the URL.
            return await api.client.api_call(_METHOD, json={argument: json.dumps(payload)})
        except SlackApiError as error:
            data = getattr(error.response, "data", None)
            if not isinstance(data, dict) or data.get("error") not in _REFUSALS:
                raise
            refusal: AsyncSlackResponse = error.response
            return refusal

    response = await patiently(lambda: api.guard(_METHOD, ask()))
    if response["ok"]:
        return ""
    errors = (response.get("errors") or [])[:_MOST_PROBLEMS]
    return (
        ", ".join(f"{each.get('message')} at {each.get('pointer')}" for each in errors) or response["error"]
    )
