"""Sending what the outbox holds: each thread in order, many threads at once, at Slack's pace."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ...core.errors import Unavailable
from ...hub.hub import Hub
from ...store import outbox, threads
from ...store.outbox import Owed
from ...store.transaction import Tx
from ..client.api import CALL_SECONDS, SlackApi, SlackFailure
from ..client.identity import Identity
from ..render.controls import read_card_mark
from ..tasks import finish_or_cancel, track
from . import receipts
from .claims import Job, claim_next, holds_claim, renew_claim
from .failures import BAD_CONTENT, draw_again, release, settle_failure
from .payloads import Draft, drafts
from .tags import is_own, sent_since, tag_of, tagged

log = logging.getLogger("hilbot")

Settle = Callable[[Tx], None]

_AT_ONCE = 8
_IDLE_SECONDS = 5.0  # In case a wake-up is lost.
_AGENT_FIRST_SECONDS = 0.005  # The agent that waits for a decision gets the processor before Slack does.


class _ClaimLost(Exception):
    """Another sender has the thread, and makes the call."""


class Sender:
    def __init__(self, hub: Hub, api: SlackApi, identity: Identity, *, broadcast: bool, paced: bool) -> None:
        self._hub = hub
        self._api = api
        self._identity = identity
        self._broadcast = broadcast
        self._paced = paced
        self._sending: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        hub.database.on_commit.append(lambda tx: self._woken.set() if tx.queued else None)
        hub.database.on_hint.append(self._woken.set)

    async def turn(self) -> None:
        """Start one job, or wait until there may be one."""
        self._woken.clear()
        found = None
        if len(self._sending) < _AT_ONCE:
            found = await self._hub.database.write(partial(claim_next, paced=self._paced), exclusive=False)
        if isinstance(found, Job):
            track(self._sending, self._carry_out(found)).add_done_callback(self._done)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_IDLE_SECONDS, (found or float("inf")) - time.time())):
                await self._woken.wait()
        await asyncio.sleep(_AGENT_FIRST_SECONDS)

    async def flush(self, seconds: float) -> bool:
        """Wait for the outbox to empty, and say whether it did. Someone must be calling `turn`."""
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(seconds):
                while len(self._sending) > 0 or await self._hub.database.read(outbox.has_sendable):
                    await asyncio.sleep(0.02)
                return True
        return False

    async def close(self) -> None:
        """Give calls under way a moment, as a claim that is dropped holds its thread until it expires."""
        await finish_or_cancel(self._sending, 1)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._woken.set()
        if not task.cancelled() and (error := task.exception()):
            # The claim expires, and the job is tried again.
            trace = None if isinstance(error, Unavailable) else error
            log.warning("A call to Slack will be made again: %s", type(error).__name__, exc_info=trace)

    async def _carry_out(self, job: Job) -> None:
        try:
            settle = await self._send(job)
        except _ClaimLost:
            return
        except SlackFailure as failure:
            log.log(
                logging.INFO if failure.passing else logging.WARNING, "In %s, %s", job.thread.channel, failure
            )
            await self._hub.database.write(
                partial(settle_failure, job=job, failure=failure, now=self._hub.clock())
            )
            return

        def finish(tx: Tx) -> None:
            # First, as claims lock a thread before its rows, and the other order could deadlock.
            if not holds_claim(tx, job) and job.first.kind == "redraw":
                draw_again(tx, job)
            settle(tx)
            release(tx, job)

        await self._hub.database.write(finish)

    async def _keep_claim(self, job: Job) -> None:
        """Before a call that changes Slack. A slow look or a busy database may have used the claim up."""
        is_short = job.claimed_until - time.time() < CALL_SECONDS
        if is_short and not await self._hub.database.write(partial(renew_claim, job=job)):
            raise _ClaimLost

    async def _send(self, job: Job) -> Settle:
        if job.first.kind == "delete":
            await self._api.post("chat.delete", channel=job.thread.channel, ts=job.first.payload["ts"])
            return lambda tx: outbox.remove(tx, job.items)
        if job.first.kind == "file":
            return await self._upload(job)
        if job.first.tried_at is not None:
            found = [m for m in await self._since_last_try(job) if tag_of(m, self._identity) == job.tag]
            if found:
                return partial(self._land, job, sorted(found, key=lambda message: message["ts"]))
        refusal = None
        for draft in drafts(job):
            if draft.files:
                await self._hub.database.write(partial(_owe_files, job=job, draft=draft))
            await self._keep_claim(job)
            try:
                return await (self._update if job.first.kind == "redraw" else self._post)(job, draft)
            except SlackFailure as failure:
                refusal = failure
                if failure.error not in BAD_CONTENT:
                    break
        assert refusal is not None
        raise refusal

    async def _post(self, job: Job, draft: Draft) -> Settle:
        message = tagged(draft.message, job.tag)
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
        placed = {"ts": response["ts"], "thread_ts": response.get("message", {}).get("thread_ts")}
        return partial(self._land, job, [message | placed])

    def _goes_to_channel(self, job: Job) -> bool:
        request = job.request
        if request is None or job.first.kind != "card" or job.thread.ts is None or job.superseded:
            return False
        is_later_turn = request.content.kind == "supervision" and request.revision > 1
        return self._broadcast and request.is_open and not is_later_turn

    def _land(self, job: Job, messages: list[dict[str, Any]], tx: Tx) -> None:
        for message in messages:
            receipts.landed(tx, self._identity, job.tag, message)

    async def _update(self, job: Job, draft: Draft) -> Settle:
        card, mark = draft.message, read_card_mark(draft.message.blocks)
        assert job.request is not None and mark is not None
        place = {"channel": job.thread.channel, "ts": job.request.card_ts}
        await self._api.post("chat.update", **place, text=card.text, blocks=card.blocks, parse="none")
        shown_at = time.time()

        def settle(tx: Tx) -> None:
            outbox.remove(tx, job.items)
            if mark.state == "open":
                receipts.redrawn(tx, mark, shown_at)

        return settle

    async def _upload(self, job: Job) -> Settle:
        name, content = job.first.payload["filename"], job.first.payload["text"].encode()
        earlier = await self._since_last_try(job) if job.first.tried_at is not None else []
        shared = [file for m in earlier if is_own(m, self._identity) for file in m.get("files", ())]
        if not any((file.get("name"), file.get("size")) == (name, len(content)) for file in shared):
            await self._keep_claim(job)
            upload = self._api.client.files_upload_v2(
                channel=job.thread.channel,
                thread_ts=job.thread.ts,
                filename=name,
                title=name,
                content=content,
            )
            await self._api.guard("files.upload", upload)

        def settle(tx: Tx) -> None:
            outbox.remove(tx, job.items)
            receipts.note_attached(tx, job.first)

        return settle

    async def _since_last_try(self, job: Job) -> list[dict[str, Any]]:
        assert job.first.tried_at is not None
        try:
            return await sent_since(self._api, job.thread.channel, job.thread.ts, job.first.tried_at)
        except SlackFailure as failure:
            if failure.passing:
                raise
            return []  # It can never be looked for, and a post sent twice is better than none.


def _owe_files(tx: Tx, job: Job, draft: Draft) -> None:
    for name, file in draft.files.items():
        if threads.take(tx, "file", name):
            payload: dict[str, Any] = {"filename": file.filename, "text": file.text}
            if job.request is not None:
                payload["revision"] = job.request.revision
            outbox.add(tx, job.thread.id, job.thread.channel, Owed("file", job.first.request_id, payload))
