"""Bridges between blocking code and event loops."""

import asyncio
import contextvars
import inspect
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")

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
