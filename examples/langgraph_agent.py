"""A LangChain agent asks which order to refund, and then for leave to refund it."""

import asyncio
from uuid import uuid4

import langsmith
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from hilbot import SlackHandler
from hilbot.adapters.langgraph import human_input_tool, run

langsmith.configure(enabled=False)


class ScriptedModel(BaseChatModel):
    """Stands in for a model, so that the example needs no API key."""

    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        results = [message.text for message in messages if message.type == "tool"]
        match results:
            case []:
                question = {"prompt": "Which order?", "choices": ["A-17", "B-42"]}
                reply = AIMessage("", tool_calls=[{"id": "call-1", "name": "human_input", "args": question}])
            case [order]:
                arguments = {"order": order, "amount": 40}
                reply = AIMessage("", tool_calls=[{"id": "call-2", "name": "refund", "args": arguments}])
            case _:
                reply = AIMessage(results[-1])
        return ChatResult(generations=[ChatGeneration(message=reply)])


model = ScriptedModel()


def refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"Refunded {amount} on {order}."


human = SlackHandler(timeout=600)
agent = create_agent(
    model,
    tools=[refund, human_input_tool(human)],
    middleware=[HumanInTheLoopMiddleware({"refund": True})],
    checkpointer=InMemorySaver(),
)
config = {"configurable": {"thread_id": f"refund-{uuid4().hex[:8]}"}}
result = asyncio.run(run(agent, {"messages": ["Refund the damaged order."]}, config, handler=human))
print(result["messages"][-1].text)
