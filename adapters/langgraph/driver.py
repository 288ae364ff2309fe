"""The loop that shows a thread's interrupts in Slack and resumes it with each answer."""

import asyncio
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.errors import is_invalid_resume
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, StateSnapshot
from pydantic import ValidationError

from hilbot import Conflict, Pending, SlackHandler

from .._shared import findings
from .gate import ToolGate
from .inbox import Inbox, inbox_items
from .questions import Question
from .reviews import Review, proposals_in

_NO_RESULT: Any = object()


class Driver:
    def __init__(
        self,
        graph: Pregel[Any, Any, Any, Any],
        config: RunnableConfig,
        handler: SlackHandler,
        options: dict[str, Any],
    ) -> None:
        self._graph, self._handler, self._options = graph, handler, options
        self._gate = ToolGate(handler)
        self._start = merge_configs(config, {"callbacks": [self._gate]})
        # After the first step the thread's head is wanted, even if the caller named a checkpoint.
        self._head = self._start.copy()
        self._head["configurable"] = {k: v for k, v in config["configurable"].items() if k != "checkpoint_id"}
        self._pauses: dict[str, Question | Review | Inbox] = {}
        self._waits: dict[str, asyncio.Task[None]] = {}
        nodes = [node.bound for node in graph.nodes.values() if isinstance(node.bound, ToolNode)]
        self._tools = {name: tool for node in nodes for name, tool in node.tools_by_name.items()}

    async def run(self, input: Any) -> Any:
        try:
            return await self._drive(input)
        finally:
            for wait in self._waits.values():
                wait.cancel()
            await asyncio.gather(*self._waits.values(), return_exceptions=True)
            await self._gate.close()

    async def _drive(self, input: Any) -> Any:
        head = await self._graph.aget_state(self._head)
        self._pauses = {pending.id: self._pause(pending) for pending in head.interrupts}
        named = self._start["configurable"].get("checkpoint_id")
        at_head = named in (None, head.config["configurable"].get("checkpoint_id"))
        if input is None or isinstance(input, Command):
            await self._guard_old_approvals(head if at_head else await self._graph.aget_state(self._start))

        result = _NO_RESULT
        # Starting a paused thread would run its nodes again, and they might then ask something else.
        if not (input is None and at_head and head.interrupts):
            result = await self._invoke(input, self._head if at_head else self._start)
        while await self._show_pending():
            ready = await self._next_ready()
            self._waits.pop(ready).result()
            # A stale answer would be taken for the node's next question.
            result = await self._resume(ready) if ready in await self._pending() else _NO_RESULT
        return await self._result_of_another_driver() if result is _NO_RESULT else result

    async def _next_ready(self) -> str:
        """Those that raise `Pending` come last, so that every decision that is in gets used."""
        until = asyncio.FIRST_COMPLETED if self._handler.wait else asyncio.ALL_COMPLETED
        await asyncio.wait(self._waits.values(), return_when=until)
        done = [name for name, wait in self._waits.items() if wait.done()]
        return min(done, key=lambda name: isinstance(self._waits[name].exception(), Pending))

    async def _pending(self) -> dict[str, Interrupt]:
        return {pending.id: pending for pending in (await self._graph.aget_state(self._head)).interrupts}

    async def _show_pending(self) -> bool:
        """Have a card for each interrupt that waits, and none for those that the thread has left behind."""
        pending = await self._pending()
        for name in self._pauses.keys() - pending.keys():
            if wait := self._waits.pop(name, None):
                wait.cancel()
            await self._pauses.pop(name).withdraw()
        for name, interrupt in pending.items():
            if name not in self._waits:
                pause = self._pauses.setdefault(name, self._pause(interrupt))
                self._waits[name] = asyncio.create_task(pause.wait())
        return bool(pending)

    async def _resume(self, name: str) -> Any:
        """One answer at a time: a bad one among several can make the others' tools run twice."""
        pause = self._pauses[name]
        try:
            result = await self._invoke(Command(resume={name: await pause.answer()}), self._head)
        except ValidationError as error:
            if not is_invalid_resume(error):
                raise
            await pause.refuse(findings(error))
            return _NO_RESULT
        del self._pauses[name]
        return result

    async def _invoke(self, input: Any, config: RunnableConfig) -> Any:
        try:
            return await self._graph.ainvoke(input, config, **self._options)
        finally:
            self._gate.forget_refusals()

    async def _result_of_another_driver(self) -> Any:
        if (await self._graph.aget_state(self._head)).next:
            raise Conflict(
                "Another process has resumed this thread, and has not finished. Run a thread from one place."
            )
        return await self._invoke(None, self._head)

    async def _guard_old_approvals(self, state: StateSnapshot) -> None:
        """A checkpoint keeps an approval, and would spend it again on a call that crashed or failed."""
        if not state.next:
            return
        # Read by its id, a checkpoint also lists the interrupts that were answered.
        state = await self._graph.aget_state(state.config)
        while (
            not state.interrupts and state.parent_config and (state.metadata or {}).get("source") != "input"
        ):
            state = await self._graph.aget_state(state.parent_config)
        for interrupt in state.interrupts:
            if interrupt.id not in self._pauses:
                for proposal in proposals_in(interrupt):
                    self._gate.ask_again_for(proposal.call_id, proposal.name)

    def _pause(self, interrupt: Interrupt) -> Question | Review | Inbox:
        if proposals_in(interrupt):
            return Review(interrupt, self._handler, self._gate, self._tools)
        if inbox_items(interrupt):
            return Inbox(interrupt, self._handler, self._gate)
        return Question.of(interrupt, self._handler)
