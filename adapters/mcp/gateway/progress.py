"""A call's progress, first while it waits for a person and then from the upstream server."""

from collections.abc import Awaitable, Callable

Report = Callable[[float, float | None, str | None], Awaitable[None]]

_QUIET_SECONDS = 1.0  # A call that a rule allows has waited for nobody.


class Progress:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._waited = 0.0

    async def while_waiting(self, seconds: float, total: None, message: str) -> None:
        if seconds >= _QUIET_SECONDS:
            self._waited = seconds + 1
            await self._report(seconds, total, message)

    async def from_upstream(self, progress: float, total: float | None, message: str | None) -> None:
        # MCP has progress only rise, so the server's count goes on from that of the wait.
        await self._report(self._waited + progress, total and self._waited + total, message)
