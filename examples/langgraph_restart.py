"""A graph that outlives its process: kill it while it waits, start it again, and answer the same card.

It needs `pip install langgraph-checkpoint-sqlite`, and keeps its checkpoints in ./checkpoints.db.
"""

import asyncio
from typing import TypedDict

import langsmith
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from hilbot import SlackHandler
from hilbot.adapters.langgraph import run

langsmith.configure(enabled=False)


class Release(TypedDict, total=False):
    version: str
    region: str


def choose_region(release: Release) -> Release:
    return {"region": interrupt({"prompt": f"Where does {release['version']} go?", "choices": ["eu", "us"]})}


async def main():
    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        builder = StateGraph(Release).add_node(choose_region).add_edge(START, "choose_region")
        graph = builder.compile(checkpointer=saver)
        config = {"configurable": {"thread_id": "release-1.4"}}
        unfinished = (await graph.aget_state(config)).next
        release = await run(graph, None if unfinished else {"version": "1.4"}, config, handler=SlackHandler())
    print(f"Released {release['version']} in {release['region']}.")


asyncio.run(main())
