"""Supervising through anything that takes a prompt and gives back a line."""

import inspect
from collections.abc import Callable
from typing import Any

from ...core.errors import HilbotError, InputTimeout, SupervisionStopped
from ...core.masking import mask_text
from ...core.parsing.grammar import read_command
from ..blocking import BlockingReader, Turns, is_async
from ..handlers.base import HumanInputHandler, InputClosed, input_within
from .commands import RUN_BY_AGENT
from .review import Assignment

# A person would not type this many. A handler with one fixed answer would go on for ever.
MAX_UNREADABLE_IN_A_ROW = 100


class FunctionHandler(HumanInputHandler):
    """An `input_fn` or `ainput_fn` as a handler."""

    def __init__(self, function: Callable[[str], Any], name: str, *, awaited: bool) -> None:
        self._function = function
        self._cue = f"\n[{name}] > "
        self._awaited = awaited or is_async(function)
        self._turns = Turns()
        self._reader = BlockingReader()

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        if self._awaited:
            pending = self._function(prompt + self._cue)
            answer: str = await pending if inspect.isawaitable(pending) else pending
            return answer
        async with self._turns.take():
            self._reader.drop_late_answer()
            return await self._reader.read(lambda: self._read(prompt + self._cue))

    def _read(self, prompt: str) -> str:
        try:
            answer: str = self._function(prompt)
        except (EOFError, StopIteration) as error:
            raise InputClosed('The input ended before a "continue" or a "stop". End it with one.') from error
        return answer


async def supervise_in_text(job: Assignment, handler: HumanInputHandler) -> str:
    output, bench = job.output, job.workbench
    prompt = await _overview(job, output)
    timed_out, unreadable = False, 0
    while unreadable < MAX_UNREADABLE_IN_A_ROW:
        try:
            # No choices are offered, so a lenient handler has no first choice to fall back to.
            typed, timed_out = (await input_within(job.timeout, handler, prompt)).strip(), False
        except InputTimeout:
            if job.default is None or timed_out:  # A default that does not end the loop gets one turn.
                raise
            typed, timed_out = job.default, True

        command = read_command(typed, bench.tool_usages)
        if command.kind == "continue":
            final = command.text or output
            await job.emit("continue", typed, final, timed_out=timed_out)
            return final
        if command.kind == "stop":
            await job.emit("stop", typed, command.reason or "", timed_out=timed_out)
            raise SupervisionStopped(command.reason or "")
        if command.kind in RUN_BY_AGENT:
            work, unreadable = await bench.run(command, job.task), 0
            result = work.result
            prompt = result if result.strip() else "(empty)"
            if work.output is not None:
                output = work.output
                prompt = await _overview(job, output)
        else:
            unreadable += 1
            prompt = result = f"{command.hint}\n{bench.help}" if command.hint else bench.help
        await job.emit(command.kind, typed, result, timed_out=timed_out)
    raise HilbotError(
        f"{MAX_UNREADABLE_IN_A_ROW} answers in a row were not commands. "
        'To script a supervisor, give it input_fn=scripted_inputs(["continue"]).'
    )


async def _overview(job: Assignment, output: str) -> str:
    parts = [f"[{job.name}] Current output:", output, job.workbench.help]
    if keys := await job.workbench.store_keys():
        parts.append(f"Store keys: {', '.join(keys)}")
    return mask_text("\n\n".join(parts))
