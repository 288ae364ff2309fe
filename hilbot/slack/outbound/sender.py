"""Sending what the outbox holds: each thread in order, many threads at once, at Slack's rate."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ...core.errors import Unavailable
from ...core.files import readable_text
from ...core.timings import timings
from ...core.wire import SLOW_TO_READ, exceeds
from ...hub.delivery import Cause, Delivery, Failure, Job, LiveBatch, LiveCard
from ...hub.door import off_loop
from ..client.api import CALL_SECONDS, SlackApi, SlackFailure
from ..client.identity import Identity
from ..directory.channels import AuditChannelPrivacy
from ..render.blocks import Drawn, TextFile, one_line, safe
from ..render.controls import read_card_mark
from ..render.messages import draw_full_text, draw_plain
from ..tasks import finish_or_cancel, track
from .files import Uploader
from .payloads import CannotDraw, Payload, channels_copied, part_size, payloads
from .tags import receipt_for, receipts_in, sent_since, tagged

log = logging.getLogger("hilbot")
T = TypeVar("T")


_AT_ONCE = 8
AGENT_FIRST_SECONDS = 0.005  # The agent that waits for a decision gets the processor before Slack does.


class _LeaseLost(Exception):
    """Another sender has the thread, and makes the call."""


class Sender:
    def __init__(
        self, delivery: Delivery, api: SlackApi, identity: Identity, *, broadcast: bool, paced: bool
    ) -> None:
        self.on_post: Callable[[str, str, str], None] = lambda channel, root, ts: None
        self._delivery = delivery
        self._api = api
        self._identity = identity
        self._broadcast = broadcast
        self._paced = paced
        self._started_at = time.time()
        self._uploader = Uploader(delivery, api, identity)
        self._privacy = AuditChannelPrivacy(api)
        self._sending: set[asyncio.Task[None]] = set()
        self.woken = asyncio.Event()
        delivery.on_new_work(self.woken.set)

    async def send_next(self) -> float | None:
        """Start one call, or say how long until there may be one. The scheduler runs this."""
        found = None
        if len(self._sending) < _AT_ONCE:
            found = await self._delivery.next_job(paced=self._paced, part_size=part_size)
        if isinstance(found, Job):
            track(self._sending, self._carry_out(found)).add_done_callback(self._done)
            return timings.idle if found.is_alone else 0  # Its end wakes the sender, as new work does.
        return min(found - time.time(), timings.idle) if found else None

    async def flush(self, seconds: float) -> bool:
        """Wait for the outbox to empty, and say whether it did. The scheduler must be running."""
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(seconds):
                while len(self._sending) > 0 or await self._delivery.has_sendable():
                    await self._delivery.hurry()
                    await asyncio.sleep(0.02)
                return True
        return False

    async def close(self) -> None:
        """Give calls under way a moment, as a lease that is dropped holds its thread until it expires."""
        await finish_or_cancel(self._sending, 1)

    def _done(self, task: asyncio.Task[None]) -> None:
        self.woken.set()
        if not task.cancelled() and (error := task.exception()):
            # The lease expires, and the job is tried again.
            trace = None if isinstance(error, Unavailable) else error
            log.warning("A call to Slack will be made again: %s", type(error).__name__, exc_info=trace)

    async def _carry_out(self, job: Job) -> None:
        try:
            await self._send(job)
        except _LeaseLost:
            pass
        except CannotDraw as error:
            await self._delivery.cannot_draw(job, error)
        except SlackFailure as failure:
            level = logging.INFO if failure.transient and not failure.advice else logging.WARNING
            log.log(
                level, "In %s, %s", job.thread.channel, failure.for_caller() if failure.advice else failure
            )
            explain = partial(failure_of, job, failure)  # It may turn a file into messages.
            await self._delivery.failed(job, await off_loop(job.content, explain))

    async def _keep_lease(self, job: Job) -> None:
        """Before a call that changes Slack. A slow look or a busy database may have used the lease up."""
        if job.leased_until - time.time() < CALL_SECONDS and not await self._delivery.renew(job):
            raise _LeaseLost

    async def _send(self, job: Job) -> None:
        if job.first.kind == "delete":
            await self._api.post("chat.delete", channel=job.thread.channel, ts=job.first.payload["ts"])
            return await self._delivery.deleted(job)
        if job.first.kind == "file":
            return await self._uploader.send(job)
        await self._delivery.load_calls(job)
        earlier = receipts_in(await self._since_last_try(job), job.thread.channel, self._identity)
        if found := [receipt for receipt in earlier if receipt.tag == job.tag]:
            if (job.first.tried_at or 0) > self._started_at:  # An earlier post had nobody to hear its echo.
                self.on_post(job.thread.channel, found[0].root, found[0].ts)
            return await self._delivery.posted(job, found)
        shown = await self._privacy.shown_in(job.thread.channel, channels_copied(job))
        refusal, drawings = None, payloads(job, shown)
        while payload := await self._draw(job, lambda: next(drawings, None)):
            if payload.files:
                await self._delivery.add_files(
                    job, {name: vars(file) for name, file in payload.files.items()}
                )
            await self._keep_lease(job)
            try:
                return await (self._update if job.first.is_update else self._post)(job, payload)
            except SlackFailure as failure:
                refusal = failure
                if failure.error not in BAD_CONTENT:
                    break
                log.info("In %s, a drawing was refused: %s", job.thread.channel, failure)
        assert refusal is not None
        raise refusal

    async def _draw(self, job: Job, draw: Callable[[], T]) -> T:
        """A large drawing takes seconds, and meanwhile its thread stays leased."""
        given = job.live, job.parts, job.calls, job.first.payload
        if not exceeds(given, SLOW_TO_READ):
            return draw()
        drawing = asyncio.create_task(off_loop(given, draw))
        try:
            while not (await asyncio.wait([drawing], timeout=1))[0]:
                await self._keep_lease(job)
            return drawing.result()
        finally:
            drawing.cancel()

    async def _post(self, job: Job, payload: Payload) -> None:
        message = tagged(payload.message, job.tag)
        response = await self._api.post(
            "chat.postMessage",
            channel=job.thread.channel,
            thread_ts=job.thread.ts,
            reply_broadcast=self._goes_to_channel(job) or None,
            parse="none",
            unfurl_links=False,
            unfurl_media=False,
            **message,
        )
        message |= {"ts": response["ts"], "thread_ts": response.get("message", {}).get("thread_ts")}
        self.on_post(job.thread.channel, message["thread_ts"] or message["ts"], message["ts"])
        await self._delivery.posted(job, [receipt_for(message, job.tag, job.thread.channel, self._identity)])

    def _goes_to_channel(self, job: Job) -> bool:
        if not self._broadcast or job.thread.ts is None or job.first.payload.get("thread_only"):
            return False
        if isinstance(job.live, LiveBatch):
            return bool(job.live.batch.waiting)
        if not isinstance(job.live, LiveCard) or job.live.superseded:
            return False
        request = job.live.request
        if request.repeat and request.repeat.is_excessive:
            return False
        is_later_turn = request.content.has_card_for_each_revision and request.revision > 1
        return request.is_open and not is_later_turn

    async def _update(self, job: Job, payload: Payload) -> None:
        assert job.live is not None
        place, drawn = {"channel": job.thread.channel, "ts": job.live.ts}, payload.message
        await self._api.post("chat.update", **place, text=drawn.text, blocks=drawn.blocks, parse="none")
        await self._delivery.updated(job, read_card_mark(drawn.blocks), time.time())

    async def _since_last_try(self, job: Job) -> list[dict[str, Any]]:
        if job.first.tried_at is None:
            return []
        try:
            return await sent_since(self._api, job.thread.channel, job.thread.ts, job.first.tried_at)
        except SlackFailure as failure:
            if failure.transient:
                raise
            return []  # It can never be looked for, and a post sent twice is better than none.


# Sorting Slack's errors into the causes that the hub acts on.

_MOST_BYTES_AS_MESSAGES = 100_000  # About sixteen posts.
BAD_CONTENT = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
_CAUSES: dict[str, Cause] = {
    **dict.fromkeys(BAD_CONTENT, "bad_content"),
    "message_not_found": "message_gone",
    "cant_update_message": "cannot_update",
    "edit_window_closed": "cannot_update",
    "block_mismatch": "cannot_update",
    "cannot_reply_to_message": "thread_closed",
    "invalid_thread_ts": "thread_closed",
    "restricted_action_thread_locked": "thread_closed",
    "thread_not_found": "thread_closed",
}


def failure_of(job: Job, error: SlackFailure) -> Failure:
    parts, is_whole = _in_place_of_file(job, error) if job.first.kind == "file" else ([], True)
    return Failure(
        _cause(error),
        error.error,
        advice=str(error.for_caller(job.thread.channel)),
        uncertain=error.uncertain,
        retry_after=error.retry_after,
        as_messages=[{"text": part.text, "blocks": part.blocks} for part in parts],
        is_whole=is_whole,
        explanation=error.detail,
    )


def _in_place_of_file(job: Job, error: SlackFailure) -> tuple[list[Drawn], bool]:
    """Messages, and whether they hold all of the file."""
    payload = job.first.payload
    if "text" in payload:
        return draw_full_text(TextFile(payload["filename"], payload["text"])), True
    # The comment comes first and names the card, so that an erasure finds these messages too.
    name = f"{payload['comment']} {one_line(payload['filename'], 100)}"
    if text := readable_text(job.content or b"", _MOST_BYTES_AS_MESSAGES):
        return draw_full_text(TextFile(name, safe(text))), True
    return [draw_plain(f"{name} could not be shown ({error.error}).")], False


def _cause(error: SlackFailure) -> Cause:
    # The look for an earlier attempt has a rate limit of its own.
    if error.retry_after is not None and not error.method.startswith("conversations."):
        return "rate_limited"
    return "transient" if error.transient else _CAUSES.get(error.error, "refused")
