"""A graph that was written for Agent Inbox, answered in Slack with no change to it."""

import asyncio
from typing import TypedDict
from uuid import uuid4

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from hilbot import SlackHandler
from hilbot.adapters.langgraph import run


class State(TypedDict):
    draft: dict
    outcome: str


@tool
def send_email(to: str, subject: str) -> str:
    """Send an email."""
    return f"Sent “{subject}” to {to}"


def review(state: State):
    request = {
        "action_request": {"action": "send_email", "args": state["draft"]},
        "config": {"allow_accept": True, "allow_edit": True, "allow_ignore": True, "allow_respond": True},
        "description": "A reply to a complaint.",
    }
    response = interrupt([request])[0]
    if response["type"] in ("accept", "edit"):
        return {"outcome": send_email.invoke(response["args"]["args"])}
    return {"outcome": response["args"] or "Not sent"}


graph = StateGraph(State).add_node(review).add_edge(START, "review").compile(checkpointer=InMemorySaver())
draft = {"to": "customer@example.com", "subject": "Your order"}
config = {"configurable": {"thread_id": f"email-{uuid4().hex[:8]}"}}
print(asyncio.run(run(graph, {"draft": draft}, config, handler=SlackHandler(timeout=600)))["outcome"])
