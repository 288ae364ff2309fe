"""An interrupt that was written for LangChain's Agent Inbox, answered as the Inbox would answer it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langgraph.types import Interrupt

from hilbot import ApprovalDenied, NotFound, SlackHandler

from .. import _shared as shared
from ..calls import GatedCall
from .gate import ToolCall, ToolGate
from .questions import Question, read_question

_IGNORE = "ignore"
_HOW_TO_RESPOND = "To answer the agent instead, reject with a note."
_HOW_TO_IGNORE = f"Reply `{_IGNORE}` to give no answer."


@dataclass(frozen=True)
class InboxItem:
    action: str
    arguments: dict[str, Any]
    description: str
    allowed: frozenset[str]


def inbox_items(interrupt: Interrupt) -> list[InboxItem]:
    """There are none unless the whole value is one of the Inbox's requests, or a list of them."""
    items = []
    for value in interrupt.value if isinstance(interrupt.value, list) else [interrupt.value]:
        match value:
            case {"action_request": {"action": str(action)} as request, "config": dict(config)}:
                kinds = ("accept", "edit", "respond", "ignore")
                allowed = frozenset(kind for kind in kinds if config.get(f"allow_{kind}") is True)
                arguments = request.get("args") or {}
                if not allowed or not isinstance(arguments, dict):
                    return []
                items.append(InboxItem(action, arguments, str(value.get("description") or ""), allowed))
            case _:
                return []
    return items


class Inbox:
    def __init__(self, interrupt: Interrupt, handler: SlackHandler, gate: ToolGate) -> None:
        # A response has no field for a note, so notes wait for `check` or `human_input`.
        self._handler, self._gate = shared.without_notes(handler), gate
        self._items = [
            (item, self._asking(item, shared.name_from(interrupt.id, "item", position)))
            for position, item in enumerate(inbox_items(interrupt), 1)
        ]
        self._released: list[ToolCall] = []

    async def wait(self) -> None:
        await shared.all_of(
            asking.wait() if isinstance(asking, Question) else asking.decide() for _, asking in self._items
        )

    async def answer(self) -> list[dict[str, Any]]:
        return [
            _reply(item, str(asking.value))
            if isinstance(asking, Question)
            else await self._verdict(item, asking)
            for item, asking in self._items
        ]

    async def refuse(self, problem: str) -> None:
        while self._released:
            await self._gate.take_back(self._released.pop(), f"The answer was refused. {problem}")
        for _, asking in self._items:
            if isinstance(asking, Question):
                await asking.refuse(problem)

    async def withdraw(self) -> None:
        for _, asking in self._items:
            with suppress(NotFound):
                await (
                    asking.withdraw()
                    if isinstance(asking, Question)
                    else self._handler.withdraw(str(asking.key))
                )

    def _asking(self, item: InboxItem, key: str) -> GatedCall | Question:
        responds = "respond" in item.allowed
        if item.allowed & {"accept", "edit"}:
            reason = _paragraphs(item.description, _HOW_TO_RESPOND if responds else "")
            action, editable = shared.name_from(item.action), "edit" in item.allowed
            return GatedCall(
                self._handler, action, item.arguments, key, reason=reason or None, editable=editable
            )
        prompt = _paragraphs(
            item.action,
            item.description,
            read_question(item.arguments)[0] if item.arguments else "",
            _HOW_TO_IGNORE if responds and "ignore" in item.allowed else "",
        )
        return Question(
            self._handler, key, prompt, {} if responds else {"Ignore": _IGNORE}, {"type": "string"}
        )

    async def _verdict(self, item: InboxItem, call: GatedCall) -> dict[str, Any]:
        try:
            claimed = await call.claim()
        except ApprovalDenied as denial:
            return _refusal(item, denial)
        self._released.append(ToolCall(None, item.action, claimed.arguments, asks_itself=True))
        self._gate.release(self._released[-1], claimed)
        kind = "accept" if "accept" in item.allowed and not claimed.decision.edited else "edit"
        return {"type": kind, "args": {"action": item.action, "args": claimed.arguments}}


def _reply(item: InboxItem, text: str) -> dict[str, Any]:
    if "ignore" in item.allowed and text.strip(" `.").casefold() == _IGNORE:
        return {"type": "ignore", "args": None}
    return {"type": "response", "args": text}


def _refusal(item: InboxItem, denial: ApprovalDenied) -> dict[str, Any]:
    """Only a response can say why, so a plain rejection is the one refusal that prefers `ignore`."""
    decision = denial.decision
    by_a_person = decision.outcome == "rejected" and decision.source == "person"
    note = decision.comment if by_a_person else None
    if "respond" in item.allowed and (note or not by_a_person or "ignore" not in item.allowed):
        return {"type": "response", "args": note or str(denial)}
    if "ignore" in item.allowed:
        return {"type": "ignore", "args": None}
    raise denial


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
