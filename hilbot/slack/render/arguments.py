"""Named values, drawn so that their types show and none can pass for another, or for the bot's words."""

import json
import re
from collections.abc import Mapping

from pydantic import JsonValue

from ...core.masking import mask, visible
from .blocks import Block, Fitted, box, fit, leaf, paragraph, quote, size

_LONGEST_INLINE = 60


def literal(value: JsonValue, indent: int | None = None) -> str:
    """JSON, in which "1" differs from 1 and a newline cannot start a line. It does not mask."""
    return visible(json.dumps(value, ensure_ascii=False, indent=indent))


def shown_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_.-]+", name) else literal(name)


def arguments_text(arguments: Mapping[str, JsonValue], indent: int | None = None) -> str:
    """Each argument, masked, on a line of its own."""
    return "\n".join(_lines(_masked(arguments), indent))


def draw_arguments(arguments: Mapping[str, JsonValue], budget: int) -> Fitted:
    """Laid out one by one if there is room, and otherwise packed in one box."""
    elements: list[Block] = []
    masked = _masked(arguments)
    for name, value in masked:
        # Laying out only adds to a value, so one that is too long already is spared the work.
        is_too_long = len(json.dumps(value, ensure_ascii=False)) > budget
        elements += [] if is_too_long else _draw_argument(shown_name(name), value)
        if is_too_long or size(elements) > budget:
            return fit("\n".join(_lines(masked)), budget, box)
    return Fitted(elements)


def draw_value(value: JsonValue, budget: int) -> list[Block]:
    if isinstance(value, dict):
        return draw_arguments(value, budget).elements
    return fit(value if isinstance(value, str) else literal(value), budget, quote).elements


def changes_text(before: Mapping[str, JsonValue], after: Mapping[str, JsonValue]) -> str:
    return "\n".join(
        f"{shown_name(name)}: {literal(old)} → {literal(new)}"
        for (_, old), (name, new) in zip(
            _masked({name: before.get(name) for name in after}), _masked(after), strict=True
        )
    )


def _lines(masked: list[tuple[str, JsonValue]], indent: int | None = None) -> list[str]:
    return [f"{shown_name(name)}: {literal(value, indent)}" for name, value in masked]


def masked_arguments(arguments: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    masked = mask(dict(arguments))
    assert isinstance(masked, dict)
    return masked


def _masked(arguments: Mapping[str, JsonValue]) -> list[tuple[str, JsonValue]]:
    return list(masked_arguments(arguments).items())


def _draw_argument(name: str, value: JsonValue) -> list[Block]:
    label = leaf(name, "bold")
    if isinstance(value, str) and "\n" in value:
        # A script or a letter is unreadable as one line. The bar keeps its lines from passing for arguments.
        lines = visible(value).split("\n")
        return paragraph(label, f": text, {len(lines)} lines") + box("\n".join(f"│ {line}" for line in lines))
    text = literal(value)
    if len(text) <= _LONGEST_INLINE:
        return paragraph(label, ": ", leaf(text, "code"))
    return paragraph(label, ":") + box(literal(value, indent=2))
