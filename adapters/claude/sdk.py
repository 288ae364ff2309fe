"""The callbacks and the tool that plug into the Claude Agent SDK. Only this module imports it."""

import asyncio
import copy
import os
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from hilbot import HumanInputHandler, HumanInputTool, SlackHandler, ToolError, effects_of

from .._shared import check_handler, needs_extra, without_notes
from .permission import decide, decide_hook
from .protocol import hook_reply, problem_with

with needs_extra("claude", "claude-agent-sdk"):
    from claude_agent_sdk import (  # type: ignore[import-not-found, unused-ignore]
        HookMatcher,
        PermissionResultAllow,
        PermissionResultDeny,
        SdkMcpTool,
        ToolPermissionContext,
    )

_HOOK_WAIT_SECONDS = 540.0
_UNCHECKED = "Auto mode's safety check did not run for this call."


def can_use_tool(
    handler: SlackHandler, *, editable: bool = False, project: str | os.PathLike[str] = "."
) -> Callable[
    [str, dict[str, Any], ToolPermissionContext], Awaitable[PermissionResultAllow | PermissionResultDeny]
]:
    """Make a `can_use_tool` callback that asks in Slack whether Claude may use a tool.

    The SDK skips the callback for calls that are already allowed, and has no way to tell the model about an
    edit or an approval's note. Use `pre_tool_use` if you need these.

    Args:
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments.
        project: The project's folder, for rules by effect. Give the SDK's `cwd`, if you set that.

    Example:
        options = ClaudeAgentOptions(can_use_tool=can_use_tool(SlackHandler()))
    """
    check_handler(handler)
    root = os.path.abspath(project)

    async def callback(
        tool_name: str, tool_input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResultAllow | PermissionResultDeny:
        notes = [
            context.auto_mode_unchecked and _UNCHECKED,
            context.title,
            context.description,
            context.decision_reason,
            context.blocked_path and f"Blocked path: `{context.blocked_path}`",
        ]
        reason = "\n\n".join(note for note in notes if note) or None
        # The SDK does not say which folder the shell is in, so a command's effects cannot be told.
        is_command = "command" in tool_input
        effects = (
            None if is_command else await asyncio.to_thread(effects_of, tool_name, tool_input, root, root)
        )
        verdict = await decide(
            without_notes(handler),
            tool_name,
            tool_input,
            tool_use_id=context.tool_use_id,
            reason=reason,
            editable=editable,
            effects=effects,
        )
        if verdict.input is None:
            return PermissionResultDeny(message=verdict.message, interrupt=verdict.ends_run)
        return PermissionResultAllow(updated_input=verdict.input)

    return callback


def pre_tool_use(
    handler: SlackHandler,
    *,
    matcher: str | None = None,
    editable: bool = False,
    project: str | os.PathLike[str] = ".",
) -> HookMatcher:
    """Make a PreToolUse hook that asks in Slack about every matching tool call.

    Args:
        handler: The handler that asks in Slack. A hook cannot wait indefinitely, so a handler with no
            time-out gets one of nine minutes.
        matcher: The SDK's pattern of tool names, such as `Bash|Write`. By default, every tool.
        editable: Whether approvers may edit the arguments. The model is told about an edit.
        project: The project's folder, for rules by effect. Give the SDK's `cwd`, if you set that.

    Example:
        hook = pre_tool_use(SlackHandler(), matcher="Bash")
        options = ClaudeAgentOptions(hooks={"PreToolUse": [hook]})
    """
    check_handler(handler)
    root = os.path.abspath(project)
    bounded = copy.copy(handler)
    bounded.timeout = handler.timeout or _HOOK_WAIT_SECONDS

    async def hook(event: Any, tool_use_id: str | None, context: Any) -> Any:
        call = (str(event.get("tool_name")), event.get("tool_input") or {}, str(event.get("cwd") or ""))
        effects = None if problem_with(event) else await asyncio.to_thread(effects_of, *call, root)
        reply = hook_reply(event, await decide_hook(bounded, event, editable=editable, effects=effects))
        return {"continue_" if name == "continue" else name: value for name, value in reply.items()}

    # Left to its defaults, the SDK gives up after a minute and lets the call go on. A question may take two
    # cards, one after the other.
    return HookMatcher(matcher=matcher, hooks=[hook], timeout=2 * bounded.timeout + 60, on_failure="block")


def human_input_tool(
    handler: HumanInputHandler, *, timeout: float | timedelta | None = None
) -> "SdkMcpTool[Any]":
    """Make the `human_input` tool, with which the model asks a person a question.

    It is useful for subagents, which do not have AskUserQuestion.

    Args:
        handler: The handler that asks the person.
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.

    Example:
        server = create_sdk_mcp_server("human", tools=[human_input_tool(SlackHandler())])
    """
    tool = HumanInputTool(handler=handler, timeout=timeout)

    async def human_input(arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"content": [{"type": "text", "text": await tool.execute(**arguments)}]}
        except ToolError as error:
            return {"content": [{"type": "text", "text": str(error)}], "is_error": True}

    return SdkMcpTool(tool.name, tool.description, tool.parameters, human_input)
