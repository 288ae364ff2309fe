"""A card's controls: what each says and does, and how its id is written and read back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from ...core.actions import (
    ONE_PRESS,
    Action,
    Answer,
    Approve,
    Begin,
    Choose,
    Confirm,
    Order,
    Reject,
    Revoke,
    StopRun,
)
from ...core.batches import Batch
from ...core.request import CardMark, CardState, Request
from .blocks import Block, option, plain


@dataclass(frozen=True)
class Modal:
    title: str
    submit: str


@dataclass(frozen=True)
class Control:
    """A press is `action`, or else opens `modal` around the view's dialog for the verb."""

    label: str
    action: Action | None = None
    modal: Modal | None = None
    style: Literal["primary", "danger"] | None = None


# By verb. A verb is part of the ids on cards that are already in Slack, so it can never change.
CONTROLS = {
    "choose": Control("Choose one"),
    "approve": Control("Approve", Approve(), style="primary"),
    "reject": Control("Reject", Reject(), style="danger"),
    "note": Control("Reject with note", modal=Modal("Reject with a note", "Reject")),
    "edit": Control("Edit", modal=Modal("Edit and approve", "Approve")),
    "grant": Control("Allow for a while", modal=Modal("Allow for a while", "Allow")),
    "allow": Control("Allow for a while", Approve(terms=ONE_PRESS)),
    "revoke": Control("Revoke", Revoke(), style="danger"),
    "fill": Control("Fill in", modal=Modal("Fill in", "Submit"), style="primary"),
    "answer": Control("Answer", modal=Modal("Answer", "Send")),
    "continue": Control("Continue", Order("continue"), style="primary"),
    "retry": Control("Retry", modal=Modal("Retry an agent", "Retry")),
    "stop_run": Control("Stop run", StopRun(), style="danger"),
    "stop": Control("Stop", Order("stop"), style="danger"),
    "stop_note": Control("Stop with reason", modal=Modal("Stop with a reason", "Stop")),
    "show": Control(
        "Show all"
    ),  # It only reads, so `inbound/exact_text.py` answers it without the hub's rules.
    "yes": Control("Yes", Answer(True)),
    "no": Control("No", Answer(False)),
    # A shared card's. Their value names the calls that were waiting when it was drawn.
    "batch_approve": Control("Approve all", Approve(), style="primary"),
    "batch_reject": Control("Reject all", Reject(), style="danger"),
    "batch_choose": Control("Choose…", modal=Modal("Choose calls", "Decide")),
    "batch_open": Control("Open one call by itself"),
    # These answer the private question about a held reply, whose id is the button's value.
    "meant_approve": Control("Approve as shown"),
    "meant_reject": Control("Reject with my note", style="danger"),
    "meant_keep": Control("Keep the output", style="primary"),
    "meant_replace": Control("Replace it"),
    "meant_no": Control("No", style="primary"),
    "meant_text": Control("Send as text"),
    "meant_whole": Control("Send all of it", style="primary"),
    "meant_rest": Control("Leave the number out"),
}

_NUMBER = r"[0-9]{1,9}"
_ACTION_ID = re.compile(rf"hilbot:({'|'.join(CONTROLS)}):([^:]+):({_NUMBER})(?::({_NUMBER}))?")
SHOW_ID = re.compile("^hilbot:show:")
BATCH_ID = re.compile("^hilbot:batch_")
STOP_OFFER_ID = "hilbot:stop_thread"
_MOST_IN_A_VALUE = 1900  # Slack allows 2,000 characters.
_CARD_ID = re.compile(rf"card:([^:]+):({_NUMBER}):({_NUMBER}):(open|closed|wait)")


@dataclass(frozen=True)
class Click:
    verb: str
    request_id: str
    revision: int
    index: int | None = None  # The position of a choice.
    reply: str | None = None  # The held reply whose meaning this gives.

    @property
    def action(self) -> Action:
        if self.reply is not None:
            return Confirm(self.reply, self.verb)
        return (
            Choose(self.index) if self.index is not None else CONTROLS[self.verb].action or Begin(self.verb)
        )


@dataclass(frozen=True)
class BatchClick:
    verb: str
    batch_id: str
    numbers: list[int]

    @property
    def actions(self) -> dict[int, Action]:
        if action := CONTROLS[self.verb].action:
            return dict.fromkeys(self.numbers, action)
        return dict.fromkeys(self.numbers[:1], Begin("choose"))  # One call shows whether they may decide.


def batch_block_id(batch: Batch) -> str:
    """No request has revision 0, so this is never taken for the first call's own card."""
    return f"card:{batch.lead.id}:0:{batch.version}:{'open' if batch.waiting else 'closed'}"


def batch_button(batch: Batch, verb: str) -> Block:
    return button(batch.lead, verb) | {"value": ",".join(str(call.number) for call in batch.waiting)}


def batch_menu(batch: Batch, options: list[Block]) -> Block:
    return {
        "type": "static_select",
        "action_id": _action_id(batch.lead, "batch_open"),
        "placeholder": plain(CONTROLS["batch_open"].label),
        "options": options,
    }


def read_batch_click(action: Mapping[str, Any]) -> BatchClick | None:
    click, value = read_click(action), str((action.get("selected_option") or action).get("value"))
    if click is None or not re.fullmatch(rf"{_NUMBER}(,{_NUMBER})*", value):
        return None
    return BatchClick(click.verb, click.request_id, [int(number) for number in value.split(",")])


def card_block_id(request: Request, state: CardState) -> str:
    return f"card:{request.id}:{request.revision}:{request.version}:{state}"


def button(request: Request, verb: str, *, label: str = "", index: int | None = None) -> Block:
    control = CONTROLS[verb]
    label = label or control.label
    action_id = _action_id(request, verb) + ("" if index is None else f":{index}")
    element = {"type": "button", "action_id": action_id, "text": plain(label)}
    if control.style:
        element["style"] = control.style
    return element if control.modal else element | _confirmation(request, f"You chose “{label}”.")


def revoke_button(request_id: str) -> Block:
    """For the grant that came with this approval. No revision matters to it."""
    control, action_id = CONTROLS["revoke"], f"hilbot:revoke:{request_id}:1"
    return {"type": "button", "action_id": action_id, "text": plain(control.label), "style": control.style}


def stop_offer_button(thread_id: str, reason: str) -> Block:
    """For the runs of a thread, which may have no card. The button itself carries the reason."""
    control, value = CONTROLS["stop_run"], f"{thread_id} {reason[:_MOST_IN_A_VALUE]}"
    element = {"type": "button", "action_id": STOP_OFFER_ID, "text": plain(control.label)}
    return element | {"style": control.style, "value": value}


def read_stop_offer(action: Mapping[str, Any]) -> tuple[str, str]:
    """The thread's id, and the reason."""
    thread_id, _, reason = str(action.get("value")).partition(" ")
    return thread_id, reason


def show_button(request: Request) -> Block:
    return {"type": "button", "action_id": _action_id(request, "show"), "text": plain(CONTROLS["show"].label)}


def show_text_button(text: str) -> Block:
    """Show all for a text that is not stored, which the button itself carries."""
    return {
        "type": "button",
        "action_id": "hilbot:show:text",
        "text": plain(CONTROLS["show"].label),
        "value": text,
    }


def menu(request: Request, labels: Sequence[str]) -> Block:
    return {
        "type": "static_select",
        "action_id": _action_id(request, "choose"),
        "placeholder": plain(CONTROLS["choose"].label),
        "options": [option(label, index) for index, label in enumerate(labels)],
        **_confirmation(request, "Your choice is final."),
    }


def _action_id(request: Request, verb: str) -> str:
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
    if verb.startswith("meant_"):
        return Click(verb, request_id, int(revision), reply=str(action.get("value")))
    if verb != "choose":
        return Click(verb, request_id, int(revision))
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
