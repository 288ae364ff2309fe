"""The store for async code. Each transaction runs whole on one worker thread, in a single hop."""

import asyncio
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar

from ..core.errors import HilbotError, Unavailable
from .dialects import Sqlite
from .store import Store
from .transaction import Tx

T = TypeVar("T")
Lane = Literal["people", "sender"]

_LANE_TURNS: tuple[Lane, ...] = ("people", "sender", "people")  # So a click waits for one job at most.
_LARGEST_GROUP = 16
_RIGHT_OF_WAY_SECONDS = 0.03  # A click that takes longer is waiting for Slack, and needs no processor.


class Database:
    def __init__(self, url: str) -> None:
        self.store = Store(url)
        self._side_store = Store(url) if isinstance(self.store.dialect, Sqlite) else None
        self.on_commit: list[Callable[[Tx], None]] = []
        self.on_hint: list[Callable[[], None]] = []  # Another process may have committed something.
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._lanes: dict[Lane, deque[Callable[[], None]]] = {lane: deque() for lane in _LANE_TURNS}
        self._ungrouped: deque[tuple[Callable[[Tx], Any], asyncio.Future[Any]]] = deque()
        self._writes_asked = self._writes_begun = 0  # Each is counted by one thread alone.
        self._owed = 0  # Jobs that have gone before waiting calls, less the calls written since.
        self.no_click = asyncio.Event()  # See `right_of_way`.
        self.no_click.set()
        self._stopped = threading.Event()
        self._watching = self._closing = False
        threading.Thread(target=self._work, name="hilbot-store", daemon=True).start()

    async def start(self) -> None:
        await self._submit(self.store.migrate)
        self._watching = True
        self.store.dialect.listen(self._hint, self._stopped)

    async def close(self) -> None:
        def stop() -> None:
            for lane in self._lanes.values():
                while lane:
                    lane.popleft()()
            while self._ungrouped:
                self._write_group()
            self._stopped.set()
            self.store.close()

        if not self._closing:
            stopping = self._submit(stop)
            self._closing = True  # The worker ends with that job, and would never reach a later one.
            if self._side_store is not None:
                self._side_store.close()
            await stopping

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await self._submit(lambda: self.store.read(work))

    async def look_up(self, work: Callable[[Tx], T]) -> T:
        """Read one row by an index. SQLite's readers wait for nobody, so there it is done on the spot."""
        self._check_open()
        return self._side_store.read(work) if self._side_store else await self.read(work)

    async def write(
        self,
        work: Callable[[Tx], T],
        *,
        exclusive: bool = True,
        lane: Lane | None = None,
        before_next: Callable[[], None] | None = None,
    ) -> T:
        """Run `work` in a transaction.

        Args:
            lane: It passes the queue. Each lane takes turns with that, so no flood holds up another.
            before_next: Called after the commit, and before this process begins another transaction.
        """
        committed: list[Tx] = []

        def transact() -> T:
            self._writes_begun += 1
            tx, result = self.store.write(lambda tx: (tx, work(tx)), exclusive=exclusive)
            committed.append(tx)
            if before_next is not None:
                before_next()
            return result

        def announce() -> None:
            for tx in committed:
                self._announce(tx)

        self._writes_asked += 1
        return await self._submit(transact, announce, lane)

    async def write_in_group(self, work: Callable[[Tx], T]) -> T:
        """Like `write`, for agents' calls, which can come in floods.

        Those that wait together share one commit, and any plain write, such as a click, goes before them.
        But once a group's worth of other jobs has, it is their turn, or a busy bot would never get to them.
        """
        self._check_open()
        future: asyncio.Future[T] = self._loop.create_future()
        self._ungrouped.append((work, future))
        self._jobs.put(_wake)
        result = await future
        await self.no_click.wait()
        return result

    @contextmanager
    def right_of_way(self) -> Iterator[None]:
        """For a click. Agents' calls pause for a moment, as they would share one interpreter with it."""

        def end() -> None:
            self.no_click.set()
            if self._ungrouped:
                self._jobs.put(_wake)

        self.no_click.clear()
        at_the_latest = self._loop.call_later(_RIGHT_OF_WAY_SECONDS, end)
        try:
            yield
        finally:
            at_the_latest.cancel()
            end()

    def _write_group(self) -> None:
        group = [self._ungrouped.popleft()]

        def may_grow() -> bool:
            gives_way = self._writes_begun != self._writes_asked and self._owed < _LARGEST_GROUP
            return len(group) < _LARGEST_GROUP and self.no_click.is_set() and not gives_way

        def works() -> Iterator[Callable[[Tx], Any]]:
            yield from [work for work, _ in group]  # More than one only if the transaction is run again.
            while self._ungrouped and may_grow():
                group.append(self._ungrouped.popleft())
                yield group[-1][0]

        try:
            results = self.store.write_each(works)
        except Exception as error:
            results = [error] * len(group)
        self._owed = max(self._owed - len(group), 0) if self._ungrouped else 0
        self._call(self._settle_group, [future for _, future in group], results)

    def _settle_group(
        self, futures: list[asyncio.Future[T]], results: list[tuple[Tx, T] | Exception]
    ) -> None:
        for future, result in zip(futures, results, strict=True):
            if not isinstance(result, Exception):
                if not future.done():
                    future.set_result(result[1])
                self._announce(result[0])
            elif not future.done():
                future.set_exception(result)

    def _announce(self, tx: Tx) -> None:
        for listener in self.on_commit:
            listener(tx)

    def _check_open(self) -> None:
        if self._closing:
            raise Unavailable("The database has been closed.")

    def _submit(
        self, job: Callable[[], T], then: Callable[[], None] | None = None, lane: Lane | None = None
    ) -> asyncio.Future[T]:
        self._check_open()
        future: asyncio.Future[T] = self._loop.create_future()

        def settle(resolve: Callable[[Any], None], value: object) -> None:
            # Apart from the future, since waiters must hear of a commit even if its caller was cancelled.
            if then is not None:
                then()
            if not future.done():
                resolve(value)

        def run() -> None:
            try:
                self._call(settle, future.set_result, job())
            except Exception as error:
                self._call(settle, future.set_exception, error)

        if lane:
            self._lanes[lane].append(run)
        self._jobs.put(_wake if lane else run)
        return future

    def _work(self) -> None:
        interval, polled = self.store.dialect.poll_seconds, 0.0
        while not self._stopped.is_set():
            is_free = self._jobs.empty() and self.no_click.is_set()
            if self._ungrouped and (is_free or self._owed >= _LARGEST_GROUP):
                self._write_group()
            else:
                with suppress(queue.Empty):
                    self._run(self._jobs.get(timeout=interval))
            for lane in _LANE_TURNS:
                if waiting := self._lanes[lane]:
                    self._run(waiting.popleft())
            if self._jobs.empty() and not self._ungrouped:
                with suppress(HilbotError):
                    self.store.tidy()
            if interval and self._watching and time.monotonic() - polled >= interval:
                polled = time.monotonic()
                with suppress(HilbotError):
                    if not self._stopped.is_set() and self.store.others_committed():
                        self._hint()

    def _run(self, job: Callable[[], None]) -> None:
        if self._ungrouped and job is not _wake:
            self._owed += 1
        job()

    def _hint(self) -> None:
        for listener in self.on_hint:
            self._call(listener)

    def _call(self, function: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(function, *arguments)


def _wake() -> None:
    """A job that does nothing, so that the worker looks for a group, and in the lanes."""
