"""Supervising through anything that takes a prompt and gives back a line."""

import inspect
from collections.abc import Callable
from typing import Any

from ...core.errors import HilbotError, InputClosed, InputTimeout, SupervisionStopped
from ...core.kinds.supervision import RUN_BY_AGENT
from ...core.masking import mask_text
from ...core.replies import Command, parse_reply, read_command
from ..blocking import BlockingReader, Turns, is_async
from ..handlers.base import HumanInputHandler, input_within
from .commands import Progress
from .review import Review

# A person would not type this many. A handler with one fixed answer would go on for ever.
MAX_UNREADABLE_IN_A_ROW = 100
_REPLACE_OUTPUT = "Nothing was done yet. To replace the output with those words and go on now, type `y`."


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


async def supervise_in_text(review: Review, handler: HumanInputHandler) -> str:
    output, runner = review.output, review.runner
    prompt = await _overview(review, output)
    timed_out, unreadable = False, 0
    earlier: list[Command] = []
    held = None  # The words after a `continue` with no colon, until the next answer.
    while unreadable < MAX_UNREADABLE_IN_A_ROW:
        try:
            # No choices are offered, so a lenient handler has no first choice to fall back to.
            typed, timed_out = (await input_within(review.timeout, handler, prompt)).strip(), False
        except InputTimeout:
            if review.default is None or timed_out:  # A default that does not end the loop gets one turn.
                raise
            typed, timed_out = review.default, True

        if held and not timed_out and parse_reply(typed).approves:
            typed = f"continue: {held}"
        command, held = read_command(typed, runner.tool_usages), None
        if command.lacks_colon and not timed_out:
            command, held = Command("unknown", hint=_REPLACE_OUTPUT), command.text
        if command.kind == "continue":
            final = command.text or output
            await review.emit("continue", typed, final, timed_out=timed_out)
            return final
        if command.kind == "stop":
            await review.emit("stop", typed, command.reason or "", timed_out=timed_out)
            raise SupervisionStopped(command.reason or "")
        if command.kind in RUN_BY_AGENT:
            work, unreadable = await runner.run(command, Progress(review.task, output, earlier)), 0
            earlier.append(command)
            result = work.result
            prompt = result if result.strip() else "(empty)"
            if work.output is not None:
                output = work.output
                prompt = await _overview(review, output)
        else:
            unreadable += 1
            prompt = result = f"{command.hint}\n{runner.help}" if command.hint else runner.help
        await review.emit(command.kind, typed, result, timed_out=timed_out)
    raise HilbotError(
        f"{MAX_UNREADABLE_IN_A_ROW} answers in a row were not commands. "
        'To script a supervisor, give it input_fn=scripted_inputs(["continue"]).'
    )


async def _overview(review: Review, output: str) -> str:
    parts = [f"[{review.name}] Current output:", output, review.runner.help]
    if keys := await review.runner.store_keys():
        parts.append(f"Store keys: {', '.join(keys)}")
    return mask_text("\n\n".join(parts))
