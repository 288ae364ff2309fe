"""Supervising in a Slack thread. The hub queues the commands, and this side runs those that need it."""

from functools import partial

from ...core.errors import SupervisionStopped
from ...core.kinds.supervision import RUN_BY_AGENT, Supervision
from ...core.protocol import RequestState
from ...core.replies import read_command
from ...core.results import Claim, CommandEntry, Result
from ...core.wire import checked, new_id
from ..connection.connection import client_of
from ..outcomes import answer_of, decision_of, has_ended
from ..slack_handler import SlackHandler, new_request
from .commands import Review, ReviewState

END_UNKNOWN = (
    "The agent stopped while this was running, so it may or may not have finished. It was not run again. "
    "Check what it did, then type it again or give another command."
)


class SlackSupervision:
    def __init__(self, review: Review, handler: SlackHandler) -> None:
        self._review = review
        self._handler = handler
        self._client = client_of(handler.connection)
        self._results: dict[int, str] = {}  # Of the commands run here, by number.
        self._emitted: set[int] = set()

    async def run(self, key: str | None) -> str:
        review = self._review
        content = checked(
            Supervision,
            name=review.name,
            output=review.output,
            agents=review.runner.agent_names,
            tools=review.runner.tool_usages,
            store_keys=await review.runner.store_keys(),
            default=review.default,
        )
        async with self._client.watch(new_request(self._handler, content, review.timeout, key)) as watch:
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
        if entry and entry.status == "queued" and entry.kind in RUN_BY_AGENT and not has_ended(state):
            # The process that died may have sent a claim that is still on its way, and that can win.
            state = await self._carry_out(state.id, entry)
            entry = state.commands[entry.number - 1]
        if has_ended(state) or entry is None or entry.status != "running" or entry.token is None:
            return state
        result = Result(token=entry.token, command=entry.number, status="unknown", detail=END_UNKNOWN)
        return await self._finish(state.id, entry, result)

    async def _carry_out(self, request_id: str, entry: CommandEntry) -> RequestState:
        files = await self._client.get_files(request_id, entry.attachments)
        claim = Claim(token=new_id(), command=entry.number)
        state = await self._client.claim(request_id, claim)
        if not any(command.token == claim.token for command in state.commands):
            return state
        runner = self._review.runner
        # From the stored commands, so that a restarted agent has all the feedback too.
        *earlier, command = (
            read_command(each.text, runner.tool_usages) for each in state.commands[: entry.number]
        )
        try:
            work = await runner.run(
                command, ReviewState(self._review.task, state.output or "", earlier), files
            )
        except BaseException:
            unknown = Result(token=claim.token, command=entry.number, status="unknown", detail=END_UNKNOWN)
            await self._client.report_quietly(request_id, unknown)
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
        return await self._client.report(request_id, result)

    async def _emit_finished(self, state: RequestState) -> None:
        for entry in state.commands:
            if entry.status == "done" and entry.number not in self._emitted:
                self._emitted.add(entry.number)
                result = self._results.pop(entry.number, entry.result or "")
                await self._review.emit(
                    entry.kind, entry.text, result, person=entry.by, timed_out=not entry.by
                )


def _is_newer(state: RequestState, than: RequestState) -> bool:
    return state.version > than.version


def _next_command(state: RequestState) -> CommandEntry | None:
    return next((entry for entry in state.commands if entry.status != "done"), None)
