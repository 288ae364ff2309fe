"""Watches a graph's tools, so that an approval releases one call and the thread learns how it ended."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import ToolMessage
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.types import Command

from hilbot import ApprovalDenied, RunStopped, SlackHandler

from .._shared import approval_note
from ..calls import ClaimedCall, GatedCall

_AGAIN = "This call was reviewed before and may have run. The graph is about to start it again."
_CUT_SHORT = "The run stopped before the call was seen to end."
_UNSEEN = "The graph was given the approval, and was not seen to finish a tool call with it."


@dataclass(frozen=True, eq=False)
class ToolCall:
    id: str | None
    name: str
    arguments: dict[str, Any]
    asks_itself: bool = False  # Its interrupt may be inside the tool, which then starts before it asks.

    def describes(self, started: "ToolCall") -> bool:
        if self.id is not None:
            return (self.id, self.name) == (started.id, started.name)
        return (self.name, self.arguments) == (started.name, started.arguments)


def _add_to_result(output: object, call_id: str | None, note: str) -> None:
    """An approval has no field for a message, so its note goes at the end of the tool's result."""
    update = output.update if isinstance(output, Command) else None
    messages = update.get("messages") if isinstance(update, dict) else [output]
    for message in messages if isinstance(messages, list) else []:
        if isinstance(message, ToolMessage) and message.tool_call_id == call_id:
            content = message.content
            message.content = (
                f"{content}\n\n{note}"
                if isinstance(content, str)
                else [*content, {"type": "text", "text": note}]
            )


class ToolGate(AsyncCallbackHandler):
    raise_error = True  # Or LangChain would log a refusal, and run the tool.

    def __init__(self, handler: SlackHandler) -> None:
        self._handler = handler
        self._released: dict[ToolCall, ClaimedCall] = {}
        self._refused: dict[ToolCall, ApprovalDenied] = {}
        self._running: dict[UUID, tuple[ToolCall, ClaimedCall]] = {}
        self._spent: set[tuple[str | None, str]] = set()
        self._stop: RunStopped | None = None

    def release(self, call: ToolCall, claimed: ClaimedCall) -> None:
        self._released[call] = claimed

    async def take_back(self, call: ToolCall, why: str) -> None:
        if call in self._released:
            await self._released.pop(call).report(why)

    def refuse(self, call: ToolCall, denial: ApprovalDenied) -> None:
        self._refused[call] = denial

    def forget_refusals(self) -> None:
        self._refused.clear()

    def ask_again_for(self, call_id: str | None, name: str) -> None:
        """With no id, this holds for any call of the tool that has no approval of its own."""
        self._spent.add((call_id, name))

    async def close(self) -> None:
        for call, claimed in [*self._released.items(), *self._running.values()]:
            await claimed.report(_UNSEEN if call.asks_itself else _CUT_SHORT, unknown=True)

    async def on_chain_start(self, *_: Any, **__: Any) -> None:
        """A tool node or a middleware may have turned a stop into a result for the model."""
        if self._stop:
            raise self._stop

    async def on_tool_start(
        self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **details: Any
    ) -> None:
        started = ToolCall(details.get("tool_call_id"), serialized["name"], details.get("inputs") or {})
        released = next((call for call in self._released if call.describes(started)), None)
        claimed = self._released.pop(released) if released else await self._new_approval(started)
        if claimed is None:
            return
        if released and released.asks_itself:
            started = replace(started, asks_itself=True)
        else:
            self.ask_again_for(started.id, started.name)  # A retry policy may start it once more.
        self._running[run_id] = started, claimed

    async def _new_approval(self, started: ToolCall) -> ClaimedCall | None:
        # The middleware drops a rejection if its `when` has turned false in the meantime.
        for call, denial in self._refused.items():
            if call.describes(started):
                raise denial
        if not self._spent & {(started.id, started.name), (None, started.name)}:
            return None
        return await GatedCall(self._handler, started.name, started.arguments, reason=_AGAIN).claim()

    async def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if run_id in self._running:
            call, claimed = self._running.pop(run_id)
            failed = isinstance(output, ToolMessage) and output.status == "error"
            await claimed.report(output.text if failed else None)
            if note := approval_note(call.name, claimed.decision):
                _add_to_result(output, call.id, note)

    async def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if isinstance(error, RunStopped):
            self._stop = error
        if run_id not in self._running:
            return
        call, claimed = self._running.pop(run_id)
        if isinstance(error, GraphInterrupt):  # The tool has a question of its own, and will go on.
            self.release(call, claimed)
        else:  # A ParentCommand is how a tool that has done its work hands over to a parent graph.
            await claimed.report(None if isinstance(error, ParentCommand) else error)

    async def on_chain_end(self, outputs: Any, **_: Any) -> None:
        """The middleware puts "User rejected" before any refusal, which is untrue of a time-out."""
        messages = outputs.get("messages") if isinstance(outputs, dict) else None
        if not isinstance(messages, list):
            return
        for words in map(str, self._refused.values()):
            for message in messages:
                if isinstance(message, ToolMessage) and message.text.endswith(f"with reason: {words}"):
                    message.content = words
