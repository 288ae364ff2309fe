"""A CrewAI agent asks which order to refund, and then for approval of the refund."""

import json

from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import tool

from hilbot import SlackHandler
from hilbot.adapters.crewai import guard, human_input_tool, stoppable


class Scripted(BaseLLM):
    """Stands in for a model, so that the example needs no API key."""

    def supports_function_calling(self):
        return True

    def call(self, messages, *_, **__):
        match [message["content"] for message in messages if message["role"] == "tool"]:
            case []:
                name, arguments = "human_input", {"prompt": "Which order?", "choices": ["A-17", "B-42"]}
            case [order]:
                name, arguments = "refund", {"order": order, "amount": 40}
            case results:
                return results[-1]
        return [{"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}]


model = Scripted(model="scripted")


@tool
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"Refunded {amount} on {order}."


human = SlackHandler(timeout=600)
tools = [guard(refund, human, editable=True), human_input_tool(human)]
agent = Agent(role="Support", goal="Settle complaints", backstory="Careful.", llm=model, tools=tools)
task = Task(description="Refund the damaged order.", expected_output="What was done.", agent=agent)

with stoppable():
    print(Crew(agents=[agent], tasks=[task]).kickoff())
