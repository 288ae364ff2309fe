"""exo, once orbiter: a `human_input` tool, and approval in Slack of an agent's `hitl_tools`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from hilbot import ApprovalDenied, HilbotError, InvalidRequest, RunStopped, SlackHandler
from hilbot import HumanInputTool as _PlainTool
from hilbot import ToolError as _PlainToolError

from . import _shared as shared
from .calls import GatedCall, stoppable

try:
    from exo.agent import Agent
    from exo.hooks import HookPoint
    from exo.rail import RailAbortError
    from exo.tool import FunctionTool, Tool, ToolError
    from exo.types import TextBlock
except ImportError as error:
    raise type(error)(
        f"This adapter needs exo ({error}). Install packages/exo-core from github.com/midsphere-ai/exo. "
        "The packages that are published as `exo` and `orbiter` are unrelated.",
        name=error.name,
    ) from error

__all__ = ["HumanInputTool", "guard", "stoppable"]


class _Asking(Tool):
    # With `ptc=True`, exo would hide the tool inside its code tool, whose time limit withdraws the card.
    _ptc_exclude = True
    _handler: Any
    _stops: dict[str, RunStopped] | None = None  # By run. Kept only if `guard` will collect them.

    @contextmanager
    def _errors_as_exos(self) -> Iterator[None]:
        try:
            with stoppable():
                yield
        except RunStopped as stop:
            if self._stops is not None and isinstance(self._handler, SlackHandler):
                self._stops[self._handler.run_id] = stop
            raise ToolError(shared.why_stopped(stop)) from stop
        except (ApprovalDenied, _PlainToolError) as error:
            raise ToolError(str(error)) from error
        except HilbotError as error:
            raise ToolError(f"{self.name} did not run. {error}") from error


class HumanInputTool(_Asking):
    """hilbot's `HumanInputTool` as an exo `Tool`. Every failure of hilbot's is exo's `ToolError`.

    Args:
        handler: How to reach the person. By default, the terminal.
        timeout: Seconds, or a timedelta, to wait for each answer.

    Example:
        agent = Agent(name="support", tools=[HumanInputTool(handler=SlackHandler())], ptc=True)
    """

    def __init__(self, *, handler: Any = None, timeout: float | timedelta | None = None) -> None:
        self._plain = _PlainTool(handler=handler, timeout=timeout)
        self._handler = self._plain.handler
        self.name, self.description = self._plain.name, self._plain.description
        self.parameters = self._plain.parameters

    async def execute(self, **kwargs: Any) -> str:
        """Ask `prompt`, with optional `choices`, and return the answer."""
        with self._errors_as_exos():
            return await self._plain.execute(**kwargs)


class _Guarded(_Asking, FunctionTool):
    """A `FunctionTool`, since exo gives a `ToolContext` to no other kind."""

    def __init__(self, tool: Tool, handler: SlackHandler, editable: bool) -> None:
        super().__init__(self.execute, name=tool.name, description=tool.description)
        self._tool, self._handler, self._editable = tool, handler, editable
        self.parameters = tool.parameters
        self.large_output = getattr(tool, "large_output", False)
        self._tool_context_param = getattr(tool, "_tool_context_param", None)

    async def execute(self, **kwargs: Any) -> Any:
        given = {name: value for name, value in kwargs.items() if name != self._tool_context_param}
        shown = shared.with_defaults(given, self.parameters)
        call = GatedCall(self._handler, self.name, shown, editable=self._editable, schema=self.parameters)
        with self._errors_as_exos():
            claimed = await call.claim()
        try:
            async with claimed:
                result = await self._tool.execute(**kwargs | claimed.changes)
        except ToolError as error:
            if claimed.notice:
                raise ToolError(f"{error}\n\n{claimed.notice}") from error
            raise
        if not claimed.notice:
            return result
        if isinstance(result, list):
            return [*result, TextBlock(text=claimed.notice)]
        return f"{json.dumps(result) if isinstance(result, dict) else result}\n\n{claimed.notice}"


def guard(agent: Agent, handler: SlackHandler, *, editable: bool = False) -> Agent:
    """Ask in Slack before each call of the agent's `hitl_tools`, and end its run after a stop.

    Args:
        agent: The agent, with all of its tools. It is changed in place, and returned.
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments. The model is told about an edit.

    Example:
        agent = guard(Agent(name="support", tools=[refund], hitl_tools=["refund"]), SlackHandler())
    """
    shared.check_handler(handler)
    if any(isinstance(tool, _Guarded) for tool in agent.tools.values()):
        raise InvalidRequest(f"The agent {agent.name!r} is guarded already. Call guard once.")
    for name in set(agent.hitl_tools):
        agent.tools[name] = _Guarded(agent.tools[name], handler, editable)
    asking = [tool for tool in agent.tools.values() if isinstance(tool, _Asking)]
    for tool in asking:
        tool._stops = {} if tool._stops is None else tool._stops

    async def abort_if_stopped(**_: Any) -> None:
        """exo turns whatever a tool raises into a result, so the run ends before the model is asked."""
        stops = [tool._stops.pop(tool._handler.run_id, None) for tool in asking if tool._stops]
        if stop := next(filter(None, stops), None):
            raise RailAbortError("hilbot", str(stop)) from stop

    agent.hook_manager.add(HookPoint.PRE_LLM_CALL, abort_if_stopped)
    return agent
