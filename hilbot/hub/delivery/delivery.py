"""The outbox as a sender sees it. Each method is one transaction."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ...core.files import mask_file
from ...core.request import CardMark
from ...store import files, holds, inbox, outbox
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import tallies
from ..door import off_loop
from ..hub import Hub
from . import claims, failures, receipts, uploads
from .claims import Job, LineSize
from .failures import Failure
from .piles import PartSize
from .receipts import Receipt


class Delivery:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database
        self._clock = hub.clock

    def on_new_work(self, wake: Callable[[], None]) -> None:
        self._database.on_commit.append(lambda tx: wake() if tx.queued else None)
        self._database.on_hint.append(wake)

    async def has_sendable(self) -> bool:
        return await self._database.read(outbox.has_sendable)

    async def hurry(self) -> None:
        """For a process that is about to exit, and so cannot wait for tallies and held posts."""

        def work(tx: Tx) -> None:
            outbox.hurry_tallies(tx)
            holds.hurry(tx)

        await self._database.write(work)

    async def claim(self, *, paced: bool, line_size: LineSize, part_size: PartSize) -> Job | float | None:
        """A job, or else the time at which there may be one, or None if the outbox is empty."""
        claim_next = partial(claims.claim_next, paced=paced, line_size=line_size, part_size=part_size)
        return await self._database.write(claim_next, exclusive=False)

    async def renew(self, job: Job) -> bool:
        """False if another sender has taken the job's thread."""
        return await self._database.write(partial(claims.renew_claim, job=job))

    async def add_files(self, job: Job, files: Mapping[str, dict[str, Any]]) -> None:
        """Queue the files that go with a job's message, each once for its name."""
        revision = {} if job.request is None else {"revision": job.request.revision}

        def work(tx: Tx) -> None:
            for name, file in files.items():
                if inbox.take(tx, "file", name):
                    item = Item("file", job.first.request_id, file | revision)
                    outbox.add(tx, job.thread.id, job.thread.channel, item)

        await self._database.write(work)

    async def posted(self, job: Job, found: Sequence[Receipt]) -> None:
        await self._finish(job, partial(_note_all, found=found))

    async def redrawn(self, job: Job, mark: CardMark, at: float) -> None:
        def settle(tx: Tx) -> None:
            outbox.remove(tx, job.items)
            if mark.state == "open":
                receipts.note_redrawn(tx, mark, at)

        await self._finish(job, settle)

    async def load_file(self, job: Job) -> None:
        """Apart from the claim, as every sender's claims would wait behind a large file."""
        payload = job.first.payload
        if "stored" in payload:
            stored = await self._database.read(partial(files.get, **payload["stored"]))
            # An earlier release stored files unmasked.
            job.content = stored and await off_loop(stored, partial(mask_file, stored))
        else:
            job.content = payload["text"].encode()

    async def tag_upload(self, job: Job, tag: str) -> bool:
        """False if another sender has taken the job's thread."""

        def work(tx: Tx) -> bool:
            if held := claims.renew_claim(tx, job):
                outbox.change(tx, job.items, tag=tag)
            return held

        return await self._database.write(work)

    async def uploaded(self, job: Job, tag: str) -> None:
        """Slack has the file. It counts as shown only once a receipt has this tag."""
        await self._finish(job, partial(uploads.await_share, tag=tag))

    async def retallied(self, job: Job) -> None:
        def settle(tx: Tx) -> None:
            assert job.tally is not None
            outbox.remove(tx, job.items)
            # A late one may have overwritten another sender's newer drawing.
            tallies.note_drawn(tx, job.tally.id, job.tally.version if claims.holds_claim(tx, job) else None)

        await self._finish(job, settle)

    async def deleted(self, job: Job) -> None:
        await self._finish(job, partial(outbox.remove, items=job.items))

    async def failed(self, job: Job, failure: Failure) -> None:
        await self._database.write(lambda tx: failures.settle_failure(tx, job, failure, self._clock()))

    async def cannot_draw(self, job: Job, error: Exception) -> None:
        await self._finish(job, partial(outbox.set_aside, item=job.first, error=error))

    async def note_posts(self, found: Sequence[Receipt]) -> None:
        """Posts that were seen in an event or a read-back, whoever sent them."""
        if found:
            await self._database.write(partial(_note_all, found=found))

    async def note_redraw(self, mark: CardMark, at: float) -> None:
        await self._database.write(partial(receipts.note_redrawn, mark=mark, at=at))

    async def _finish(self, job: Job, settle: Callable[[Tx], None]) -> None:
        def work(tx: Tx) -> None:
            # First, as claims lock a thread before its rows, and the other order could deadlock.
            if not claims.holds_claim(tx, job) and job.first.kind in ("redraw", "rebatch"):
                failures.draw_again(tx, job)
            settle(tx)
            claims.release(tx, job)

        await self._database.write(work)


def _note_all(tx: Tx, found: Sequence[Receipt]) -> None:
    for receipt in found:
        receipts.note_posted(tx, receipt)
