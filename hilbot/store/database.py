"""The store for async code. Each transaction runs whole on one worker thread, in a single hop."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..core.errors import HilbotError, Unavailable
from .store import Store
from .transaction import Tx

T = TypeVar("T")


class Database:
    def __init__(self, url: str) -> None:
        self.store = Store(url)
        self.on_commit: list[Callable[[Tx], None]] = []
        self.on_hint: list[Callable[[], None]] = []  # Another process may have committed something.
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._watching = self._closing = False
        threading.Thread(target=self._work, name="hilbot-store", daemon=True).start()

    async def start(self) -> None:
        await self._submit(self.store.migrate)
        self._watching = True
        self.store.dialect.listen(self._hint, self._stopped)

    async def close(self) -> None:
        def stop() -> None:
            self._stopped.set()
            self.store.close()

        if not self._closing:
            stopping = self._submit(stop)
            self._closing = True  # The worker ends with that job, and would never reach a later one.
            await stopping

    async def read(self, work: Callable[[Tx], T]) -> T:
        return await self._submit(lambda: self.store.read(work))

    async def write(self, work: Callable[[Tx], T], *, exclusive: bool = True) -> T:
        committed: list[Tx] = []

        def transact() -> T:
            tx, result = self.store.write(lambda tx: (tx, work(tx)), exclusive=exclusive)
            committed.append(tx)
            return result

        def announce() -> None:
            for tx in committed:
                for listener in self.on_commit:
                    listener(tx)

        return await self._submit(transact, announce)

    def _submit(self, job: Callable[[], T], then: Callable[[], None] | None = None) -> asyncio.Future[T]:
        if self._closing:
            raise Unavailable("The database has been closed.")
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

        self._jobs.put(run)
        return future

    def _work(self) -> None:
        interval, polled = self.store.dialect.poll_seconds, 0.0
        while not self._stopped.is_set():
            with suppress(queue.Empty):
                self._jobs.get(timeout=interval)()
            if interval and self._watching and time.monotonic() - polled >= interval:
                polled = time.monotonic()
                with suppress(HilbotError):
                    if not self._stopped.is_set() and self.store.others_committed():
                        self._hint()

    def _hint(self) -> None:
        for listener in self.on_hint:
            self._call(listener)

    def _call(self, function: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(function, *arguments)
