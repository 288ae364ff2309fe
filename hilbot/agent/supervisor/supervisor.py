"""A person between two steps of a pipeline, who can retry agents, call tools and read the store."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from ...core.durations import seconds
from ...core.errors import InvalidRequest
from ...core.protocol import Run
from ..context import enclosing_run
from ..handlers.base import HumanInputHandler, check_handler
from ..handlers.console import ConsoleHandler
from ..handlers.slack import SlackHandler
from .commands import CommandRunner
from .review import EventListener, Review
from .slack import SlackSupervision
from .text import FunctionHandler, supervise_in_text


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
