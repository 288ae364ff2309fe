"""Named values, drawn so that their types show and none can pass for another."""

import re
from collections.abc import Collection, Iterator, Mapping

from pydantic import JsonValue

from ...core.masking import mask_arguments, visible
from ...core.wire import exceeds
from ...core.wording import counted, literal
from .blocks import Block, Fitted, box, fit, fit_masked, leaf, paragraph, quote, size
from .diffs import diff_text

# The start of a value, so that no more of it is masked or laid out than can be shown.

_LABELS = ("name", "Name", "key", "Key")  # Masking reads these to judge the value beside them.


def excerpt(value: JsonValue, length: int) -> JsonValue:
    """About the first `length` characters of `value`. It equals `value` if nothing was left out."""

    def take(part: JsonValue) -> JsonValue:
        nonlocal length
        length -= 1
        if isinstance(part, str):
            # A short text stays whole, as it may be the name that marks its neighbour as a secret.
            kept = part if len(part) <= max(length, 100) else part[: max(length, 100)] + "…"
            length -= len(kept)
            return kept
        if isinstance(part, list):
            items: list[JsonValue] = []
            for item in part:
                if length < 0:
                    return [*items, "…"]
                items.append(take(item))
            return items
        if isinstance(part, dict):
            members: dict[str, JsonValue] = {}
            for name, item in part.items():
                if length < 0:
                    labels = {key: take(part[key]) for key in _LABELS if isinstance(part.get(key), str)}
                    return {**labels, **members, "…": "…"}
                members[str(take(name))] = take(item)
            return members
        return part

    return take(value)


# Named values, drawn so that their types show and none can pass for another, or for the bot's words.

_LONGEST_INLINE = 100
_DEEPEST_OUTLINE = 6
_MOST_LAID_OUT = 200_000
_MOST_ON_A_LINE = 20


def shown_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_.-]+", name) else literal(name)


def arguments_text(arguments: Mapping[str, JsonValue]) -> str:
    """Each argument, masked, on a line of its own."""
    return _lines(mask_arguments(arguments))


def outline(value: JsonValue, depth: int = 0) -> str:
    """Like indented JSON, but text keeps its lines and a short record takes one. It does not mask."""
    indent = "\n" + "  " * (depth + 1)
    if isinstance(value, str) and "\n" in value:
        return f"text, {counted(line_count(value), 'line')}" + ("\n" + barred(value)).replace("\n", indent)
    if not isinstance(value, list | dict) or depth >= _DEEPEST_OUTLINE:
        return literal(value)
    members = value.values() if isinstance(value, dict) else value
    is_flat = not any(isinstance(each, list | dict) for each in members)
    if is_flat and len(line := literal(value)) <= _LONGEST_INLINE and "\\n" not in line:
        return line
    if isinstance(value, list):
        opening, lines, closing = "[", [outline(each, depth + 1) for each in value], "]"
    else:
        opening, closing = "{}"
        lines = [f"{literal(name)}: {outline(each, depth + 1)}" for name, each in value.items()]
    return opening + "".join(indent + line for line in lines) + indent[:-2] + closing


def long_outline(value: JsonValue, depth: int = 0) -> str:
    """Like `outline`, but a large list's short items share lines. Or its file could be 20 times its size."""
    if not isinstance(value, list | dict) or depth >= _DEEPEST_OUTLINE or not exceeds(value, _MOST_LAID_OUT):
        return outline(value, depth) if depth == 0 or isinstance(value, str) else literal(value)
    indent = "\n" + "  " * (depth + 1)
    if isinstance(value, dict):
        lines = [f"{literal(name)}: {long_outline(each, depth + 1)}" for name, each in value.items()]
        return "{" + "".join(indent + line for line in lines) + indent[:-2] + "}"
    return "[" + "".join(indent + line for line in _packed_lines(value, depth + 1)) + indent[:-2] + "]"


def _packed_lines(items: list[JsonValue], depth: int) -> Iterator[str]:
    for start in range(0, len(items), _MOST_ON_A_LINE):
        some = items[start : start + _MOST_ON_A_LINE]
        if exceeds(some, 2 * _LONGEST_INLINE):
            yield from (long_outline(item, depth) for item in some)
        else:
            yield literal(some)[1:-1]


def barred(text: str) -> str:
    """The bar keeps a text's lines from passing for arguments."""
    return "│ " + visible(text).removesuffix("\n").replace("\n", "\n│ ")


def line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


def draw_arguments(arguments: Mapping[str, JsonValue], budget: int, revealed: Collection[str] = ()) -> Fitted:
    """Laid out one by one if there is room, and otherwise packed in one box."""
    start = excerpt(dict(arguments), budget + 500)
    assert isinstance(start, dict)
    masked, cut = mask_arguments(start, revealed), start != arguments
    elements: list[Block] = []
    for name, value in masked.items():
        elements += _draw_argument(shown_name(name), value)
        if cut or size(elements) > budget:
            return fit_masked(_lines(masked), budget, box, cut=cut)
    return Fitted(elements)


def draw_value(value: JsonValue, budget: int) -> list[Block]:
    if isinstance(value, dict):
        return draw_arguments(value, budget).elements
    return fit(value if isinstance(value, str) else literal(value), budget, quote).elements


def changes_text(
    before: Mapping[str, JsonValue], after: Mapping[str, JsonValue], revealed: Collection[str] = ()
) -> str:
    old = mask_arguments({name: before.get(name) for name in after}, revealed).values()
    return "\n".join(
        f"{shown_name(name)}: {_change(was, now)}"
        for was, (name, now) in zip(old, mask_arguments(after, revealed).items(), strict=True)
    )


def _change(was: JsonValue, now: JsonValue) -> str:
    if type(was) is type(now) and was != now and exceeds([was, now], _LONGEST_INLINE):
        old, new = (each if isinstance(each, str) else outline(each) for each in (was, now))
        if "\n" in old + new:
            return diff_text(old, new)
    return f"{literal(was)} → {literal(now)}"


def _lines(masked: Mapping[str, JsonValue]) -> str:
    return "\n".join(f"{shown_name(name)}: {literal(value)}" for name, value in masked.items())


def _draw_argument(name: str, value: JsonValue) -> list[Block]:
    label = leaf(name, "bold")
    if isinstance(value, str) and "\n" in value:
        return paragraph(label, f": text, {counted(line_count(value), 'line')}") + box(barred(value))
    if len(text := literal(value)) <= _LONGEST_INLINE + 2:
        return paragraph(label, ": ", leaf(text, "code"))
    return paragraph(label, ":") + box(outline(value))
