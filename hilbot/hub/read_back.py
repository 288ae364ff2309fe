"""The state behind reading threads back: which may hold a missed reply, and what a read found."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ..core.request import Request
from ..store import metadata, outbox, rate_limits, requests, threads
from ..store.threads import Thread
from ..store.transaction import Tx, UnreadableRow
from .delivery import files, receipts
from .hub import Hub

__all__ = ["Echoes", "ReadBack", "Reading", "Thread", "UnreadableRow"]

# No reply can be left unread, or the thread must wait for Slack's rate limit, or it could not be read.
Reading = Literal["read", "queued", "refused"]


# Whether Slack's events arrive. It is in the database, as one replica may post and another hear the echo.


@dataclass(frozen=True)
class Echoes:
    """Both times are Slack's."""

    last_event: float = 0
    unechoed_post: float = 0

    @property
    def are_missing(self) -> bool:
        return self.unechoed_post > self.last_event


def load_echoes(tx: Tx) -> Echoes:
    return Echoes(*(float(metadata.get(tx, name) or 0) for name in vars(Echoes())))


def merge_echoes(tx: Tx, seen: Echoes) -> Echoes:
    """Each time only ever rises."""
    stored = vars(load_echoes(tx))
    for name, at in vars(seen).items():
        if at > stored[name]:
            metadata.put(tx, name, repr(at))
    return load_echoes(tx)


class ReadBack:
    def __init__(self, hub: Hub) -> None:
        self._database = hub.database

    async def thread(self, thread_id: str) -> Thread:
        return await self._database.read(partial(threads.get, thread_id=thread_id))

    async def thread_at(self, channel: str, root: str) -> Thread | None:
        return await self._database.read(partial(threads.at, channel=channel, ts=root))

    async def locate(self, channel: str, root: str) -> tuple[Thread | None, bool]:
        """The thread, and whether Slack may show something there that the store does not know of."""

        def work(tx: Tx) -> tuple[Thread | None, bool]:
            # Asked first: a post that is confirmed in between is then found in one answer or the other.
            in_flight = outbox.has_post_in_flight(tx, channel)
            if (thread := threads.at(tx, channel, root)) is None:
                return None, in_flight
            return thread, thread.gap is not None or (in_flight and outbox.has_card_in_flight(tx, thread.id))

        thread, behind = await self._database.read(work)
        if thread is None:
            return None, behind
        if await self._database.read(partial(threads.is_unmarked, thread=thread)):
            await self._database.write(partial(threads.mark_if_behind, thread_ids=[thread.id]))
            return await self._database.read(work)
        return thread, behind

    async def open_in(self, thread: Thread) -> list[Request]:
        return await self._database.read(partial(requests.open_in, thread_id=thread.id))

    async def newest_in_channel(self, channel: str, most: int) -> list[Request]:
        return await self._database.read(partial(requests.newest_in_channel, channel=channel, most=most))

    async def first_unconfirmed_post(self, thread: Thread) -> float | None:
        return await self._database.read(partial(outbox.first_try, thread_id=thread.id))

    async def mark_gaps(self) -> None:
        await self._database.write(threads.mark_gaps)

    async def mark(self, channel: str, root: str) -> bool:
        return await self._database.write(partial(threads.mark, channel=channel, ts=root))

    async def has_open_one_to_read(self) -> bool:
        return await self._database.read(threads.has_open_one_to_read)

    async def spend_read(self, interval: float, burst: int, *, leave: int) -> bool:
        """Take a read from the allowance that all processes share, if `leave` more remain."""

        def work(tx: Tx) -> bool:
            return rate_limits.spend(
                tx, "thread reads", time.time() - leave * interval, interval, burst - leave
            )

        return leave < burst and await self._database.write(work, exclusive=False)

    async def echoes(self) -> Echoes:
        return await self._database.read(load_echoes)

    async def merge_echoes(self, seen: Echoes) -> Echoes:
        return await self._database.write(partial(merge_echoes, seen=seen))

    async def busiest_with_gap(self) -> Thread | None:
        return await self._database.read(threads.busiest_with_gap)

    async def next_with_gap(self, after: str) -> Thread | None:
        return await self._database.read(partial(threads.next_with_gap, after=after))

    async def failed(self, thread: Thread) -> None:
        await self._database.write(partial(threads.change, thread_id=thread.id, read_failed_at=time.time()))

    async def note_missing(self, thread: Thread, lost: Collection[str]) -> None:
        """A read did not find these messages, or found them without their files."""
        if lost:
            await self._database.write(partial(receipts.note_deleted, thread_id=thread.id, deleted=lost))

    async def finish(self, thread: Thread, cursor: str, *, gone: bool) -> None:
        """The thread was read up to `cursor`, or all of it is `gone`."""

        def work(tx: Tx) -> None:
            threads.close_gap(tx, thread, cursor)
            if gone and threads.get(tx, thread.id).ts == thread.ts:
                receipts.move_thread(tx, thread, None)

        await self._database.write(work)

    async def note_deleted(self, channel: str, root: str, ts: str, *, leaves_tombstone: bool) -> None:
        """A file or a root that has replies leaves a tombstone, and its thread lives on."""

        def work(tx: Tx) -> None:
            if (thread := threads.at(tx, channel, root)) is None:
                return
            if ts == root and not leaves_tombstone:
                receipts.move_thread(tx, thread, None)
            else:
                receipts.note_deleted(tx, thread.id, [ts])

        if await self.thread_at(channel, root):  # Most deletions are in others' threads, and need no write.
            await self._database.write(work)

    async def note_file_deleted(self, file_id: str) -> None:
        """Slack names only the file, which may be anyone's."""
        if posted := await self._database.read(partial(outbox.posted, tag=files.file_tag(file_id))):
            thread_id, ts = posted
            await self._database.write(partial(receipts.note_deleted, thread_id=thread_id, deleted=[ts]))
