"""Supervising in a Slack thread. The hub queues the commands, and this side runs those that need it."""

from functools import partial

from ...core.content import Supervision
from ...core.errors import SupervisionStopped
from ...core.parsing.grammar import read_command
from ...core.protocol import Claim, CommandEntry, RequestState, Result, checked, new_id
from ..handlers.slack import SlackHandler
from ..outcomes import answer_of, decision_of, has_ended, report_quietly
from .commands import RUN_BY_AGENT
from .review import Assignment

END_UNKNOWN = (
    "The agent stopped while this was running, so it may or may not have finished. It was not run again. "
    "Check what it did, then type it again or give another command."
)


class SlackSupervision:
    def __init__(self, job: Assignment, handler: SlackHandler) -> None:
        self._job = job
        self._handler = handler
        self._connection = handler.connection
        self._results: dict[int, str] = {}  # Of the commands run here, by number.
        self._emitted: set[int] = set()

    async def run(self, key: str | None) -> str:
        job = self._job
        content = checked(
            Supervision,
            name=job.name,
            output=job.output,
            agents=job.workbench.agent_names,
            tools=job.workbench.tool_usages,
            store_keys=await job.workbench.store_keys(),
            default=job.default,
        )
        async with self._connection._watch(self._handler._request(content, job.timeout, key)) as watch:
            state = watch.state
            if watch.rejoined:
                state = await self._take_over(state)
            while True:
                await self._emit_finished(state)
                if has_ended(state):
                    break
                entry = _next_command(state)
                if entry and entry.status == "queued" and entry.kind in RUN_BY_AGENT:
                    state = await self._carry_out(state.id, entry)
                else:
                    state = await watch.until(partial(_is_newer, than=state))
        decision = decision_of(state, replayed=False)
        if decision.outcome == "rejected":
            raise SupervisionStopped(decision.comment or "")
        return answer_of(decision)

    async def _take_over(self, state: RequestState) -> RequestState:
        self._emitted = {entry.number for entry in state.commands if entry.status == "done"}
        entry = _next_command(state)
        if has_ended(state) or entry is None or entry.status != "running" or entry.token is None:
            return state
        result = Result(token=entry.token, command=entry.number, status="unknown", detail=END_UNKNOWN)
        return await self._finish(state.id, entry, result)

    async def _carry_out(self, request_id: str, entry: CommandEntry) -> RequestState:
        claim = Claim(token=new_id(), command=entry.number)
        state = await self._connection._call(lambda backend: backend.claim(request_id, claim), patient=True)
        if not any(command.token == claim.token for command in state.commands):
            return state
        bench = self._job.workbench
        try:
            work = await bench.run(read_command(entry.text, bench.tool_usages), self._job.task)
        except BaseException:
            unknown = Result(token=claim.token, command=entry.number, status="unknown", detail=END_UNKNOWN)
            await report_quietly(self._connection, request_id, unknown)
            raise
        result = Result(
            token=claim.token,
            command=entry.number,
            status="succeeded" if work.succeeded else "failed",
            detail=work.result,
            output=work.output,
        )
        return await self._finish(request_id, entry, result)

    async def _finish(self, request_id: str, entry: CommandEntry, result: Result) -> RequestState:
        self._results[entry.number] = result.detail
        return await self._connection._call(lambda backend: backend.finish(request_id, result), patient=True)

    async def _emit_finished(self, state: RequestState) -> None:
        for entry in state.commands:
            if entry.status == "done" and entry.number not in self._emitted:
                self._emitted.add(entry.number)
                result = self._results.pop(entry.number, entry.result or "")
                await self._job.emit(entry.kind, entry.text, result, person=entry.by, timed_out=not entry.by)


def _is_newer(state: RequestState, than: RequestState) -> bool:
    return state.version > than.version


def _next_command(state: RequestState) -> CommandEntry | None:
    return next((entry for entry in state.commands if entry.status != "done"), None)
