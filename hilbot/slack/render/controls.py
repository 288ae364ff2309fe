"""The ids on a card and its controls: how they are written, and how they are read back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from ...core.request import Request
from .blocks import Block, option, plain

Verb = Literal["choose", "approve", "reject", "note", "edit", "fill", "continue", "retry", "stop"]
CardState = Literal["open", "closed", "wait"]

_NUMBER = r"[0-9]{1,9}"
_ACTION_ID = re.compile(rf"hilbot:({'|'.join(get_args(Verb))}):([^:]+):({_NUMBER})(?::({_NUMBER}))?")
_CARD_ID = re.compile(rf"card:([^:]+):({_NUMBER}):({_NUMBER}):(open|closed|wait)")
_OPENS_A_MODAL = ("note", "edit", "fill", "retry")


@dataclass(frozen=True)
class Click:
    verb: Verb
    request_id: str
    revision: int
    index: int | None = None  # The position of a choice.


@dataclass(frozen=True)
class CardMark:
    request_id: str
    revision: int
    version: int
    state: CardState


def card_block_id(request: Request, state: CardState) -> str:
    return f"card:{request.id}:{request.revision}:{request.version}:{state}"


def button(request: Request, verb: Verb, label: str, *, style: str = "", index: int | None = None) -> Block:
    action_id = _action_id(request, verb) + ("" if index is None else f":{index}")
    element = {"type": "button", "action_id": action_id, "text": plain(label)}
    if style:
        element["style"] = style
    return element if verb in _OPENS_A_MODAL else element | _confirmation(request, f"You chose “{label}”.")


def menu(request: Request, labels: Sequence[str]) -> Block:
    return {
        "type": "static_select",
        "action_id": _action_id(request, "choose"),
        "placeholder": plain("Choose one"),
        "options": [option(label, index) for index, label in enumerate(labels)],
        **_confirmation(request, "Your choice is final."),
    }


def _action_id(request: Request, verb: Verb) -> str:
    return f"hilbot:{verb}:{request.id}:{request.revision}"


def _confirmation(request: Request, text: str) -> Block:
    if not request.confirm:
        return {}
    words = {"title": "Are you sure?", "text": text, "confirm": "Yes", "deny": "Go back"}
    return {"confirm": {part: plain(wording) for part, wording in words.items()}}


def read_click(action: Mapping[str, Any]) -> Click | None:
    """One element of a block_actions payload's `actions`, or None if it is not one of a card's controls."""
    found = _ACTION_ID.fullmatch(str(action.get("action_id")))
    if not found:
        return None
    verb, request_id, revision, index = found.groups()
    if verb != "choose":
        return Click(cast(Verb, verb), request_id, int(revision))
    if isinstance(selected := action.get("selected_option"), dict):
        index = selected.get("value")
    return (
        Click("choose", request_id, int(revision), int(index)) if re.fullmatch(_NUMBER, str(index)) else None
    )


def read_card_mark(blocks: Sequence[Mapping[str, Any]] | None) -> CardMark | None:
    for block in blocks or ():
        if found := _CARD_ID.fullmatch(str(block.get("block_id"))):
            return CardMark(found[1], int(found[2]), int(found[3]), cast(CardState, found[4]))
    return None
