"""The calls on a shared card: what they have in common once, and then a row for each."""

from collections.abc import Mapping
from functools import cached_property

from pydantic import JsonValue

from ....core.audit import canonical
from ....core.batches import Batch
from ....core.kinds import Approval
from ....core.masking import holds_mask, mask_text, visible
from ....core.wording import literal
from ..arguments import draw_arguments, shown_name
from ..blocks import Block, Fitted, fit, leaf, paragraph, quote, safe, size, width
from ..tables import table

_BUDGET = 6200
_COMMON_BUDGET = 2500
_LONGEST_ROW = 300
_MOST_COLUMNS, _WIDEST_TABLE = 3, 32  # Beyond these, a phone would scroll part of a row out of sight.
_WIDEST_LINE = 40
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
        approval = self._approvals[number]
        parts = [] if self.action else [shown_name(mask_text(approval.action))]
        parts += [f"{shown_name(name)}: {literal(value)}" for name, value in self._own(approval).items()]
        if approval.omitted and not self._same_omitted:
            parts.append(f"(not shown: {_omitted(approval)})")
        if approval.reason and not self._same_reason:
            parts.append(f"(the agent's reason: {literal(safe(approval.reason))})")
        return separator.join(parts) or "(nothing more)"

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


def _of(batch: Batch) -> list[Approval]:
    return [call.content for call in batch.calls if isinstance(call.content, Approval)]


def _has(approval: Approval, name: str, value: JsonValue) -> bool:
    # As text, since Python takes 1, 1.0 and True to be equal.
    return name in approval.arguments and canonical(approval.arguments[name]) == canonical(value)


def _action(approval: Approval) -> str:
    return visible(mask_text(approval.action))


def _omitted(approval: Approval) -> str:
    return ", ".join(shown_name(mask_text(name)) for name in approval.omitted)
