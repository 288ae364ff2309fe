"""The callbacks and the tool that plug into the Claude Agent SDK. Only this module imports it."""

import copy
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

from hilbot import HumanInputHandler, HumanInputTool, SlackHandler, ToolError

from .._shared import check_handler, needs_extra
from .permission import decide, decide_hook, hook_reply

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
    handler: SlackHandler, *, editable: bool = False
) -> Callable[
    [str, dict[str, Any], ToolPermissionContext], Awaitable[PermissionResultAllow | PermissionResultDeny]
]:
    """For `ClaudeAgentOptions(can_use_tool=...)`. The SDK skips it for calls that are allowed already.

    The SDK has no way to tell the model of an edit here. `pre_tool_use` has.
    """
    check_handler(handler)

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
        verdict = await decide(
            handler, tool_name, tool_input, tool_use_id=context.tool_use_id, reason=reason, editable=editable
        )
        if verdict.input is None:
            return PermissionResultDeny(message=verdict.message)
        return PermissionResultAllow(updated_input=verdict.input)

    return callback


def pre_tool_use(handler: SlackHandler, *, matcher: str | None = None, editable: bool = False) -> HookMatcher:
    """For `ClaudeAgentOptions(hooks={"PreToolUse": [...]})`. It sees every call that `matcher` names.

    A hook cannot wait for good, so a handler with no time-out gets one of nine minutes.
    """
    check_handler(handler)
    bounded = copy.copy(handler)
    bounded.timeout = handler.timeout or _HOOK_WAIT_SECONDS

    async def hook(event: Any, tool_use_id: str | None, context: Any) -> Any:
        return hook_reply("PreToolUse", await decide_hook(bounded, event, editable=editable))

    # Left to its defaults, the SDK gives up after a minute and lets the call go on. A question may take two
    # cards, one after the other.
    return HookMatcher(matcher=matcher, hooks=[hook], timeout=2 * bounded.timeout + 60, on_failure="block")


def human_input_tool(
    handler: HumanInputHandler, *, timeout: float | timedelta | None = None
) -> "SdkMcpTool[Any]":
    """`human_input`, for `create_sdk_mcp_server(tools=[...])`. Subagents have no AskUserQuestion."""
    tool = HumanInputTool(handler=handler, timeout=timeout)

    async def human_input(arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"content": [{"type": "text", "text": await tool.execute(**arguments)}]}
        except ToolError as error:
            return {"content": [{"type": "text", "text": str(error)}], "is_error": True}

    return SdkMcpTool(tool.name, tool.description, tool.parameters, human_input)
