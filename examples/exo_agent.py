"""An exo agent asks which order to refund, and then for approval of the refund."""

import json
from types import SimpleNamespace

from exo import Agent, run, tool
from exo.types import ToolCall, Usage

from hilbot import SlackHandler
from hilbot.adapters.exo import HumanInputTool, guard, stoppable


class Scripted:
    """Stands in for a model, so that the example needs no API key."""

    async def complete(self, messages, **_):
        match [message.error or message.content for message in messages if message.role == "tool"]:
            case []:
                name, arguments = "human_input", {"prompt": "Which order?", "choices": ["A-17", "B-42"]}
            case [order]:
                name, arguments = "refund", {"order": order, "amount": 40}
            case results:
                return SimpleNamespace(content=results[-1], tool_calls=[], usage=Usage())
        call = ToolCall(id=name, name=name, arguments=json.dumps(arguments))
        return SimpleNamespace(content="", tool_calls=[call], usage=Usage())


@tool
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"Refunded {amount} on {order}."


human = SlackHandler(timeout=600)
agent = Agent(name="support", tools=[refund, HumanInputTool(handler=human)], hitl_tools=["refund"], ptc=True)
guard(agent, human, editable=True)

with stoppable():
    print(run.sync(agent, "Refund the damaged order.", provider=Scripted()).output)
