"""lazybridge's human steps, in Slack. The names that it shares with lazybridge take the same arguments."""

from datetime import timedelta

from hilbot import HumanInputHandler, HumanInputTool, SlackHandler

from .._shared import needs_extra

with needs_extra("lazybridge", "lazybridge"):
    from lazybridge import Tool

    from .exporter import SlackExporter
    from .gate import SlackChannel, TieredGate
    from .supervisor import SupervisorEngine, supervisor_agent
    from .ui import SlackUI, human_agent

__all__ = [
    "SlackChannel",
    "SlackExporter",
    "SlackUI",
    "SupervisorEngine",
    "TieredGate",
    "human_agent",
    "human_input_tool",
    "supervisor_agent",
]


def human_input_tool(
    handler: HumanInputHandler | None = None, *, timeout: float | timedelta | None = None
) -> Tool:
    """`human_input`, for `Agent(tools=[...])`."""
    tool = HumanInputTool(handler=handler or SlackHandler(), timeout=timeout)

    async def human_input(prompt: str, choices: list[str] | None = None) -> str:
        return await tool.execute(prompt=prompt, choices=choices)

    return Tool.from_schema(tool.name, tool.description, tool.parameters, human_input)
