"""Threads for slow work, such as masking and drawing megabytes, which would hold up every click."""

import asyncio
import gc
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from ..core.giving_way import this_thread
from ..core.packing import unpacking_one_at_a_time
from ..core.sizes import LARGE, SLOW_TO_READ, exceeds
from ..core.slow_work import NeedsWork, Results, with_results
from .transaction import Tx

T = TypeVar("T")

# A click takes the interpreter's lock about a hundred times, and by default would wait 5 ms for each.
SWITCH_SECONDS = 0.0005
_NOTICEABLE_SECONDS, _LONGEST_REST = 0.02, 0.2


class Workers:
    """Two queues, each of which does one job at a time. That bounds the memory that jobs take.

    One is for what a person is waiting on, and for middling inputs. The other is for the large ones.
    """

    def __init__(self) -> None:
        self._turns = {True: asyncio.Lock(), False: asyncio.Lock()}

    async def run_on(self, given: object, work: Callable[[], T], *, urgent: bool = False) -> T:
        """For work that takes time in proportion to `given`. If that is small, it is done here and now."""
        if not exceeds(given, SLOW_TO_READ):
            return work()
        return await self.run(work, urgent=urgent or not exceeds(given, LARGE))

    async def serve(
        self, transact: Callable[[Callable[[Tx], T]], Awaitable[T]], work: Callable[[Tx], T], *, urgent: bool
    ) -> T:
        """Run a transaction, again after each piece of slow work that it turns out to need."""
        results: Results = {}
        while True:
            try:
                return await transact(partial(with_results, results, work))
            except NeedsWork as need:
                results[need.key] = await self.run(need.work, urgent=urgent or not need.is_large)

    async def run(self, work: Callable[[], T], *, urgent: bool = False) -> T:
        loop, turn = asyncio.get_running_loop(), self._turns[urgent]
        future: asyncio.Future[T] = loop.create_future()

        def settle(resolve: Callable[[Any], None], value: object) -> None:
            turn.release()  # Only now, even if the caller was cancelled long ago.
            if not future.done():
                resolve(value)

        def job() -> None:
            outcome: tuple[Callable[[Any], None], object]
            try:
                with _giving_way(), unpacking_one_at_a_time():
                    outcome = future.set_result, work()
            except Exception as error:
                outcome = future.set_exception, error
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(settle, *outcome)

        await turn.acquire()
        try:
            # Not a pool, which takes no work from `atexit`, where an embedded bot sends its last messages.
            threading.Thread(target=job, name="hilbot-worker", daemon=True).start()
        except RuntimeError:  # From Python 3.12, no thread starts there either.
            job()
        return await future


def _rest(seconds_taken: float) -> None:
    if seconds_taken > _NOTICEABLE_SECONDS:
        time.sleep(min(seconds_taken, _LONGEST_REST))


_settings_lock = threading.Lock()
_jobs = 0
_usual = (0.0, False)


@contextmanager
def _giving_way() -> Iterator[None]:
    """Let other threads in often. A search for cycles among a million new lists would keep them out."""
    global _jobs, _usual
    with _settings_lock:
        if (_jobs := _jobs + 1) == 1:
            _usual = sys.getswitchinterval(), gc.isenabled()
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.disable()
    this_thread.rest = _rest
    try:
        yield
    finally:
        this_thread.rest = None
        with _settings_lock:
            if (_jobs := _jobs - 1) == 0:
                sys.setswitchinterval(_usual[0])
            if _usual[1]:  # After each job, so that a run of them cannot put it off for good.
                gc.enable()


def _after_fork() -> None:
    """The child has none of the jobs' threads, so none will put these back."""
    global _jobs, _settings_lock
    if _jobs:
        sys.setswitchinterval(_usual[0])
        if _usual[1]:
            gc.enable()
    _jobs, _settings_lock = 0, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
