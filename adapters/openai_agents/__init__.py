"""The OpenAI Agents SDK: run an agent to its end, and approve its `needs_approval` calls in Slack."""

import json
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from hilbot import ApprovalDenied, HumanInputTool, InvalidRequest, Pending, SlackHandler

from .. import _shared as shared
from ..calls import GatedCall, stoppable

with shared.needs_extra("openai-agents", "openai-agents"):
    from agents import Agent, FunctionTool, Runner, RunResult, RunState, ToolApprovalItem, TResponseInputItem
    from agents.exceptions import UserError
    from agents.tool_context import ToolContext

    from .results import ResultReporter, setting

__all__ = ["human_input_tool", "run"]


async def run(
    agent: Agent[Any],
    input: str | list[TResponseInputItem] | RunState[Any],
    *,
    handler: SlackHandler,
    **options: Any,
) -> RunResult:
    """Run an agent to its end, and ask in Slack about each call that needs approval.

    Args:
        agent: The agent to start with.
        input: Text, a list of input items, or a saved `RunState` to resume.
        handler: The handler that asks in Slack.
        **options: Passed on to `Runner.run`.

    Returns:
        The result of the last `Runner.run`, which has no interruptions.

    Raises:
        InvalidRequest: `input` is a saved state, and the run has no name.

    Example:
        result = await run(agent, "Refund the damaged order.", handler=SlackHandler())
    """
    shared.check_handler(handler)
    with shared.in_run(handler, _conversation(options)), stoppable():
        reporter = ResultReporter(options.get("hooks"), options.get("run_config"))
        options["hooks"] = reporter
        try:
            if isinstance(input, RunState):
                if not shared.names_its_run(handler):
                    raise InvalidRequest(
                        "A saved state has no id, so a second resume could not be told from the first. Name "
                        "the run, with SlackHandler(run_id=...), run_context(...) or RunConfig(group_id=...)."
                    )
                await _decide(input, handler, reporter, saved=True)
            while (result := await Runner.run(agent, input, **options)).interruptions:
                await reporter.close()
                input = result.to_state()
                await _decide(input, handler, reporter, saved=not handler.wait)
        except BaseException as error:
            if isinstance(error, Pending):
                error.state = input
            await reporter.close(error)
            raise
        await reporter.close()
        return result


def human_input_tool(handler: SlackHandler) -> FunctionTool:
    """Make the `human_input` tool, with which the model asks a person a question.

    It works under `run`, and under the SDK's own `Runner`.

    Args:
        handler: The handler that asks in Slack.

    Example:
        agent = Agent("support", tools=[human_input_tool(SlackHandler())])
    """
    shared.check_handler(handler)
    spec = HumanInputTool(handler=handler)

    async def ask(context: ToolContext[Any], arguments: str) -> str:
        given = _parsed(arguments)
        with shared.in_run(handler, setting(context.run_config, "group_id")):
            return await shared.human_input(handler, given.get("prompt"), given.get("choices"))

    # A strict schema would make `choices` required.
    return FunctionTool(spec.name, spec.description, spec.parameters, ask, strict_json_schema=False)


def _conversation(options: dict[str, Any]) -> object:
    return (
        setting(options.get("run_config"), "group_id")
        or options.get("conversation_id")
        or getattr(options.get("session"), "session_id", None)
        or None
    )


async def _decide(
    state: RunState[Any], handler: SlackHandler, reporter: ResultReporter, *, saved: bool
) -> None:
    async def settle(item: ToolApprovalItem, call: GatedCall) -> None:
        try:
            claimed = await call.claim()
        except ApprovalDenied as denial:
            state.reject(item, rejection_message=str(denial))
        else:
            reporter.expect(item, claimed)
            state.approve(item)
            if note := claimed.notice:
                with suppress(UserError):  # The SDK takes no input if the model may have no further turn.
                    state.add_input(note)

    calls = []
    for item in state.get_interruptions():
        # Only a state that the caller holds can come back. With no key, a cancelled run withdraws its cards.
        key = shared.name_from("approval", item.agent.name, item.call_id) if saved else None
        calls.append((item, GatedCall(handler, item.qualified_name or "tool", _arguments(item), key)))
    if saved:
        await shared.all_of(call.decide() for _, call in calls)
    await shared.all_of(settle(item, call) for item, call in calls)


def _arguments(item: ToolApprovalItem) -> dict[str, Any]:
    if item.arguments is None:  # A shell or patch call keeps what it will do in fields of its own.
        raw = item.raw_item
        fields = raw.model_dump(mode="json", exclude_none=True) if isinstance(raw, BaseModel) else raw
        return {name: fields[name] for name in fields if name not in ("id", "call_id", "type", "status")}
    arguments = _parsed(item.arguments)
    for tool in item.agent.tools:
        if isinstance(tool, FunctionTool) and tool.qualified_name == item.qualified_name:
            return shared.with_defaults(arguments, tool.params_json_schema)
    return arguments


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments or "{}")
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": arguments}
