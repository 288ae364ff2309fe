"""The one interface through which handlers reach the hub. It works from any thread or loop."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ...core.errors import HilbotError, Unavailable
from ...core.files import FileInfo
from ...core.protocol import (
    Backend,
    Check,
    NewRequest,
    Remark,
    ReportedDecision,
    RequestState,
    Run,
    RunState,
    Withdrawal,
)
from ...core.results import Claim, Result
from ...core.wire import new_id
from ..blocking import LoopThread, overlook_error
from ..files import Attachment
from .watcher import FIRST_CONTACT_SECONDS, Retrier, Watch, Watcher

T = TypeVar("T")
_InRun = TypeVar("_InRun", NewRequest, Remark, ReportedDecision, Check)

# Gives the backend and the default channel, for as long as the connection is open.
Opener = Callable[[], AbstractAsyncContextManager[tuple[Backend, str | None]]]

_WITHDRAWAL_SECONDS = 2.0  # After which it goes on without the caller.
REPORT_SECONDS = 10
_GLANCE_SECONDS = 0.5  # So that a bot that hangs costs only the first call a long wait.

log = logging.getLogger("hilbot")


@dataclass(frozen=True)
class _Started:
    backend: Backend
    watcher: Watcher
    default_channel: str | None

    def place(self, run: Run) -> Run:
        return run if run.channel else run.model_copy(update={"channel": self.default_channel})

    def placed(self, message: _InRun) -> _InRun:
        return message.model_copy(update={"run": self.place(message.run)})


class Client:
    """A connection's life in one process. The backend starts at the first call."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._thread = LoopThread(on_close=self._stop)
        self._retrier = Retrier()
        self._stack = AsyncExitStack()
        self._starting: asyncio.Task[_Started] | None = None
        self._was_unreachable = False

    @property
    def outage(self) -> HilbotError | None:
        return self._retrier.outage

    @asynccontextmanager
    async def watch(self, new: NewRequest) -> AsyncIterator[Watch]:
        """Open a request and follow it. Leaving withdraws it, unless it has ended or has a key."""
        watch = Watch(new)
        opening = self._thread.submit(self._open(watch))
        opening.add_done_callback(lambda done: watch.fail(error) if (error := done.exception()) else None)
        is_done = False
        try:
            await watch.until(lambda _: True)
            yield watch
            is_done = watch.has_ended
        finally:
            watch.left = True
            if not is_done or watch.leaves_secrets:
                await self._tidy_up(self._leave(watch))

    async def remove_secret_answers(self, request_ids: Sequence[str]) -> None:
        """Of a form's attempts. The latest goes first, as a fresh start must not come upon it."""
        await self._tidy_up(self._withdraw_all(request_ids[::-1]))

    async def _tidy_up(self, work: Coroutine[None, None, None]) -> None:
        with suppress(HilbotError):  # The connection is closed.
            tidying = asyncio.wrap_future(self._thread.submit(work))
            tidying.add_done_callback(overlook_error)
            await asyncio.wait([tidying], timeout=_WITHDRAWAL_SECONDS)

    async def check(self) -> None:
        """Raise now whatever a bad setting would raise at the first request."""
        await self._call(lambda hub: hub.backend.changes(new_id(), None, 0))

    async def open(self, new: NewRequest) -> RequestState:
        """Open or rejoin a request, without following it."""
        return await self._take(lambda hub: hub.backend.open(hub.placed(new)), new.id, new.claim)

    async def say(self, remark: Remark) -> None:
        await self._call(lambda hub: hub.backend.say(hub.placed(remark)))

    async def put_files(self, run_id: str, files: Sequence[Attachment]) -> list[FileInfo]:
        async def put(file: Attachment) -> FileInfo:
            return await self._call(lambda hub: hub.backend.put_file(run_id, file.name, file.content))

        return [await put(file) for file in files]

    async def get_files(self, request_id: str, files: Sequence[FileInfo]) -> tuple[Attachment, ...]:
        async def get(file: FileInfo) -> bytes:
            return await self._call(lambda hub: hub.backend.get_file(request_id, file.sha256), forever=True)

        return tuple([Attachment(file.name, await get(file)) for file in files])

    async def record(self, decision: ReportedDecision) -> None:
        await self._call(lambda hub: hub.backend.record(hub.placed(decision)))

    async def withdraw_key(self, withdrawal: Withdrawal) -> RequestState:
        return await self._call(lambda hub: hub.backend.withdraw_key(withdrawal))

    async def check_run(self, check: Check) -> RunState:
        return await self._call(lambda hub: hub.backend.check(hub.placed(check)))

    async def check_if_reachable(self, check: Check) -> RunState | None:
        """One try, for work that must go on without the bot."""
        try:
            async with asyncio.timeout(_GLANCE_SECONDS if self._was_unreachable else FIRST_CONTACT_SECONDS):
                hub = await self._ready()
                state = await self._thread.run(hub.backend.check(hub.placed(check)))
        except (HilbotError, TimeoutError) as error:
            if not self._was_unreachable:
                log.warning("Calls that need no approval go on without a check for a stop: %r", error)
            self._was_unreachable = True
            return None
        self._was_unreachable = False
        return state

    async def claim(self, request_id: str, claim: Claim) -> RequestState:
        token = claim.token if claim.command is None else None
        return await self._take(
            lambda hub: hub.backend.claim(request_id, claim), request_id, token, forever=True
        )

    async def report(self, request_id: str, result: Result) -> RequestState:
        return await self._call(lambda hub: hub.backend.report(request_id, result), forever=True)

    async def report_quietly(self, request_id: str, result: Result) -> None:
        """Record how claimed work ended, even under cancellation, and never hide that work's own end."""

        def warn(error: Exception) -> None:
            log.warning("Could not record that request %s ended as %s: %r", request_id, result.status, error)

        async def send() -> None:
            try:
                async with asyncio.timeout(REPORT_SECONDS):
                    await self._retrier.forever(
                        partial((await self._start()).backend.report, request_id, result)
                    )
            except Exception as error:
                warn(error)

        try:
            await asyncio.shield(asyncio.wrap_future(self._thread.submit(send())))
        except Unavailable as error:  # The connection is closed.
            warn(error)

    def close(self) -> Future[None]:
        return self._thread.close()

    async def _call(self, call: Callable[[_Started], Awaitable[T]], *, forever: bool = False) -> T:
        """Make the call on the connection's thread, and again while the hub is out of reach."""
        retried = self._retrier.forever if forever else self._retrier.briefly
        return await self._thread.run(retried(partial(call, await self._ready())))

    async def _take(
        self,
        call: Callable[[_Started], Awaitable[RequestState]],
        request_id: str,
        token: str | None,
        *,
        forever: bool = False,
    ) -> RequestState:
        """`_call`, where `token` may claim an approval. A caller that is cancelled gives that up."""
        if token is None:
            return await self._call(call, forever=forever)
        retried, hub = self._retrier.forever if forever else self._retrier.briefly, await self._ready()
        is_wanted = True
        sent = self._thread.submit(retried(partial(call, hub), lambda: is_wanted))

        async def give_up() -> None:
            with suppress(HilbotError):  # A report that overtook the claim would find none.
                await asyncio.wrap_future(sent)
            await self._abandon(request_id, token)

        (answer := asyncio.wrap_future(sent)).add_done_callback(overlook_error)
        try:
            await asyncio.wait([answer])
        except asyncio.CancelledError:
            is_wanted = False
            await self._tidy_up(give_up())
            raise
        return answer.result()

    async def _ready(self) -> _Started:
        """Once the backend is up, this takes no trip to its thread."""
        starting = self._starting
        if starting is not None and starting.done() and not starting.cancelled() and not starting.exception():
            return starting.result()
        return await self._thread.run(self._start())

    # The rest runs on the connection's own thread.

    async def _open(self, watch: Watch) -> None:
        hub = await self._start()
        await hub.watcher.open(watch, hub.place(watch.new.run))

    async def _leave(self, watch: Watch) -> None:
        if self._is_up_or_starting():
            await (await self._start()).watcher.leave(watch)
            if (token := watch.new.claim) and watch.may_hold_claim:
                await self._abandon(watch.new.id, token)

    async def _abandon(self, request_id: str, token: str) -> None:
        """Tell the hub that the call never began. It ignores a token that claimed nothing."""
        if self._retrier.has_answered:
            report = partial((await self._start()).backend.report, request_id)
            await self._retrier.forever(partial(report, Result(token=token, status="abandoned")))

    async def _withdraw_all(self, request_ids: Sequence[str]) -> None:
        backend = (await self._start()).backend
        for request_id in request_ids:
            await self._retrier.forever(partial(backend.withdraw, request_id))

    def _is_up_or_starting(self) -> bool:
        return self._starting is not None and not (self._starting.done() and self._starting.exception())

    async def _start(self) -> _Started:
        if self._starting is None or not self._is_up_or_starting():
            # A failed start is tried afresh, as the token or the network may have been fixed.
            self._starting = asyncio.create_task(self._connect())
        return await asyncio.shield(self._starting)

    async def _connect(self) -> _Started:
        backend, default_channel = await self._stack.enter_async_context(self._opener())
        watcher = Watcher(backend, self._retrier)
        self._stack.push_async_callback(watcher.close)
        return _Started(backend, watcher, default_channel)

    async def _stop(self) -> None:
        if self._starting is not None:
            with suppress(Exception):
                await self._starting
        await self._stack.aclose()
