"""Bridges between blocking code and event loops."""

import asyncio
import contextvars
import functools
import inspect
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, ParamSpec, TypeVar

from ..core.errors import Unavailable

T = TypeVar("T")
P = ParamSpec("P")


CLEAN_UP_SECONDS = 15


def start_thread(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a daemon thread. An executor's thread would hold up the exit while it blocks."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except StopIteration:
            # An asyncio future refuses this one error, and its waiter would never wake.
            future.set_exception(RuntimeError("The function raised StopIteration"))
        except BaseException as error:
            future.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="hilbot-call", daemon=True).start()
    return future


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or (
        callable(function) and inspect.iscoroutinefunction(type(function).__call__)
    )


async def call_off_loop(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a sync or async function without blocking the loop."""
    if is_async(function):
        return await function(*args, **kwargs)
    result = await asyncio.wrap_future(start_thread(lambda: function(*args, **kwargs)))
    return await result if inspect.isawaitable(result) else result


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for `coroutine` from sync code. It gets its own thread, as this one may be running a loop."""
    interrupted: Future[None] = Future()

    async def run_until_interrupted() -> T:
        task = asyncio.ensure_future(coroutine)
        asyncio.wrap_future(interrupted).add_done_callback(lambda _: task.cancel())
        return await task

    running = start_thread(lambda: asyncio.run(run_until_interrupted()))
    try:
        return running.result()
    finally:
        if not running.done():  # Ctrl-C: give the request time to be withdrawn.
            interrupted.set_result(None)
            with suppress(TimeoutError):
                running.exception(CLEAN_UP_SECONDS)


class Turns:
    """A first-come lock that, unlike asyncio's, serves any number of loops."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._queue: deque[Future[None]] = deque()

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        turn: Future[None] = Future()
        with self._guard:
            self._queue.append(turn)
            self._wake_first()
        try:
            await asyncio.wrap_future(turn)
            yield
        finally:
            with self._guard:
                self._queue.remove(turn)
                self._wake_first()

    def _wake_first(self) -> None:
        if self._queue:
            with suppress(InvalidStateError):  # It is awake already, or cancelled and about to leave.
                self._queue[0].set_result(None)


class BlockingReader:
    """Reads answers from a blocking source, for one caller at a time.

    A blocked read cannot be cancelled. So when its question is given up, the next question inherits
    it. An answer that comes between the two was meant for the first, and is dropped.
    """

    def __init__(self) -> None:
        self._reading: Future[str] | None = None

    @property
    def is_busy(self) -> bool:
        return self._reading is not None

    def drop_late_answer(self) -> bool:
        """Call this before showing a question. Returns whether there was one."""
        if self._reading is None or not self._reading.done():
            return False
        late, self._reading = self._reading, None
        return late.exception() is None and bool(late.result())

    async def read(self, source: Callable[[], str]) -> str:
        self._reading = self._reading or start_thread(source)
        answer = await asyncio.wrap_future(self._reading)
        self._reading = None
        return answer


# A coroutine is true, so `if human.approve(...)` with its `await` forgotten would read as a yes.


class _Undecided(Coroutine[Any, Any, T]):
    def __init__(self, coroutine: Coroutine[Any, Any, T], name: str) -> None:
        self._coroutine = coroutine
        self.__name__ = name

    def __bool__(self) -> bool:
        raise TypeError(
            f"Nobody has been asked yet. Write `await` before {self.__name__}(), or use asyncio.run."
        )

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()


def never_true_unawaited(
    function: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return _Undecided(function(*args, **kwargs), function.__name__)

    if sys.version_info >= (3, 12):
        return inspect.markcoroutinefunction(call)
    # What `asyncio.iscoroutinefunction`, and so `unittest.mock`, looks for before 3.12.
    vars(call)["_is_coroutine"] = vars(asyncio.coroutines)["_is_coroutine"]
    return call


# An event loop on a thread of its own, which no agent can block.


def overlook_error(done: "asyncio.Future[Any]") -> None:
    """A callback for work that may outlive its caller, whose error asyncio would otherwise log."""
    if not done.cancelled():
        done.exception()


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
        except BaseException as error:
            if task := asyncio.current_task():  # Its caller may have gone.
                task.add_done_callback(overlook_error)
            if isinstance(error, asyncio.CancelledError) and self._stop.is_set():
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
