"""A Google ADK agent asks which order to refund, and then for approval of the refund."""

import asyncio
from uuid import uuid4

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool
from google.genai.types import Content, Part

from hilbot import SlackHandler
from hilbot.adapters.google_adk import SlackApprovals, human_input_tool, stoppable


class Scripted(BaseLlm):
    """Stands in for a model, so that the example needs no API key."""

    async def generate_content_async(self, llm_request, stream=False):
        responses = [
            p.function_response for c in llm_request.contents for p in c.parts if p.function_response
        ]
        match [" ".join(response.response.values()) for response in responses]:
            case []:
                question = {"prompt": "Which order?", "choices": ["A-17", "B-42"]}
                part = Part.from_function_call(name="human_input", args=question)
            case [order]:
                part = Part.from_function_call(name="refund", args={"order": order, "amount": 40})
            case results:
                part = Part(text=results[-1])
        yield LlmResponse(content=Content(role="model", parts=[part]))


def refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"Refunded {amount} on {order}."


model = Scripted(model="scripted")

human = SlackHandler(timeout=600)
tools = [FunctionTool(refund, require_confirmation=True), human_input_tool(human)]
agent = LlmAgent(name="support", model=model, tools=tools)
runner = InMemoryRunner(
    app=App(name="shop", root_agent=agent, plugins=[SlackApprovals(human, editable=True)])
)

with stoppable():
    events = asyncio.run(runner.run_debug("Refund the damaged order.", session_id=uuid4().hex, quiet=True))
print(events[-1].content.parts[0].text)
