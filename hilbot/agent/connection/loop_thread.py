"""An event loop on a thread of its own, which no agent can block."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from ...core.errors import Unavailable

T = TypeVar("T")
P = ParamSpec("P")


class LoopThread:
    """It starts at its first use. `on_close` is the last thing that it runs."""

    def __init__(self, on_close: Callable[[], Awaitable[None]]) -> None:
        self._on_close = on_close
        self._guard = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closed = False
        self._stop = asyncio.Event()
        self._finished: Future[None] = Future()
        self._finished.set_running_or_notify_cancel()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._guard:
            if self._closed:
                work.close()
                raise Unavailable("This connection is closed. Make another with hilbot.connect().")
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_LastingExecutor(thread_name_prefix="hilbot-io"))
                threading.Thread(target=self._run, args=(self._loop,), name="hilbot", daemon=True).start()
            return asyncio.run_coroutine_threadsafe(self._until_closed(work), self._loop)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` on this thread, and wait for it on the caller's loop."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> Future[None]:
        with self._guard:
            if not self._closed:
                self._closed = True
                if self._loop is None:
                    self._finished.set_result(None)
                else:
                    self._loop.call_soon_threadsafe(self._stop.set)
            return self._finished

    async def _until_closed(self, work: Awaitable[T]) -> T:
        try:
            return await work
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
            await self._on_close()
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
