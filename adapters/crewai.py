"""CrewAI: tools that run only once a person has approved the call in Slack.

It wraps tools and uses no tool hook, because CrewAI lets a call through when its hook raises.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr, ValidationError, create_model

from hilbot import ApprovalDenied, HilbotError, HumanInputTool, InvalidRequest, RunStopped, SlackHandler

from . import _shared as shared
from .calls import ClaimedCall, GatedCall

with shared.needs_extra("crewai", "crewai"):
    from crewai.hooks.dispatch import HookAborted, InterceptionPoint, get_scoped_hooks, scoped_hooks
    from crewai.tools import BaseTool
    from crewai.tools.tool_failure import ToolFailure, failure_from_exception

__all__ = ["guard", "human_input_tool", "stoppable"]

_stops: ContextVar[list[RunStopped] | None] = ContextVar("hilbot_crew_stops", default=None)


def guard(
    tool: BaseTool,
    handler: SlackHandler,
    *,
    editable: bool = False,
    when: Callable[[dict[str, Any]], object] | None = None,
) -> BaseTool:
    """Make a tool like `tool` that asks in Slack before each call. Give the agent this one in its place.

    Args:
        tool: A `BaseTool`, or what `@tool` makes.
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments. The model is told about an edit.
        when: Gets the arguments as a dict. Ask only if it returns something true.

    Example:
        agent = Agent(role=..., goal=..., backstory=..., tools=[guard(refund, SlackHandler())])
    """
    _check(handler)
    if not isinstance(tool, BaseTool):
        raise InvalidRequest(
            f"guard needs a CrewAI tool, not a {type(tool).__name__}. Put @tool on it first."
        )
    schema = tool.args_schema.model_json_schema()
    if tool.result_as_answer:  # Its result goes to the user, and no model would read a note.
        handler = shared.without_notes(handler)

    def edits(claimed: ClaimedCall) -> dict[str, Any]:
        """As their declared types. The other arguments have been through their validators already."""
        if not claimed.changes:
            return {}
        validated = tool.args_schema.model_validate(claimed.arguments).model_dump()
        return {name: validated[name] for name in claimed.changes}

    async def check_edit(claimed: ClaimedCall) -> str | None:
        try:
            edits(claimed)
        except ValidationError as error:
            return shared.findings(error)
        return None

    def run(arguments: dict[str, Any]) -> Any:
        if when and not when(arguments):
            _wait(handler.raise_if_stopped())
            return _call(tool, arguments)
        can_edit = editable and set(arguments) <= set(schema.get("properties", ()))  # Aliases take no edit.
        call = GatedCall(handler, shared.name_from(tool.name), arguments, editable=can_edit, schema=schema)
        claimed: ClaimedCall = _wait(call.claim(check_edit))
        try:
            result = _call(tool, arguments | edits(claimed))
        except BaseException as error:
            _wait(claimed.report(error))
            if not isinstance(error, Exception):
                raise
            result = _failure(error)
        else:
            _wait(claimed.report(result.message if isinstance(result, ToolFailure) else None))
        if not claimed.notice or tool.result_as_answer:
            return result
        if isinstance(result, ToolFailure):
            return result.model_copy(update={"message": f"{result.message}\n\n{claimed.notice}"})
        return _Worded(f"{tool.format_output_for_agent(result)}\n\n{claimed.notice}")

    kept = BaseTool.model_fields.keys() - {"cache_function", "result_schema"}
    guarded = _AskingTool(**{name: getattr(tool, name) for name in kept})
    guarded._work, guarded._format = run, tool.format_output_for_agent
    return guarded


def human_input_tool(handler: SlackHandler) -> BaseTool:
    """Make the `human_input` tool, with which the model asks a person a question.

    Args:
        handler: The handler that asks in Slack.

    Example:
        agent = Agent(role=..., goal=..., backstory=..., tools=[human_input_tool(SlackHandler())])
    """
    _check(handler)
    spec = HumanInputTool(handler=handler)
    about = {name: entry["description"] for name, entry in spec.parameters["properties"].items()}
    question: type[BaseModel] = create_model(
        "Question",
        prompt=(str, Field(description=about["prompt"])),
        choices=(list[str] | None, Field(None, description=about["choices"])),
    )
    tool = _AskingTool(name=spec.name, description=spec.description, args_schema=question)
    tool._work = lambda given: _wait(shared.human_input(handler, given.get("prompt"), given.get("choices")))
    return tool


@contextmanager
def stoppable() -> Iterator[None]:
    """End the crew with `RunStopped` after a stop. CrewAI alone would tell the model, and carry on.

    Example:
        with stoppable():
            crew.kickoff()
    """
    stops: list[RunStopped] = []

    def abort_if_stopped(_: object) -> None:
        if stops:
            raise HookAborted(str(stops[0]), source="hilbot")

    hooks = {point: get_scoped_hooks(point) for point in InterceptionPoint}
    for point in (InterceptionPoint.PRE_MODEL_CALL, InterceptionPoint.PRE_TOOL_CALL):
        hooks[point].append(abort_if_stopped)
    token = _stops.set(stops)
    try:
        with scoped_hooks(hooks):
            yield
    except Exception:
        if not stops:
            raise
    finally:
        _stops.reset(token)
    if stops:
        raise stops[0]


class _Worded(str):
    """A result that is ready for the model."""


def _never(*_: object) -> bool:
    return False


class _AskingTool(BaseTool):
    cache_function: Callable[..., bool] = _never  # Or a second call would get the first one's answer.
    _work: Callable[[dict[str, Any]], Any] = PrivateAttr()
    _format: Callable[[Any], str] = PrivateAttr(default_factory=lambda: str)

    def _run(self, **arguments: Any) -> Any:
        try:
            return self._work(arguments)
        except ApprovalDenied as denial:
            return ToolFailure(message=str(denial))
        except RunStopped as stop:
            return _failure(stop)
        except HilbotError as error:
            return ToolFailure(message=f"{self.name} did not run. {error}")

    async def _arun(self, **arguments: Any) -> Any:
        return await asyncio.to_thread(self._run, **arguments)

    def format_output_for_agent(self, raw_result: Any) -> str:
        if isinstance(raw_result, ToolFailure):
            return str(raw_result.as_agent_message())
        return str(raw_result) if isinstance(raw_result, _Worded) else self._format(raw_result)


def _check(handler: SlackHandler) -> None:
    shared.check_handler(handler)
    if not handler.wait:
        raise InvalidRequest("A crew cannot come back to a tool call, so its handler must have wait=True.")


def _failure(error: Exception) -> ToolFailure:
    """CrewAI calls a tool again at once if it raises, and each time would post a card."""
    if not isinstance(error, RunStopped):
        return failure_from_exception(error)
    if (stops := _stops.get()) is not None:
        stops.append(error)
    return ToolFailure(message=shared.why_stopped(error))


def _call(tool: BaseTool, arguments: dict[str, Any]) -> Any:
    # `run` would put the arguments through their validators again.
    result = tool.to_structured_tool().func(**arguments)
    return _wait(result) if inspect.isawaitable(result) else result


def _wait(waiting: Awaitable[Any]) -> Any:
    """CrewAI calls tools as plain functions, at times on a thread that runs a loop."""
    outcome: Future[Any] = Future()

    async def wait() -> None:
        try:
            outcome.set_result(await waiting)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(asyncio.run, wait()), daemon=True).start()
    return outcome.result()
