"""A connection's life in one process. It has its own thread and loop, which no agent can block."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any, ParamSpec, TypeVar

from ...core.errors import Unavailable
from .watcher import Watcher

T = TypeVar("T")
P = ParamSpec("P")

Opener = Callable[[], AbstractAsyncContextManager[Watcher]]


class Session:
    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._stack = AsyncExitStack()
        self._starting: asyncio.Task[Watcher] | None = None
        self._guard = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closed = False
        self._stop = asyncio.Event()
        self._finished: Future[None] = Future()
        self._finished.set_running_or_notify_cancel()

    def submit(
        self, work: Callable[[Watcher], Coroutine[Any, Any, T]], *, start: bool = True
    ) -> Future[T | None]:
        """Without `start`, nothing is done unless the backend is up or on its way."""
        with self._guard:
            if self._closed:
                raise Unavailable("This connection is closed. Make another with hilbot.connect().")
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_LastingExecutor(thread_name_prefix="hilbot-io"))
                threading.Thread(target=self._run, args=(self._loop,), name="hilbot", daemon=True).start()
            return asyncio.run_coroutine_threadsafe(self._with_watcher(work, start), self._loop)

    def close(self) -> Future[None]:
        with self._guard:
            if not self._closed:
                self._closed = True
                if self._loop is None:
                    self._finished.set_result(None)
                else:
                    self._loop.call_soon_threadsafe(self._stop.set)
            return self._finished

    async def _with_watcher(self, work: Callable[[Watcher], Coroutine[Any, Any, T]], start: bool) -> T | None:
        if self._starting is None or (self._starting.done() and self._starting.exception()):
            if not start:
                return None
            # A failed start is tried afresh, as the token or the network may have been mended.
            self._starting = asyncio.create_task(self._stack.enter_async_context(self._opener()))
        starting = self._starting
        try:
            return await work(starting.result() if starting.done() else await asyncio.shield(starting))
        except asyncio.CancelledError:
            if self._stop.is_set():
                raise Unavailable("The connection was closed during this call.") from None
            raise

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        try:
            loop.run_until_complete(self._live())
        finally:
            loop.close()
            self._finished.set_result(None)

    async def _live(self) -> None:
        await self._stop.wait()
        try:
            if self._starting is not None:
                with suppress(Exception):
                    await self._starting
            await self._stack.aclose()
        finally:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)


class _LastingExecutor(ThreadPoolExecutor):
    """Python shuts executors down before exit handlers run, and the last posts still need DNS."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        try:
            return super().submit(function, *args, **kwargs)
        except RuntimeError:
            done: Future[T] = Future()
            try:
                done.set_result(function(*args, **kwargs))
            except Exception as error:
                done.set_exception(error)
            return done
