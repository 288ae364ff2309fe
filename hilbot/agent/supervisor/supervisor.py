"""A person between two steps of a pipeline, who can retry agents, call tools and read the store."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from ...core.durations import seconds
from ...core.errors import HilbotError, InputClosed, InputTimeout, InvalidRequest, SupervisionStopped
from ...core.kinds.supervision import RUN_BY_AGENT
from ...core.masking import mask_text
from ...core.protocol import Run
from ...core.replies import Command, parse_reply, read_command
from ..blocking import BlockingReader, Turns, is_async
from ..console import ConsoleHandler
from ..context import enclosing_run
from ..handlers import HumanInputHandler, check_handler, input_within
from ..slack_handler import SlackHandler
from .commands import CommandRunner, EventListener, Review, ReviewState
from .slack import SlackSupervision


class Supervisor:
    """Lets a person review an output. Commands come from `handler` or a function, or else the terminal.

    Args:
        tools: What the person may call, as `name(arguments)`.
        agents: Functions of a prompt, which the person may run again with `retry name: feedback`.
        store: A mapping, or an object with `read(key)`, which the person may read with `store key`.
        input_fn: A function that takes a prompt and returns a command.
        ainput_fn: The same, but async.
        timeout: Seconds, or a timedelta, for each prompt.
        default: The command that a time-out gives.
        handler: How to reach the person, such as a `SlackHandler`.
        on_event: Gets a `HIL_DECISION` dict for each command. It may be async.
        name: The supervisor's name on its cards and events.
        keep_feedback: A retried agent also gets the current output, and all feedback so far.

    Example:
        supervisor = Supervisor(agents=[writer], handler=SlackHandler("#reviews"))
        final = await supervisor.supervise(draft, task="Write the release notes")
    """

    def __init__(
        self,
        *,
        tools: Iterable[Any] | Mapping[str, Any] | None = None,
        agents: Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]] | None = None,
        store: Any = None,
        input_fn: Callable[[str], str] | None = None,
        ainput_fn: Callable[[str], Awaitable[str]] | None = None,
        timeout: float | timedelta | None = None,
        default: str | None = None,
        handler: HumanInputHandler | None = None,
        on_event: EventListener | None = None,
        name: str = "supervisor",
        keep_feedback: bool = False,
    ) -> None:
        for option, given in {"input_fn": input_fn, "ainput_fn": ainput_fn, "on_event": on_event}.items():
            if given is not None and not callable(given):
                raise InvalidRequest(f"{option} is a {type(given).__name__}. Give a function.")
        if not isinstance(default, str | None):
            raise InvalidRequest(f'default is a {type(default).__name__}. Give a command, such as "stop".')
        function = ainput_fn or input_fn
        if handler is None:
            awaited = ainput_fn is not None
            handler = FunctionHandler(function, name, awaited=awaited) if function else ConsoleHandler()
        elif function:
            raise InvalidRequest(
                "A supervisor has one source of commands. Give handler or a function, not both."
            )
        check_handler(handler)
        if isinstance(handler, SlackHandler) and not handler.wait:
            raise InvalidRequest(
                "A review's commands run in this process, so its handler cannot have wait=False."
            )
        self.name = name
        self.handler = handler
        self.timeout = seconds(timeout)
        self.default = default
        self._on_event = on_event
        self._runner = CommandRunner(tools, agents, store, keep_feedback)

    async def supervise(self, output: str, *, task: str | None = None, key: str | None = None) -> str:
        """Show `output`, and carry out commands until `continue` gives the final text.

        A retried agent gets `task` (by default, `output`) and the feedback. In Slack, `key` lets a
        restarted process resume. Raises `SupervisionStopped`, `InputTimeout` or `RequestWithdrawn`.
        """
        if not isinstance(output, str):
            raise InvalidRequest(f"The output is of type {type(output).__name__}. Give its text.")
        handler = self.handler
        review = Review(
            name=self.name,
            run_id=handler.run_id if isinstance(handler, SlackHandler) else (enclosing_run.get() or Run()).id,
            output=output,
            task=output if task is None else task,
            timeout=self.timeout,
            default=self.default,
            runner=self._runner,
            on_event=self._on_event,
        )
        if isinstance(handler, SlackHandler):
            return await SlackSupervision(review, handler).run(key)
        return await supervise_in_text(review, handler)


# Supervising through anything that takes a prompt and gives back a line.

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
            work, unreadable = await runner.run(command, ReviewState(review.task, output, earlier)), 0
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
