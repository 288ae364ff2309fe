"""The outbox as a sender sees it. Each method is one transaction."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ...core.files import mask_file
from ...core.request import CardMark
from ...store import files, handled, outbox, requests
from ...store.outbox import Item
from ...store.transaction import Tx
from ..door import off_loop
from ..hub import Hub
from . import failures, jobs, live, receipts
from .failures import Failure
from .files import await_share
from .jobs import Job
from .live import LiveCard, Receipt
from .merging import PartSize


class Delivery:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database
        self._clock = hub.clock
        # People press a card until it changes. Behind a flood of their events, it never would.
        self._write = partial(hub.database.write, lane="sender")

    def on_new_work(self, wake: Callable[[], None]) -> None:
        self._database.on_commit.append(lambda tx: wake() if tx.queued else None)
        self._database.on_hint.append(wake)

    async def has_sendable(self) -> bool:
        return await self._database.read(outbox.has_sendable)

    async def hurry(self) -> None:
        """For a process that is about to exit, and so cannot wait for tallies and delayed posts."""
        await self._database.write(outbox.hurry)

    async def next_job(self, *, paced: bool, part_size: PartSize) -> Job | float | None:
        """A job, or else the time at which there may be one, or None if the outbox is empty."""
        return await self._write(partial(jobs.next_job, paced=paced, part_size=part_size), exclusive=False)

    async def renew(self, job: Job) -> bool:
        """False if another sender has taken the job's thread."""
        return await self._write(partial(jobs.renew_lease, job=job))

    async def add_files(self, job: Job, files: Mapping[str, dict[str, Any]]) -> None:
        """Queue the files that go with a job's message, each once for its name."""
        revision = {"revision": job.live.request.revision} if isinstance(job.live, LiveCard) else {}

        def work(tx: Tx) -> None:
            for name, file in files.items():
                if handled.take_file(tx, name):
                    item = Item("file", job.first.request_id, file | revision)
                    outbox.add(tx, job.thread.id, job.thread.channel, item)

        await self._write(work)

    async def posted(self, job: Job, found: Sequence[Receipt]) -> None:
        await self._finish(job, partial(_note_all, found=found))

    async def updated(self, job: Job, mark: CardMark | None, at: float) -> None:
        def settle(tx: Tx) -> None:
            assert job.live is not None
            outbox.remove(tx, job.items)
            job.live.updated(tx, mark, at)

        await self._finish(job, settle)

    async def load_calls(self, job: Job) -> None:
        """A few at a time, so that no click waits behind a long list."""
        ids = job.first.payload.get("calls", ())
        pages = (partial(requests.without_cards, ids=ids[at : at + 25]) for at in range(0, len(ids), 25))
        job.calls = [call for page in pages for call in await self._database.read(page)]

    async def load_file(self, job: Job) -> None:
        """Apart from `next_job`, as every sender would wait behind a large file."""
        payload = job.first.payload
        if "stored" in payload:
            stored = await self._database.read(partial(files.get, **payload["stored"]))
            # An earlier release stored files unmasked.
            job.content = stored and await off_loop(stored, partial(mask_file, stored))
        elif "text" in payload:
            job.content = payload["text"].encode()

    async def tag_upload(self, job: Job, tag: str) -> bool:
        """False if another sender has taken the job's thread."""

        def work(tx: Tx) -> bool:
            if is_ours := jobs.renew_lease(tx, job):
                outbox.change(tx, job.items, tag=tag)
            return is_ours

        return await self._write(work)

    async def uploaded(self, job: Job, tag: str) -> None:
        """Slack has the file. It counts as shown only once a receipt has this tag."""
        await self._finish(job, partial(await_share, tag=tag))

    async def deleted(self, job: Job) -> None:
        await self._finish(job, partial(outbox.remove, items=job.items))

    async def failed(self, job: Job, failure: Failure) -> None:
        await self._write(lambda tx: failures.settle_failure(tx, job, failure, self._clock()))

    async def cannot_draw(self, job: Job, error: Exception) -> None:
        await self._finish(job, partial(outbox.set_aside, item=job.first, error=error))

    async def note_posts(self, found: Sequence[Receipt]) -> None:
        """Posts that were seen in an event or a read-back, whoever sent them."""
        if found:
            await self._database.write(partial(_note_all, found=found))

    async def note_redraw(self, mark: CardMark, at: float) -> None:
        await self._database.write(partial(live.note_shown, mark=mark, at=at))

    async def _finish(self, job: Job, settle: Callable[[Tx], None]) -> None:
        def work(tx: Tx) -> None:
            # First, as `next_job` locks a thread before its rows, and the other order could deadlock.
            is_ours = jobs.has_lease(tx, job)
            settle(tx)
            if is_ours:
                jobs.release(tx, job)
            elif job.live and job.first.is_update:
                job.live.update_again(tx)

        await self._write(work)


def _note_all(tx: Tx, found: Sequence[Receipt]) -> None:
    for receipt in found:
        receipts.note_posted(tx, receipt)
