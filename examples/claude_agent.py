"""The Claude Agent SDK's permission requests, in Slack. Needs the `claude` extra."""

import asyncio

from claude_agent_sdk import ClaudeAgentOptions, ToolPermissionContext

from hilbot import SlackHandler
from hilbot.adapters.claude import can_use_tool

options = ClaudeAgentOptions(can_use_tool=can_use_tool(SlackHandler()))

# Give `options` to ClaudeSDKClient. The SDK has no offline model, so this makes the call that it would.
context = ToolPermissionContext(tool_use_id="toolu_01")
result = asyncio.run(options.can_use_tool("Bash", {"command": "rm -r build"}, context))
print(result.behavior, result.updated_input if result.behavior == "allow" else result.message)
