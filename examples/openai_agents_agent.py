"""An OpenAI Agents SDK agent asks which order to refund, and then for leave to refund it."""

import asyncio

from agents import Agent, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from hilbot import SlackHandler
from hilbot.adapters.openai_agents import human_input_tool, run

set_tracing_disabled(True)


def script(call):
    """Stands in for a model, so that the example needs no API key."""
    results = [item["output"] for item in call.input if "output" in item]
    match results:
        case []:
            question = {"prompt": "Which order?", "choices": ["A-17", "B-42"]}
            return [function_call("human_input", question, call_id="call-1")]
        case [order]:
            return [function_call("refund", {"order": order, "amount": 40}, call_id="call-2")]
        case _:
            return [assistant_message(results[-1])]


model = ScriptedModel([ModelStep.respond(script)] * 3)


@function_tool(needs_approval=True)
def refund(order: str, amount: int) -> str:
    return f"Refunded {amount} on {order}."


human = SlackHandler(timeout=600)
agent = Agent("support", model=model, tools=[refund, human_input_tool(human)])
result = asyncio.run(run(agent, "Refund the damaged order.", handler=human))
print(result.final_output)
