"""The card that several calls share, and the modal in which a person decides some of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import JsonValue

from ...core.actions import Action, Approve, Reject
from ...core.audit import canonical
from ...core.batches import Batch, numbered
from ...core.kinds import Approval
from ...core.masking import holds_mask, mask_text, visible
from ...core.request import Request
from ...core.wording import CALL_WORDS, counted, literal
from ..wire_text import escape
from .arguments import draw_arguments, shown_name
from .blocks import (
    Block,
    Drawn,
    Fitted,
    as_blocks,
    context,
    fit,
    leaf,
    local_time,
    mrkdwn,
    names,
    one_line,
    option,
    paragraph,
    plain,
    quote,
    rich_text,
    safe,
    shorten,
    size,
    table,
    width,
)
from .calls import prominence
from .cards import draw_heading, draw_terms
from .controls import CONTROLS, batch_block_id, batch_button, batch_menu
from .diffs import common_length
from .inputs import ACTION_ID, input_block, text_box
from .kinds import view_of

# The calls on a shared card: what they have in common once, and then a row for each.

_BUDGET = 6200
_COMMON_BUDGET = 2500
_LONGEST_ROW = 300
_MOST_COLUMNS, _WIDEST_TABLE = 3, 32  # Beyond these, a phone would scroll part of a row out of sight.
_WIDEST_LINE = 40
_LONGEST_IN_A_LABEL = 32
_LONGEST_STATUS = "may have run"


def fits_one_card(batch: Batch) -> bool:
    """Whether a card can show all of every call, now and when each row also says how it ended."""
    # Before anything is masked or drawn, as a call can be megabytes long.
    if any(len(approval.model_dump_json(include={"arguments", "reason"})) > 3000 for approval in _of(batch)):
        return False
    rows = Rows(batch)
    if rows.common.cut or not rows.are_short():
        return False
    statuses = {call.number: _LONGEST_STATUS for call in batch.calls}
    return size(rows.common.elements + rows.draw(statuses)) <= _BUDGET


class Rows:
    """Stored arguments are masked already. A batch's are as proposed, since an edited call leaves it."""

    def __init__(self, batch: Batch) -> None:
        self._approvals = dict(zip((call.number for call in batch.calls), _of(batch), strict=True))
        first, *others = self._approvals.values()
        self._first = first
        self.action = _action(first) if all(each.action == first.action for each in others) else None
        self._same_reason = all(each.reason == first.reason for each in others)
        self._same_omitted = all(each.omitted == first.omitted for each in others)
        self._shared = {
            name: value
            for name, value in first.arguments.items()
            # Values that are masked alike may still differ.
            if not holds_mask([name, value]) and all(_has(each, name, value) for each in others)
        }

    @cached_property
    def common(self) -> Fitted:
        revealed = {name for each in self._approvals.values() for name in each.revealed}
        shown = draw_arguments(self._shared, _COMMON_BUDGET, revealed)
        if shown.elements:
            shown = Fitted(paragraph(leaf("In every call", "italic"))) + shown
        if self._same_omitted and self._first.omitted:
            shown += Fitted(paragraph(leaf(f"Also passed, and not shown: {_omitted(self._first)}", "italic")))
        if self._same_reason and (reason := (self._first.reason or "").strip()):
            shown += Fitted(paragraph(leaf("The agent's reason", "italic"))) + fit(reason, 1000, quote)
        return shown

    def are_short(self) -> bool:
        """Text of several lines would be whole in a row, but nobody could judge it there."""
        has_lines = any(
            "\\n" in literal(value) for each in self._approvals.values() for value in self._own(each).values()
        )
        return not has_lines and all(width(self.text(number)) <= _LONGEST_ROW for number in self._approvals)

    def text(self, number: int, separator: str = " · ") -> str:
        """All that sets one call apart. Values are JSON, so none can pass for another argument or row."""
        own = self._own(self._approvals[number])
        return separator.join(self._parts(number, {name: literal(value) for name, value in own.items()}))

    def in_brief(self, number: int) -> list[str]:
        """In parts, for a label: the most telling first, with long values cut to where they differ."""
        own = self._own(self._approvals[number])
        texts = {
            name: {literal(each.arguments.get(name)) for each in self._approvals.values()} for name in own
        }
        names = sorted(own, key=lambda name: (prominence(name), -len(texts[name])))
        return self._parts(number, {name: _telling(literal(own[name]), texts[name]) for name in names})

    def _parts(self, number: int, values: Mapping[str, str]) -> list[str]:
        approval = self._approvals[number]
        parts = [] if self.action else [shown_name(mask_text(approval.action))]
        parts += [f"{shown_name(name)}: {text}" for name, text in values.items()]
        if approval.omitted and not self._same_omitted:
            parts.append(f"(not shown: {_omitted(approval)})")
        if approval.reason and not self._same_reason:
            parts.append(f"(the agent's reason: {literal(safe(approval.reason))})")
        return parts or ["(nothing more)"]

    def draw(self, statuses: Mapping[int, str], *, may_tabulate: bool = True) -> list[Block]:
        if may_tabulate and (tabulated := self._table(statuses)):
            return [tabulated]
        would_wrap = any(len(self.text(number)) > _WIDEST_LINE for number in self._approvals)
        between_parts, between_rows = ("\n", "\n\n") if would_wrap else (" · ", "\n")
        leaves: list[Block | str] = []
        for number in self._approvals:
            status = f" {statuses[number]}" if statuses.get(number) else ""
            label = leaf(between_rows * bool(leaves) + f"#{number}{status}", "bold")
            leaves += [label, f"  {self.text(number, between_parts)}"]
        return paragraph(*leaves)

    def _table(self, statuses: Mapping[int, str]) -> Block | None:
        own = {number: self._own(approval) for number, approval in self._approvals.items()}
        first = self._own(self._first)
        is_uniform = self.action and self._same_reason and self._same_omitted
        if not is_uniform or not 0 < len(first) <= _MOST_COLUMNS:
            return None
        if any(each.keys() != first.keys() for each in own.values()):
            return None
        heading = [shown_name(name) for name in first]
        cells = {number: [literal(each[name]) for name in first] for number, each in own.items()}
        columns = zip(heading, *cells.values(), strict=True)
        if sum(max(map(len, column)) for column in columns) > _WIDEST_TABLE:
            return None
        rows = [[f"#{number} {statuses.get(number, '')}".strip(), *row] for number, row in cells.items()]
        alignments = ["right" if type(value) in (int, float) else "left" for value in first.values()]
        return table([["Call", *heading], *rows], ["left", *alignments])

    def _own(self, approval: Approval) -> dict[str, JsonValue]:
        return {name: value for name, value in approval.arguments.items() if name not in self._shared}


def _telling(text: str, among: set[str]) -> str:
    if len(text) <= _LONGEST_IN_A_LABEL:
        return text
    alike = max((common_length(text, other) for other in among - {text}), default=0)
    start = min(alike - 8, len(text) - _LONGEST_IN_A_LABEL + 2) if alike > _LONGEST_IN_A_LABEL - 8 else 0
    return shorten(f"{text[0]}…{text[start:]}" if start else text, _LONGEST_IN_A_LABEL)


def _of(batch: Batch) -> list[Approval]:
    return [call.content for call in batch.calls if isinstance(call.content, Approval)]


def _has(approval: Approval, name: str, value: JsonValue) -> bool:
    # As text, since Python takes 1, 1.0 and True to be equal.
    return name in approval.arguments and canonical(approval.arguments[name]) == canonical(value)


def _action(approval: Approval) -> str:
    return visible(mask_text(approval.action))


def _omitted(approval: Approval) -> str:
    return ", ".join(shown_name(mask_text(name)) for name in approval.omitted)


# The card that several calls share, drawn from their stored state alone.

_SUMMARY_BUDGET = 1200
_LONGEST_HEADER = 150


class _Account(NamedTuple):
    words: str
    people: str = ""
    remark: str = ""
    is_result: bool = False


def draw_batch(batch: Batch, *, compact: bool = False) -> Drawn:
    """`compact` is for when Slack refuses the card. It leaves out no part of any call."""
    rows, waiting, everyone = Rows(batch), batch.waiting, numbered(call.number for call in batch.calls)
    heading = draw_heading(batch.lead, f"{everyone} Approvals")
    statuses = {call.number: _status(call) for call in batch.calls}
    shown = rows.draw(statuses if len(set(statuses.values())) > 1 else {}, may_tabulate=not compact)
    blocks = [{**heading, "block_id": batch_block_id(batch)}]
    blocks += as_blocks([*draw_title(batch, rows), *rows.common.elements, *shown])
    if summary := _summary(batch):
        blocks.append(rich_text(summary))
    text = f"Approvals {everyone}: {one_line(_title(batch, rows), 200)}"
    if waiting:
        buttons = [batch_button(batch, verb) for verb in ("batch_approve", "batch_reject", "batch_choose")]
        blocks.append({"type": "actions", "elements": buttons})
        card = f"#{waiting[0].number}"
        hint = f"Or reply in the thread: `{card} approve all`, or for one call, `{card} reject: why`."
        blocks += draw_terms(waiting[0], "open", hint)
    elif endings := [(call, call.ending) for call in batch.staying if call.ending]:
        blocks.append(context(mrkdwn(f"Closed {local_time(max(ending.at for _, ending in endings))}.")))
        outcomes = dict.fromkeys(view_of(call).outcome_words(ending) for call, ending in endings)
        text = f"{', '.join(outcomes)} · {text}"
    return Drawn(escape(text), blocks)


def draw_title(batch: Batch, rows: Rows) -> list[Block]:
    title = _title(batch, rows)
    if width(title) <= _LONGEST_HEADER:
        return [{"type": "header", "text": plain(title)}]
    return paragraph(leaf(title, "bold", "code"))


def _title(batch: Batch, rows: Rows) -> str:
    return f"{len(batch.calls)} × {rows.action}" if rows.action else counted(len(batch.calls), "call")


def _status(call: Request) -> str:
    if call.card.batch_id is None:
        return "own card"
    if call.ending is None:
        return f"{len(call.votes)} of {call.quorum}" if call.votes else ""
    if call.use:
        return CALL_WORDS[call.use.status].brief
    if call.ending.lapsed:
        return CALL_WORDS["lapsed"].brief
    if call.unclaimed and call.awaits_claim:
        return CALL_WORDS["never_ran"].brief
    return call.ending.outcome.replace("_", " ")


def _summary(batch: Batch) -> list[Block]:
    """Who decided which calls, and what became of them."""
    groups: dict[_Account, list[int]] = {}
    for call in batch.calls:
        for account in _accounts(call):
            groups.setdefault(account, []).append(call.number)
    lines: list[Block] = []
    for account in sorted(groups, key=lambda account: account.is_result):
        which = shorten(numbered(groups[account]), 200)
        lines += paragraph(leaf(account.words, "bold"), f"{account.people}: {which}{account.remark}")
        if size(lines) > _SUMMARY_BUDGET:
            return lines[:-1] + paragraph(leaf("The rest is in the thread.", "italic"))
    return lines


def _accounts(call: Request) -> list[_Account]:
    if call.card.batch_id is None:
        return [_Account("Edited, and moved to its own card" if call.patch else "Moved to its own card")]
    view, ending = view_of(call), call.ending
    if ending is None:
        voters, progress = names([vote.by for vote in call.votes]), view.short_progress()
        return [_Account(progress, voters and f" ({voters})")] if progress else []
    people, comment = names(ending.by), one_line(ending.comment or "", 120)
    remark = (". The run was stopped" if ending.source == "stop" else "") + (comment and f". “{comment}”")
    accounts = [_Account(view.outcome_words(ending), people and f" by {people}", remark)]
    if call.use:
        accounts.append(_Account(CALL_WORDS[call.use.status].brief.capitalize(), is_result=True))
    elif call.unclaimed and call.awaits_claim:
        accounts.append(_Account("⚠️ Never ran, as the agent has not come back", is_result=True))
    return accounts


# The modal in which a person decides some of a shared card's calls, and its submission.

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
    options = [
        option(label, number) if width(label) <= _LONGEST_LABEL else _brief_option(number, rows)
        for number, label in labels.items()
    ]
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


def _brief_option(number: int, rows: Rows) -> Block:
    """What the label has no room for goes under it."""
    first, *rest = rows.in_brief(number)
    label = shorten(f"#{number} {first}", _LONGEST_LABEL)
    while rest and width(f"{label} · {rest[0]}") <= _LONGEST_LABEL:
        label += f" · {rest.pop(0)}"
    under = {"description": plain(shorten(" · ".join(rest), _LONGEST_LABEL))} if rest else {}
    return option(label, number) | under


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
    # With no tick, deciding "the rest" is more likely a slip than a long way to Approve all or Reject all.
    return Chosen(batch_id, channel, thread_ts, actions if ticked else {})
