"""lazybridge's human steps, in Slack. The names that it shares with lazybridge take the same arguments."""

from datetime import timedelta

from hilbot import HumanInputHandler, HumanInputTool, RunStopped, SlackHandler

from .._shared import needs_extra
from ..calls import stoppable

with needs_extra("lazybridge", "lazybridge"):
    from lazybridge import Tool

    from . import stopping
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
    """Make the `human_input` tool, with which the model asks a person a question.

    Args:
        handler: The handler that asks in Slack. By default, a `SlackHandler` configured from the environment.
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.

    Example:
        agent = Agent(engine=engine, tools=[human_input_tool(timeout=600)])
    """
    tool = HumanInputTool(handler=handler or SlackHandler(), timeout=timeout)

    async def human_input(prompt: str, choices: list[str] | None = None) -> str:
        try:
            with stoppable():
                return await tool.execute(prompt=prompt, choices=choices)
        except RunStopped as stop:
            raise stopping.RunStopped(stop.reason) from None

    return Tool.from_schema(tool.name, tool.description, tool.parameters, human_input)
