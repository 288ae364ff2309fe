"""Waiting on requests, through the hub's restarts. One lease and one wait serve all of a client's."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...core import sealing
from ...core.errors import HilbotError, NotFound, SetupError, Unavailable
from ...core.protocol import Backend, NewRequest, RequestState, Run
from ...core.wire import new_id
from ...retry import Backoff, retry

T = TypeVar("T")
log = logging.getLogger("hilbot")


# Calls to the hub that ride out its restarts.

FIRST_CONTACT_SECONDS = 5.0  # A wrong address must fail soon.
RESTART_SECONDS = 120.0  # A hub that has answered before is probably being restarted.
_BACKOFF = Backoff(first=0.05, longest=1)


class Retrier:
    def __init__(self) -> None:
        self.has_answered = False
        self.outage: Unavailable | None = None  # Why the latest try did not reach the hub.

    async def briefly(self, call: Callable[[], Awaitable[T]], wanted: Callable[[], bool] = lambda: True) -> T:
        """Gives up after about as long as a restart takes, or once the result is no longer `wanted`."""
        started = time.monotonic()

        def may_pass(error: Exception) -> bool:
            limit = RESTART_SECONDS if self.has_answered else FIRST_CONTACT_SECONDS
            return isinstance(error, Unavailable) and wanted() and time.monotonic() - started <= limit

        return await self._call(call, may_pass)

    async def forever(self, call: Callable[[], Awaitable[T]], wanted: Callable[[], bool] = lambda: True) -> T:
        """For calls whose loss would lose a decision."""
        return await self._call(call, lambda error: isinstance(error, Unavailable) and wanted())

    async def _call(self, call: Callable[[], Awaitable[T]], should_retry: Callable[[Exception], bool]) -> T:
        def noting(error: Exception) -> bool:
            self.outage = error if isinstance(error, Unavailable) else None
            return should_retry(error)

        result = await retry(call, noting, _BACKOFF)
        self.has_answered, self.outage = True, None
        return result


# Waiting on requests. One lease and one wait serve all of a connection's.

_POLL_SECONDS = 20.0
_CALLERS_FIRST_SECONDS = 0.002  # Making the next poll would take the interpreter from those just woken.


class Watch:
    """One caller's view of a request. It is made and read on the caller's loop, and told from another."""

    def __init__(self, new: NewRequest) -> None:
        self.new = new
        self.left = False
        self.latest: RequestState | None = None
        self.error: BaseException | None = None
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()

    @property
    def state(self) -> RequestState:
        assert self.latest is not None
        return self.latest

    @property
    def has_ended(self) -> bool:
        return self.latest is not None and self.latest.decision is not None

    @property
    def leaves_secrets(self) -> bool:
        """Whether the hub may hold secret answers that nobody can ask it for again."""
        return self.new.key is None and sealing.has_secret_fields(self.new.content)

    @property
    def may_hold_claim(self) -> bool:
        """Whether the opening claimed the approval, or may have done so with its answer lost."""
        if self.latest is None:
            return isinstance(self.error, Unavailable)
        return self.latest.use is not None and self.latest.use.token == self.new.claim

    @property
    def rejoined(self) -> bool:
        return self.state.id != self.new.id

    async def until(self, condition: Callable[[RequestState], bool]) -> RequestState:
        while True:
            self._woken.clear()
            if (state := self.latest) is not None and condition(state):
                return state
            if self.error is not None:
                raise self.error
            await self._woken.wait()

    def hear(self, state: RequestState) -> None:
        if self.latest is None or state.version > self.latest.version:
            self.latest = state
            self._wake()

    def fail(self, error: BaseException) -> None:
        self.error = error
        self._wake()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The caller's loop has closed.
            self._loop.call_soon_threadsafe(self._woken.set)


class Watcher:
    """Lives on the connection's own loop."""

    def __init__(self, backend: Backend, retrier: Retrier) -> None:
        self._backend = backend
        self._retrier = retrier
        self._lease = new_id()
        self._opening: dict[Watch, asyncio.Event] = {}
        self._watches: defaultdict[str, set[Watch]] = defaultdict(set)
        self._unclaimed: dict[str, RequestState] = {}  # News that may have overtaken an open's answer.
        self._pump: asyncio.Task[None] | None = None

    async def open(self, watch: Watch, run: Run) -> None:
        new = watch.new.model_copy(update={"lease": self._lease, "run": run})
        self._opening[watch] = asyncio.Event()
        try:
            if self._pump is None or self._pump.done():
                start = await self._retrier.briefly(partial(self._backend.changes, self._lease, None, 0))
                if self._pump is None or self._pump.done():
                    self._pump = asyncio.create_task(self._relay(start.cursor))
            state = await self._retrier.briefly(
                partial(self._backend.open, new), wanted=lambda: not watch.left
            )
            self._watches[state.id].add(watch)
            self._tell(max(state, self._unclaimed.get(state.id, state), key=lambda heard: heard.version))
        except Exception as error:
            watch.fail(error)
        finally:
            self._opening.pop(watch).set()
            if not self._opening:
                self._unclaimed.clear()

    async def leave(self, watch: Watch) -> None:
        """Nobody can rejoin a request that has no key, so it is withdrawn, which also removes its secrets."""
        if opened := self._opening.get(watch):
            await opened.wait()  # A withdrawal that overtook the open would find nothing.
        state = watch.latest
        if state is not None and state.id in self._watches:
            self._watches[state.id].discard(watch)
            if not self._watches[state.id]:
                del self._watches[state.id]
        may_be_open = state.decision is None if state else isinstance(watch.error, Unavailable)
        if (
            (may_be_open or (state and watch.leaves_secrets))
            and watch.new.key is None
            and self._retrier.has_answered
        ):
            try:
                await self._retrier.forever(partial(self._backend.withdraw, watch.new.id))
            except NotFound:
                pass
            except HilbotError as error:
                log.warning("Request %s could not be withdrawn: %s", watch.new.id, error)

    async def close(self) -> None:
        self._fail_all(Unavailable("The connection was closed while this call waited."))
        if self._pump is not None:
            self._pump.cancel()
            with suppress(HilbotError, TimeoutError):  # The lease then runs out by itself.
                async with asyncio.timeout(5):
                    for opened in list(self._opening.values()):
                        await opened.wait()
                    await self._backend.release(self._lease)

    async def _relay(self, cursor: int) -> None:
        down_since: float | None = None
        while True:
            try:
                changes = await self._backend.changes(self._lease, cursor, _POLL_SECONDS)
            except SetupError as error:  # Such as a revoked token. Anything else may pass.
                self._fail_all(error)
                return
            except Exception as error:
                if down_since is None and self._watches:
                    log.warning("%s Still waiting.", error)
                down_since = down_since or time.monotonic()
                self._give_up_on_overdue(error, time.monotonic() - down_since)
                await asyncio.sleep(min(0.05 + (time.monotonic() - down_since) / 4, 1))
                continue
            cursor, down_since = changes.cursor, None
            for state in changes.requests:
                self._tell(state)
                if self._opening and state.version >= self._unclaimed.get(state.id, state).version:
                    self._unclaimed[state.id] = state
            if changes.requests:
                await asyncio.sleep(_CALLERS_FIRST_SECONDS)

    def _tell(self, state: RequestState) -> None:
        for watch in self._watches.get(state.id, ()):
            watch.hear(state)
        if state.decision is not None:
            self._watches.pop(state.id, None)

    def _give_up_on_overdue(self, error: Exception, down_for: float) -> None:
        # Only the hub can say how a request ended, but a caller who gave a time-out must not wait for good.
        for watches in self._watches.values():
            for watch in watches:
                if watch.new.timeout is not None and down_for > watch.new.timeout + RESTART_SECONDS:
                    watch.fail(error)

    def _fail_all(self, error: BaseException) -> None:
        for watch in [*self._opening, *(watch for watches in self._watches.values() for watch in watches)]:
            watch.fail(error)
