"""A Pydantic AI agent asks which order to refund, and then for leave to refund it."""

import pydantic_ai
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from hilbot import SlackHandler
from hilbot.adapters.pydantic_ai import SlackApprovals, human_input_tool

pydantic_ai.BANNER_ENABLED = False


def script(messages, info):
    """Stands in for a model, so that the example needs no API key."""
    results = [part.content for m in messages for part in m.parts if part.part_kind == "tool-return"]
    match results:
        case []:
            part = ToolCallPart("human_input", {"prompt": "Which order?", "choices": ["A-17", "B-42"]})
        case [order]:
            part = ToolCallPart("refund", {"order": order, "amount": 40})
        case _:
            part = TextPart(results[-1])
    return ModelResponse([part])


model = FunctionModel(script)

human = SlackHandler(timeout=600)
agent = Agent(model, tools=[human_input_tool(human)], capabilities=[SlackApprovals(human, editable=True)])


@agent.tool_plain(requires_approval=True)
def refund(order: str, amount: int) -> str:
    return f"Refunded {amount} on {order}."


print(agent.run_sync("Refund the damaged order.").output)
