"""Records how approved calls end. The SDK turns a tool's error into a result, so this has to read it."""

from typing import Any

from agents import Agent, FunctionTool, RunContextWrapper, RunHooks, Tool, ToolApprovalItem
from agents.tool import (
    ToolOriginType,
    default_tool_error_function,
    default_tool_timeout_error_message,
    get_function_tool_origin,
    resolve_function_tool_failure_error_function,
)

from ..calls import ClaimedCall

_CallId = tuple[str, str | None]


def setting(run_config: object, name: str) -> Any:
    """The SDK takes a `RunConfig`, a dict or nothing."""
    return run_config.get(name) if isinstance(run_config, dict) else getattr(run_config, name, None)


class ResultReporter(RunHooks[Any]):
    """Stands in for the caller's hooks, and passes every event on to them."""

    def __init__(self, hooks: RunHooks[Any] | None, run_config: object) -> None:
        self._hooks = RunHooks[Any]() if hooks is None else hooks
        self._rewords_errors = setting(run_config, "tool_error_formatter") is not None
        self._claims: dict[_CallId, ClaimedCall] = {}
        self._running: set[_CallId] = set()
        for event in dir(self):
            if event.startswith("on_") and event not in vars(ResultReporter):
                setattr(self, event, getattr(self._hooks, event))

    def expect(self, item: ToolApprovalItem, claimed: ClaimedCall) -> None:
        self._claims[item.agent.name, item.call_id] = claimed

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        self._running.add(_call_id(context, agent))
        await self._hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool, result: object
    ) -> None:
        call = _call_id(context, agent)
        self._running.discard(call)
        if (claimed := self._claims.pop(call, None)) is not None:
            error, unknown = self._error_in(context, tool, result)
            await claimed.report(error, unknown=unknown)
        await self._hooks.on_tool_end(context, agent, tool, result)

    async def close(self, error: BaseException | None = None) -> None:
        """Account for the calls whose end was not seen. An error is a call's own only if it ran alone."""
        while self._claims:
            call, claimed = self._claims.popitem()
            if error is not None and self._running == {call}:
                await claimed.report(error)
            else:
                await claimed.report("The SDK did not say how the call ended.", unknown=True)
        self._running.clear()

    def _error_in(
        self, context: RunContextWrapper[Any], tool: Tool, result: object
    ) -> tuple[str | None, bool]:
        """What went wrong, if anything, and whether the call's end is unknown."""
        if not isinstance(tool, FunctionTool) or self._may_hide_an_error(tool):
            return "The call ended. Its result does not show whether it succeeded.", True
        if not isinstance(result, str):
            return None, False
        if result == default_tool_error_function(context, Exception()):
            return result, False
        limit = tool.timeout_seconds
        if limit and result == default_tool_timeout_error_message(tool_name=tool.name, timeout_seconds=limit):
            return result, True
        return None, False

    def _may_hide_an_error(self, tool: FunctionTool) -> bool:
        origin = get_function_tool_origin(tool)
        return bool(
            self._rewords_errors
            or resolve_function_tool_failure_error_function(tool) not in (None, default_tool_error_function)
            or tool.timeout_error_function
            or tool.tool_output_guardrails
            or (origin and origin.type is ToolOriginType.MCP)
        )


def _call_id(context: RunContextWrapper[Any], agent: Agent[Any]) -> _CallId:
    return agent.name, getattr(context, "tool_call_id", None)
