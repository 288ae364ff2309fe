"""A field as a modal's input block, what was entered in it, and the labels of choices."""

import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import JsonValue

from ...core.audit import canonical
from ...core.forms import LONGEST_FIELD, EditField, Raw, fits_a_field, write_value
from ...core.kinds.form import FormField
from ...core.masking import mask, mask_text, visible
from ...core.replies import match_name
from ...core.wire import SLOW_TO_READ, exceeds
from ...core.wording import literal
from .blocks import Block, one_line, option, plain, shorten, width

# Labels for buttons and menus, which must be short and must differ.

LONGEST_LABEL = 75
_SEEN_ON_A_PHONE = 30


@dataclass(frozen=True)
class Labels:
    texts: list[str]
    numbered: bool
    complete: bool  # Whether the labels alone tell the reader all of each choice.


def label_choices(choices: Sequence[str], budget: int = 100 * LONGEST_LABEL) -> Labels:
    """Labels of about `budget` characters in all. They are numbered if any is cut or looks like another."""
    whole = [one_line(choice, LONGEST_LABEL + 10) for choice in choices]
    limit = LONGEST_LABEL
    if sum(min(width(text), limit) for text in whole) > budget:
        limit = max(8, budget // len(choices))
    if any(width(text) > limit or not _as_seen(text).strip() for text in whole) or _look_alike(whole):
        return Labels([shorten(f"{n}. {text}", limit) for n, text in enumerate(whole, 1)], True, False)
    complete = all(
        max(len(text), len(choice)) <= _SEEN_ON_A_PHONE and "\n" not in choice.strip()
        for text, choice in zip(whole, choices, strict=True)
    )
    return Labels(whole, False, complete)


def in_full(choice: str, labels: Labels) -> str:
    """Where choices are numbered, what tells them apart may be a space or a character that cannot be seen."""
    text = mask_text(choice)
    if not labels.numbered:
        return text
    return visible(text if text == " ".join(text.split()) else f"“{text}”")


def _look_alike(labels: list[str]) -> bool:
    return len(set(map(_as_seen, labels))) < len(labels)


def _as_seen(label: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKC", label) if visible(c) == c)[:_SEEN_ON_A_PHONE]


# A field as a modal's input block, and what was entered in it.

ACTION_ID = "hilbot:value"

_INPUT_BYTES = 200_000  # Slack takes 250 kB for the whole view.
_HINTS = {
    "integer": "A whole number",
    "number": "A number, such as 12.5",
    "decimal": "A number, such as 12.50",
    "datetime": "A date and time, such as 2030-01-31 14:30+00:00",
    "json": "JSON",
}
_LIST_HINTS = {"boolean": "Yes or no", "date": "A date, such as 2030-01-31"}


def number_fields(fields: Sequence[FormField], among: Iterable[str] | None = None) -> dict[str, FormField]:
    """Fields by block id. An id holds a position, as a name can be longer than an id may be."""
    positions = {name: position for position, name in enumerate(among or (field.name for field in fields))}
    return {f"field:{positions[field.name]}": field for field in fields}


def input_block(block_id: str, label: str, element: Block, *, required: bool, hint: str = "") -> Block:
    return {
        "type": "input",
        "block_id": block_id,
        "label": plain(label),
        "element": {**element, "action_id": ACTION_ID},
        "optional": not required,
        **({"hint": plain(hint)} if hint else {}),
    }


def text_box(initial: str = "", *, multiline: bool = False) -> Block:
    element = {"type": "plain_text_input", "multiline": multiline, "max_length": LONGEST_FIELD}
    return element | ({"initial_value": initial} if initial else {})


def draw_field(block_id: str, field: FormField) -> Block:
    return input_block(
        block_id, _label(field, 150), _element(field), required=field.required, hint=_hint(field)
    )


def draw_note_field(block_id: str, field: FormField) -> Block:
    """A roomy box for the person's own words."""
    element = text_box(multiline=True)
    return input_block(block_id, field.label, element, required=field.required, hint=field.hint or "")


def draw_fields(fields: Mapping[str, FormField]) -> list[Block]:
    """The largest are drawn lean, until Slack would take them all."""
    blocks, drawn = {}, 0
    for block_id, field in fields.items():
        # Once the menus so far would not fit, a long one is spared the masking of all its options.
        is_spared = drawn > _INPUT_BYTES and exceeds(field.options, SLOW_TO_READ)
        blocks[block_id] = (_draw_lean_field if is_spared else draw_field)(block_id, field)
        drawn += len(json.dumps(blocks[block_id]))
    sizes = {block_id: len(json.dumps(block)) for block_id, block in blocks.items()}
    for block_id in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if sum(sizes.values()) <= _INPUT_BYTES:
            break
        blocks[block_id] = _draw_lean_field(block_id, fields[block_id])
        sizes[block_id] = len(json.dumps(blocks[block_id]))
    return list(blocks.values())


def _draw_lean_field(block_id: str, field: FormField) -> Block:
    """For a form too large for Slack: an empty box, in which even a choice is typed."""
    hint = one_line("One of: " + ", ".join(_option_texts(field)), 150) if field.options else ""
    element = text_box(multiline=field.many)
    return input_block(block_id, _label(field, 60), element, required=field.required, hint=hint)


def entered_value(field: FormField, state: Mapping[str, Any]) -> Raw:
    if "selected_options" in state:
        return [str(chosen["value"]) for chosen in state["selected_options"] or ()]
    if "selected_option" in state:
        value = state["selected_option"] and str(state["selected_option"]["value"])
        return value == "true" if value and field.type == "boolean" else value or None
    text: str | None = state.get("selected_date") or state.get("value")
    if text and field.options:
        return [_position(field, line.strip()) for line in text.splitlines() if line.strip()]
    return text


def _position(field: FormField, typed: str) -> str:
    texts = _option_texts(field)
    match = match_name(typed, texts)
    return "no such option" if match is None else str(texts.index(match))


def _label(field: FormField, limit: int) -> str:
    return one_line(field.label, limit) or "Value"


def _hint(field: FormField) -> str:
    parts = [one_line(field.hint or "", 400).rstrip(".")]
    parts.append((_HINTS | _LIST_HINTS if field.many else _HINTS).get(field.type, ""))
    if field.minimum is not None:
        is_excluded = field.constraints.get("exclusiveMinimum") == field.minimum
        parts.append(f"{'More than' if is_excluded else 'At least'} {field.minimum:.15g}")
    if field.maximum is not None:
        is_excluded = field.constraints.get("exclusiveMaximum") == field.maximum
        parts.append(f"{'Less than' if is_excluded else 'At most'} {field.maximum:.15g}")
    parts.append("One on each line" if field.many and not field.options else "")
    return " ".join(part if part.endswith(("?", "!")) else f"{part}." for part in parts if part)


def _element(field: FormField) -> Block:
    # A secret default is left out, not masked: the mask would come back as the answer.
    is_shown = not field.secret and mask({field.name: field.initial}) == {field.name: field.initial}
    # An argument gets a field only if it has nothing to mask, or is revealed.
    initial = field.initial if is_shown or isinstance(field, EditField) else None
    if field.options:
        return _select(field, initial)
    if field.type == "boolean" and not field.many:
        yes, no = option("Yes", "true"), option("No", "false")
        element = {"type": "radio_buttons", "options": [yes, no]}
        return element | ({"initial_option": yes if initial else no} if isinstance(initial, bool) else {})
    if field.type == "date" and not field.many:
        with suppress(ValueError):
            return {"type": "datepicker", "initial_date": date.fromisoformat(str(initial)).isoformat()}
        return {"type": "datepicker"}
    # Numbers use a text box too, as a number box may round a long one.
    text = "" if initial is None else write_value(field, initial)
    is_long = field.many or field.type == "json" or "\n" in text or len(text) > 60
    is_roomy = field.type == "text" and (field.max_length or 0) > 200
    return text_box(text if fits_a_field(text) else "", multiline=is_long or is_roomy)


def _option_texts(field: FormField) -> list[str]:
    return [value if isinstance(value, str) else literal(mask(value)) for value in field.options]


def _select(field: FormField, initial: JsonValue) -> Block:
    options = [option(text, index) for index, text in enumerate(label_choices(_option_texts(field)).texts)]
    wanted = set(map(canonical, initial if field.many and isinstance(initial, list) else [initial]))
    chosen = [
        shown for shown, value in zip(options, field.options, strict=True) if canonical(value) in wanted
    ]
    if field.many:
        return {"type": "multi_static_select", "options": options} | (
            {"initial_options": chosen} if chosen else {}
        )
    return {"type": "static_select", "options": options} | ({"initial_option": chosen[0]} if chosen else {})
