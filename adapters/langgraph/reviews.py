"""An interrupt from LangChain's `HumanInTheLoopMiddleware` as one card for each tool call."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.types import Interrupt
from pydantic import BaseModel

from hilbot import ApprovalDenied, Decision, NotFound, SlackHandler, text_only

from .. import _shared as shared
from ..calls import GatedCall
from .gate import ToolCall, ToolGate
from .questions import read_question

_STOCK_DESCRIPTION = "Tool execution requires approval"
_RESPOND = "respond:"
_HOW_TO_RESPOND = f"To answer in the tool's place, reject with a note that starts with “{_RESPOND}”."


@dataclass(frozen=True)
class Proposal:
    name: str
    arguments: dict[str, Any]
    description: str
    allowed: list[str]
    call_id: str | None = None  # A batch has no ids.

    @property
    def can_run(self) -> bool:
        return "approve" in self.allowed or "edit" in self.allowed

    @property
    def reason(self) -> str:
        # The stock ending repeats the arguments, secrets and all, and would be wrong after an edit.
        own = self.description.partition(f"\n\nTool: {self.name}\nArgs: ")[0]
        return "" if own == _STOCK_DESCRIPTION else own


def proposals_in(interrupt: Interrupt) -> list[Proposal]:
    """The tool calls that the interrupt holds back. There are none if it is not the middleware's."""
    match interrupt.value:
        case {"action_requests": list(actions), "review_configs": list(configs)}:
            return [
                Proposal(call["name"], call["args"], call.get("description", ""), rule["allowed_decisions"])
                for call, rule in zip(actions, configs, strict=True)
            ]
        case {"type": "tool_approval", "name": name, "args": arguments, "tool_call_id": call_id} as value:
            allowed = _decisions_in(interrupt.response_schema)
            return [Proposal(name, arguments, value.get("description", ""), allowed, call_id)]
    return []


def _decisions_in(schema: object) -> list[str]:
    match schema:
        case {"discriminator": {"mapping": dict(decisions)}}:
            return list(decisions)
        case {"properties": {"type": {"const": str(only)}}}:
            return [only]
    return ["approve", "reject"]


class Review:
    def __init__(
        self, interrupt: Interrupt, handler: SlackHandler, gate: ToolGate, tools: Mapping[str, BaseTool]
    ) -> None:
        self._handler, self._gate = handler, gate
        self._batched = "action_requests" in interrupt.value
        self._calls = [
            (proposal, _gated(handler, proposal, tools, shared.name_from(interrupt.id, "call", position)))
            for position, proposal in enumerate(proposals_in(interrupt), 1)
        ]
        self._released: list[ToolCall] = []

    async def wait(self) -> None:
        await shared.all_of(
            call.decide() if asked.can_run else _ask(asked, call) for asked, call in self._calls
        )

    async def answer(self) -> Any:
        """Only ever a decision that is allowed: a batch remembers a bad one, and can never be resumed."""
        decisions = await shared.all_of(self._decision(proposal, call) for proposal, call in self._calls)
        return {"decisions": decisions} if self._batched else decisions[0]

    async def refuse(self, problem: str) -> None:
        """Once a failure is recorded, the next claim asks the person again."""
        while self._released:
            await self._gate.take_back(self._released.pop(), f"The edit was refused. {problem}")

    async def withdraw(self) -> None:
        for _, call in self._calls:
            with suppress(NotFound):
                await self._handler.withdraw(str(call.key))

    async def _decision(self, proposal: Proposal, call: GatedCall) -> dict[str, Any]:
        if not proposal.can_run:
            return await self._response(proposal, call)
        try:
            claimed = await call.claim()
        except ApprovalDenied as denial:
            return self._refusal(proposal, denial)
        arguments = proposal.arguments | claimed.changes
        released = ToolCall(proposal.call_id, proposal.name, arguments)
        self._released.append(released)
        self._gate.release(released, claimed)
        if claimed.decision.edited or "approve" not in proposal.allowed:
            return {"type": "edit", "edited_action": {"name": proposal.name, "args": arguments}}
        return {"type": "approve"}

    def _refusal(self, proposal: Proposal, denial: ApprovalDenied) -> dict[str, Any]:
        self._gate.refuse(ToolCall(proposal.call_id, proposal.name, proposal.arguments), denial)
        note = (denial.decision.comment or "") if denial.decision.outcome == "rejected" else ""
        response = note[len(_RESPOND) :].strip() if note.lower().startswith(_RESPOND) else ""
        if response and "respond" in proposal.allowed:
            return {"type": "respond", "message": response}
        for kind in ("reject", "respond"):
            if kind in proposal.allowed:
                return {"type": kind, "message": str(denial)}
        raise denial

    async def _response(self, proposal: Proposal, call: GatedCall) -> dict[str, Any]:
        decision = await _ask(proposal, call)
        answered = decision.outcome == "answered"
        words = f"A person answers for {proposal.name}." if answered else shared.why_no_answer(decision)
        denial = ApprovalDenied(words, decision)
        self._gate.refuse(ToolCall(proposal.call_id, proposal.name, proposal.arguments), denial)
        return {
            "type": "respond" if "respond" in proposal.allowed else "reject",
            "message": decision.value if answered else words,
        }


async def _ask(proposal: Proposal, call: GatedCall) -> Decision[str]:
    """For a tool that is never run, since a person's reply is its result."""
    prompt, choices = read_question(call.arguments)
    prompt = "\n\n".join(filter(None, [proposal.reason, f"The agent calls `{proposal.name}`.", prompt]))
    with text_only():
        return await shared.without_notes(call.handler).ask(prompt, list(map(str, choices)), key=call.key)


def _gated(handler: SlackHandler, proposal: Proposal, tools: Mapping[str, BaseTool], key: str) -> GatedCall:
    tool = tools.get(proposal.name)
    schema = tool.tool_call_schema if tool else {}
    if not isinstance(schema, dict):
        schema = schema.model_json_schema() if issubclass(schema, BaseModel) else schema.schema()
    hint = _HOW_TO_RESPOND if "respond" in proposal.allowed else ""
    return GatedCall(
        handler,
        proposal.name,
        shared.with_defaults(proposal.arguments, schema),
        key,
        reason="\n\n".join(filter(None, [proposal.reason, hint])) or None,
        editable="edit" in proposal.allowed,
        schema=schema,
    )
