"""LangGraph and LangChain agents: run a graph to its end, and answer its interrupts in Slack."""

import asyncio
from typing import Annotated, Any
from weakref import WeakValueDictionary

from hilbot import HumanInputTool, InvalidRequest, SlackHandler

from .. import _shared as shared

with shared.needs_extra("langgraph", "langgraph", "langchain"):
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.prebuilt import ToolRuntime
    from langgraph.pregel import Pregel

    from .driver import Driver

__all__ = ["human_input_tool", "run"]

_thread_locks: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()


async def run(
    graph: Pregel[Any, Any, Any, Any],
    input: Any,
    config: RunnableConfig,
    *,
    handler: SlackHandler,
    **options: Any,
) -> Any:
    """Run a graph to its end, and answer each of its interrupts in Slack.

    Args:
        graph: A compiled graph that has a checkpointer.
        input: The graph's input, or None to resume the thread.
        config: The graph's config. It must have a `thread_id`.
        handler: The handler that asks in Slack.
        **options: Passed on to `graph.ainvoke`.

    Returns:
        What `graph.ainvoke` returns once no interrupt is pending.

    Raises:
        InvalidRequest: The graph has no checkpointer, or the config has no `thread_id`.

    Example:
        config = {"configurable": {"thread_id": "refund-42"}}
        result = await run(agent, {"messages": ["Refund it."]}, config, handler=SlackHandler())
    """
    shared.check_handler(handler)
    if not graph.checkpointer:
        raise InvalidRequest(
            "This graph has no checkpointer, so it could not go on after an answer. "
            "Give it one, such as checkpointer=InMemorySaver()."
        )
    thread_id = (config or {}).get("configurable", {}).get("thread_id")
    if thread_id is None:
        raise InvalidRequest('The config names no thread. Pass {"configurable": {"thread_id": "..."}}.')
    # LangGraph gives a repeated answer to a node's next question, so a thread has one driver at a time.
    thread = (asyncio.get_running_loop(), id(graph.checkpointer), str(thread_id))
    async with _thread_locks.setdefault(thread, asyncio.Lock()):
        with shared.in_run(handler, thread_id):
            return await Driver(graph, config, handler, options).run(input)


def human_input_tool(handler: SlackHandler) -> BaseTool:
    """Make the `human_input` tool, with which the model asks a person a question.

    The tool waits without interrupting the graph, so it needs neither `run` nor a checkpointer.

    Args:
        handler: The handler that asks in Slack.

    Example:
        agent = create_agent(model, tools=[human_input_tool(SlackHandler())])
    """
    shared.check_handler(handler)
    spec = HumanInputTool(handler=handler)
    about = {name: entry["description"] for name, entry in spec.parameters["properties"].items()}

    async def ask(
        runtime: ToolRuntime[Any, Any],
        prompt: Annotated[str, about["prompt"]],
        choices: Annotated[list[str] | None, about["choices"]] = None,
    ) -> str:
        task = runtime.execution_info
        if task is None or task.thread_id is None:
            return await shared.human_input(handler, prompt, choices)
        key = shared.name_from("question", task.task_id, runtime.tool_call_id)
        return await shared.human_input(
            handler.for_run(shared.name_from(task.thread_id)), prompt, choices, key
        )

    def ask_and_block(
        runtime: ToolRuntime[Any, Any],
        prompt: Annotated[str, about["prompt"]],
        choices: Annotated[list[str] | None, about["choices"]] = None,
    ) -> str:
        return asyncio.run(ask(runtime, prompt, choices))  # A tool node calls this on a worker thread.

    return StructuredTool.from_function(ask_and_block, ask, spec.name, spec.description)
