"""The modal in which a person decides some of a shared card's calls, and its submission."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....core.actions import Action, Approve, Reject
from ....core.batches import Batch
from ..blocks import Block, option, plain, shorten, width
from ..controls import CONTROLS, batch_menu
from ..inputs import ACTION_ID, input_block, text_box
from ..tables import as_blocks
from .batch_card import draw_title
from .batch_rows import Rows

CALLBACK_ID = "hilbot:batch"
VERDICT = "verdict"

_MOST_BOXES, _LONGEST_LABEL = 10, 75  # Slack's limits for checkboxes.
# By value: the label, whether the ticked calls are approved, and whether the rest get the opposite.
_VERDICTS = {
    "approve_only": ("Approve ticked, reject the rest", True, True),
    "approve": ("Approve ticked, leave the rest open", True, False),
    "reject_only": ("Reject ticked, approve the rest", False, True),
    "reject": ("Reject ticked, leave the rest open", False, False),
}


@dataclass(frozen=True)
class Chosen:
    batch_id: str
    channel: str
    thread_ts: str | None
    actions: dict[int, Action]  # Empty if the person has yet to tick something.


def draw_batch_modal(batch: Batch, thread_ts: str | None) -> Block:
    rows, numbers = Rows(batch), [call.number for call in batch.waiting]
    labels = {number: f"#{number} {rows.text(number)}" for number in numbers}
    shown = [*draw_title(batch, rows), *rows.common.elements]
    if any(width(label) > _LONGEST_LABEL for label in labels.values()):
        shown += rows.draw({}, may_tabulate=False)
    options = [option(shorten(label, _LONGEST_LABEL), number) for number, label in labels.items()]
    blocks = as_blocks(shown)
    for start in range(0, len(options), _MOST_BOXES):
        boxes = {"type": "checkboxes", "options": options[start : start + _MOST_BOXES]}
        label = f"Calls from #{numbers[start]}" if start else "Calls"
        blocks.append(input_block(f"calls:{start}", label, boxes, required=False))
    verdicts = [option(label, value) for value, (label, _, _) in _VERDICTS.items()]
    modal = CONTROLS["batch_choose"].modal
    assert modal is not None
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        "private_metadata": json.dumps([batch.lead.id, batch.lead.channel, thread_ts, numbers]),
        "title": plain(modal.title),
        "submit": plain(modal.submit),
        "close": plain("Cancel"),
        "blocks": [
            *blocks,
            input_block(VERDICT, "Decision", {"type": "radio_buttons", "options": verdicts}, required=True),
            input_block(
                "note", "Note", text_box(), required=False, hint="The agent reads it with each rejection."
            ),
            {"type": "actions", "elements": [batch_menu(batch, options)]},
        ],
    }


def read_chosen(view: Mapping[str, Any]) -> Chosen:
    batch_id, channel, thread_ts, numbers = json.loads(view["private_metadata"])
    entered = {name: each[ACTION_ID] for name, each in view["state"]["values"].items() if ACTION_ID in each}
    ticked = {int(box["value"]) for each in entered.values() for box in each.get("selected_options") or ()}
    _, approves, decides_rest = _VERDICTS[entered[VERDICT]["selected_option"]["value"]]
    reject = Reject((entered.get("note", {}).get("value") or "").strip() or None)
    actions: dict[int, Action] = {
        number: Approve() if (number in ticked) == approves else reject
        for number in numbers
        if decides_rest or number in ticked
    }
    # With no tick, "approve the rest" is more likely a slip than a long way to Approve all.
    return Chosen(batch_id, channel, thread_ts, actions if ticked or approves else {})
