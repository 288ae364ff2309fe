"""Reading and checking what people enter in a form, or in an edit of an approval."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue, ValidationError

from .audit import canonical
from .kinds.approval import Approval
from .kinds.form import MAX_FIELDS, FormField
from .masking import MASK, mask, visible
from .schemas import Schema, Shapes, constraints_of, input_for, violations
from .wire import exceeds

if TYPE_CHECKING:  # Its models are slow to build, and an agent needs none of them.
    from .request import Request

# One field's value, to and from the text in its box. Errors are `ValueError`s worded for the person.

_DEEPEST_JSON = 50
_INTEGER = re.compile(r"[+-]?[0-9]{1,3000}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,4})?")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def write_value(field: FormField, value: JsonValue) -> str:
    """The text that stands for `value` in the field's box. A list has one item a line."""
    if field.many and isinstance(value, list):
        return "\n".join(_write_item(field, item) for item in value)
    return _write_item(field, value)


def _write_item(field: FormField, value: JsonValue) -> str:
    if isinstance(value, str) and field.type != "json":
        return value
    text = json.dumps(value, ensure_ascii=False)
    return text if field.many or len(text) <= 60 else json.dumps(value, ensure_ascii=False, indent=2)


def read_item(field: FormField, text: str) -> JsonValue:
    """One value of the field's type. A choice is given by its position among the options."""
    if field.type == "text":
        _check_constraints(field, text)
        return text
    text = text.strip()
    if field.type == "choice":
        if text not in map(str, range(len(field.options))):
            raise ValueError("Pick one of the options.")
        return field.options[int(text)]
    value = _READERS[field.type](text)
    if field.type in ("integer", "number", "decimal"):
        _check_constraints(field, float(str(value)) if field.type == "decimal" else value)
        _check_range(field, Decimal(str(value)))
    return value


def _check_constraints(field: FormField, value: JsonValue) -> None:
    if field.constraints and (found := violations(field.constraints, value)):
        raise ValueError(found[0].message)


def _check_range(field: FormField, number: Decimal) -> None:
    if field.minimum is not None and number < Decimal(str(field.minimum)):
        raise ValueError(f"Enter {field.minimum:.15g} or more.")
    if field.maximum is not None and number > Decimal(str(field.maximum)):
        raise ValueError(f"Enter {field.maximum:.15g} or less.")


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError("Enter a whole number in digits alone, such as 1500.")
    return int(text)


def _decimal(text: str) -> str:
    # "1,500" is fifteen hundred to some people and one and a half to others.
    if not _NUMBER.fullmatch(text):
        raise ValueError("Enter a number with no commas or units, such as 1500 or 12.5.")
    return text.removeprefix("+")


def _number(text: str) -> float:
    number = float(_decimal(text))
    if not math.isfinite(number) or Decimal(repr(number)) != Decimal(text):
        raise ValueError("That number cannot be kept exactly. Use at most 15 digits.")
    return number


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("Enter yes or no.")
    return _BOOLEANS[text.lower()]


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Enter a date as year-month-day, such as 2030-01-31.") from None


def _datetime(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Enter a date and time, such as 2030-01-31 14:30+00:00.") from None


def _json(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text, object_pairs_hook=_without_repeats)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        _check_depth(value, _DEEPEST_JSON)
    except json.JSONDecodeError as error:
        raise ValueError(
            f'This is not JSON (line {error.lineno}, column {error.colno}). Text needs straight "quotes".'
        ) from None
    except (ValueError, RecursionError):
        raise ValueError("Enter JSON with no repeated key, NaN, broken character or deep nesting.") from None
    return value


def _without_repeats(pairs: list[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return members


def _check_depth(value: JsonValue, levels: int) -> None:
    if levels < 0:
        raise ValueError("too deep")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, levels - 1)


_READERS: dict[str, Callable[[str], JsonValue]] = {
    "integer": _integer,
    "number": _number,
    "decimal": _decimal,
    "boolean": _boolean,
    "date": _date,
    "datetime": _datetime,
    "json": _json,
}


# An edit's fields and checks, where the approval has a schema of its arguments.

_STANDS_FOR = ("decimal", "date", "datetime")
_TYPE_KEYWORDS = {"type", "enum", "const", "anyOf", "oneOf"}


class EditField(FormField):
    nullable: bool = False  # Left empty, it is null.
    declared: bool = False  # The schema says which types it takes. Otherwise it keeps those that it has.
    is_string: bool = False  # A decimal that the schema takes as a string, and not as a number.
    is_crlf: bool = False  # Its box has LF, and an edit gets CRLF back.


def as_declared(field: EditField, schema: Schema) -> EditField:
    """`field`, which was chosen by its present value, with the type that the schema gives it."""
    try:
        return EditField(**dict(field) | _declaration(field, schema))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return field  # The schema is malformed or out of the ordinary. Edits are still checked against it.


def _declaration(field: EditField, schema: Schema) -> dict[str, Any]:
    shapes, value = Shapes(schema), field.initial
    root = shapes.resolve(schema)
    entry = shapes.resolve(root.get("properties", {}).get(field.name, root.get("additionalProperties")))
    # Slack will not submit a required field that is empty, so text that is empty now cannot be one.
    required = field.required or (field.name in root.get("required", ()) and value != "")
    common: dict[str, Any] = {"required": required, "hint": entry.get("description")}
    if not entry.keys() & _TYPE_KEYWORDS:
        return common
    shape, nullable = shapes.single(entry), shapes.takes_none(entry)
    control = shape and input_for(shape)
    if field.type in _STANDS_FOR and (not control or control["type"] != field.type):
        # The agent turns the edit back into the type that it passed.
        control = {"type": field.type, "is_string": (shape or {}).get("type") == "string"}
    if control and (control["type"] == "choice" or (control["type"] == "boolean" and nullable)):
        options = [*control.get("options", [True, False]), *[None] * nullable]
        options += [value] * (canonical(value) not in map(canonical, options))
        return common | {"type": "choice", "options": options, "required": True}
    if not control or not (nullable if value is None else _holds(control["type"], field)):
        inside = shape is None or any(shape.get(part) for part in ("items", "prefixItems", "properties"))
        declared = inside or bool(control) or isinstance((shape or {}).get("additionalProperties"), dict)
        return common | {"type": "json", "required": True, "declared": declared}
    if nullable:
        hint = f"{(common['hint'] or '')[:300].rstrip('.')}. Leave it empty for none".lstrip(". ")
        common = {"required": False, "nullable": True, "hint": hint}
    return common | control | {"constraints": constraints_of(shape or {})}


def _holds(kind: str, field: EditField) -> bool:
    """Whether an input of this kind can show the present value, which may not be as declared."""
    value = field.initial
    if isinstance(value, str) != (kind in ("text", "date", "datetime")) and kind != "decimal":
        return False
    try:
        read_item(FormField(name="value", label="value", type=kind), write_value(field, value))
    except ValueError:
        return False
    return True


def schema_errors(
    schema: Schema,
    fields: Sequence[EditField],
    arguments: Mapping[str, JsonValue],
    patch: Mapping[str, JsonValue],
) -> dict[str, str]:
    """What an edit breaks, by argument. What was amiss before, such as a masked value, is not its doing."""
    decimals = {field.name for field in fields if field.type == "decimal" and not field.is_string}

    def as_json(values: Mapping[str, JsonValue]) -> JsonValue:
        return {
            name: float(value) if name in decimals and isinstance(value, str) else value
            for name, value in values.items()
        }

    first, errors = next(iter(patch)), dict[str, str]()
    try:
        before, after = (violations(schema, as_json(each)) for each in (arguments, {**arguments, **patch}))
    except ValueError as error:
        return {first: str(error)}
    for found in after:
        name, *inside = found.path or [""]
        if name in patch:
            errors.setdefault(str(name), _placed(inside, found.message))
        elif found not in before:
            errors.setdefault(first, _placed(found.path, found.message))
    return errors


def _placed(path: Sequence[str | int], message: str) -> str:
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
    return f"At {place}: {message}" if place else message


# Reads what a person entered in a form, or in an edit of an approval's arguments.

# What a modal gives for one field. A choice is its position among the options, as a string.
Raw = str | list[str] | bool | None
Values = dict[str, JsonValue]
Errors = dict[str, str]

LONGEST_FIELD = 3000
_MODAL_BYTES = 100_000  # Slack takes 250 kB, which labels and read-only arguments share.
_OPTION_BYTES = 80
_TYPES = {str: "text", bool: "boolean", int: "integer", float: "number"}
_JSON_TYPES = {
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a number",
    list: "a [list]",
    dict: "an {object}",
    type(None): "null",
}
_EMOJI_RUN = re.compile("([\u00a9\u00ae\u203c-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]+)")

# Why an argument is read-only. Each is said after its name.
_NO_ROOM = "This dialog has no room for more."
_TOO_LONG = f"A box holds at most {LONGEST_FIELD:,} characters."
_MASKED = "Some of the value is masked."


def edit_fields(request: "Request") -> list[EditField]:
    """A field for each argument that can be changed. The rest are read-only."""
    return [each for each in _fields_or_reasons(request).values() if isinstance(each, EditField)]


def why_read_only(request: "Request") -> dict[str, str]:
    """For each argument that has no field."""
    found = _fields_or_reasons(request)
    return {name: why for name in request.arguments if isinstance(why := found.get(name, _NO_ROOM), str)}


def _fields_or_reasons(request: "Request") -> dict[str, EditField | str]:
    approval = request.content
    if not isinstance(approval, Approval) or not approval.editable:
        return {}
    found: dict[str, EditField | str] = {}
    room, fields, locked, masked = _MODAL_BYTES, 0, set(approval.locked), set(approval.masked)
    for name, value in request.arguments.items():
        if fields == MAX_FIELDS:
            break
        if name in locked:
            found[name] = _MASKED if name in masked else "The agent cannot take a changed value."
        elif exceeds(value, 2 * LONGEST_FIELD):  # It could not fit, so it is spared the masking.
            found[name] = _TOO_LONG
        elif name not in approval.revealed and mask({name: value}) != {name: value}:
            found[name] = _MASKED
        elif isinstance(field := _edit_field(name, value, approval.formats.get(name)), str):
            found[name] = field
        else:
            field = _with_lf(
                as_declared(field, approval.argument_schema) if approval.argument_schema else field
            )
            if (size := _bytes_in_modal(field)) <= room:
                found[name], room, fields = field, room - size, fields + 1
    return found


def _with_lf(field: EditField) -> EditField:
    """Slack may change a box's line ends. The schema is checked once the real ones are back."""
    if field.type != "text" or not isinstance(field.initial, str) or "\r\n" not in field.initial:
        return field
    initial = field.initial.replace("\r\n", "\n")
    return field.model_copy(
        update={"initial": initial, "is_crlf": True, "constraints": {}, "min_length": None}
    )


def _bytes_in_modal(field: FormField) -> int:
    shown = [field.name, write_value(field, field.initial), (field.hint or "")[:400], field.options]
    return len(json.dumps(shown)) + _OPTION_BYTES * len(field.options)


def _edit_field(name: str, value: JsonValue, stands_for: str | None) -> EditField | str:
    """Or why a box could not give the value back."""
    kind = _TYPES.get(type(value), "json")
    try:
        # Slack will not submit a required field that is empty, and "" is a fair value for text.
        field = EditField(name=name, label=name, type=kind, initial=value, required=kind != "text")
    except ValidationError:
        return "The name cannot be a field's label."
    text = write_value(field, value)
    if text.count("\n") == text.count("\r\n") == text.count("\r"):
        text = text.replace("\r\n", "\n")
    if len(text) > LONGEST_FIELD or not fits_a_field(text):
        return _TOO_LONG
    if "\r" in text:
        return "The line ends are not all LF or all CRLF, and a box would not keep them."
    if visible(text) != text:
        return "The value has characters that cannot be seen, which a box may lose."
    # Slack may trim a box, so a space at either end could not be told from its removal.
    if text.rstrip("\n") != text.strip():
        return "The value starts or ends with a space, which a box may lose."
    # The agent masks before it sends, so a mask that is already there hides a real value too.
    if MASK in name or MASK in text:
        return _MASKED
    if stands_for and isinstance(value, str):
        typed = field.model_copy(update={"type": stands_for, "required": True})
        if not read_values([typed], {name: value})[1]:
            return typed
    return field


def fits_a_field(text: str) -> bool:
    """Measured in UTF-16 units, as Slack may count them."""
    return len(text.encode("utf-16-le", "replace")) <= 2 * LONGEST_FIELD


def read_values(fields: Sequence[FormField], raw: Mapping[str, Raw]) -> tuple[Values, Errors]:
    """Typed values and errors, each by field name. A blank optional field is in neither."""
    values: Values = {}
    errors: Errors = {}
    for field in fields:
        entered = _texts(field, raw.get(field.name))
        if entered:
            try:
                values[field.name] = _read_field(field, entered)
            except ValueError as error:
                errors[field.name] = str(error)
        elif field.required:
            errors[field.name] = "Fill this in."
    return values, errors


def _texts(field: FormField, entered: Raw) -> list[str]:
    if entered is None:
        return []
    if isinstance(entered, bool):
        return [json.dumps(entered)]
    if isinstance(entered, str):
        entered = entered.replace("\r\n", "\n")
        entered = [line.strip() for line in entered.split("\n")] if field.many else [entered]
        if not field.secret and "\n" not in entered[0]:
            entered[0] = entered[0].strip()  # A phone's keyboard adds a space after each word that it offers.
    return [re.sub("[\ud800-\udfff]", "\ufffd", text) for text in entered if text.strip()]


def _read_field(field: FormField, texts: list[str]) -> JsonValue:
    items = [read_item(field, text) for text in texts]
    if field.many:
        _check_length(field, len(items), "items")
        return items
    if len(items) > 1:
        raise ValueError("Give one value.")
    if field.type == "text":
        _check_length(field, len(texts[0]), "characters")
    return items[0]


def _check_length(field: FormField, length: int, unit: str) -> None:
    if field.min_length is not None and length < field.min_length:
        raise ValueError(f"Too few {unit}: the least is {field.min_length}.")
    if field.max_length is not None and length > field.max_length:
        raise ValueError(f"Too many {unit}: the most is {field.max_length}.")


def read_edit(request: "Request", raw: Mapping[str, Raw]) -> tuple[Values, Errors]:
    """The arguments that really changed, with their new values, and any errors."""
    fields = edit_fields(request)
    touched = [field for field in fields if field.name in raw and not _is_untouched(field, raw[field.name])]
    values, errors = read_values(touched, raw)
    patch: Values = {}
    for field in touched:
        if field.name in errors:
            continue
        value = values.get(field.name, None if field.nullable else "")
        if field.type == "text" and isinstance(value, str):
            value = _trimmed(value, field.initial)
        has_moments = field.type == "datetime" and value and field.initial
        if has_moments and _has_zone(value) != _has_zone(field.initial):
            errors[field.name] = (
                "Keep a time zone, such as +00:00."
                if _has_zone(field.initial)
                else "Leave out the time zone."
            )
        elif (
            field.type == "json"
            and not field.declared
            and (kind := _lost_type(field.initial, value, nested=False))
        ):
            errors[field.name] = f"Keep the types as they were: where there was {kind}, there still must be."
        elif not _is_same(field, value):
            is_crlf = field.is_crlf and isinstance(value, str)
            patch[field.name] = str(value).replace("\n", "\r\n") if is_crlf else value
    approval = request.content
    if patch and isinstance(approval, Approval) and approval.argument_schema:
        errors = schema_errors(approval.argument_schema, fields, request.arguments, patch) | errors
    return {name: value for name, value in patch.items() if name not in errors}, errors


def _trimmed(text: str, before: JsonValue) -> str:
    """Space at either end cannot be seen, so it is never an edit. Final line ends stay as they were."""
    line_ends = before[len(before.rstrip("\n")) :] if isinstance(before, str) else ""
    return text.strip() and text.strip() + line_ends


def _is_untouched(field: FormField, entered: Raw) -> bool:
    """Slack may trim a box, change its line ends and spell its emoji as :names:. None of that is an edit."""
    if field.options:  # What was entered is a position, and not the value's text.
        return False
    is_empty = field.initial is None and field.type != "json"
    pieces = _EMOJI_RUN.split("" if is_empty else write_value(field, field.initial).strip())
    pattern = "".join(
        f"(?>{re.escape(piece)}|(?::[a-z0-9_+-]+:){{1,{len(piece)}}})" if position % 2 else re.escape(piece)
        for position, piece in enumerate(pieces)
    )
    return bool(re.fullmatch(pattern, "\n".join(_texts(field, entered)).strip()))


def _lost_type(before: JsonValue, after: JsonValue, *, nested: bool = True) -> str | None:
    """The type that an edit did not keep, if any. A null has no type, and may stand in for a part."""
    if before is None or (after is None and nested):
        return None
    if _JSON_TYPES[type(before)] != _JSON_TYPES[type(after)]:
        return _JSON_TYPES[type(before)]
    pairs: list[tuple[JsonValue, JsonValue]] = []
    if isinstance(before, dict) and isinstance(after, dict):
        pairs = [(before[key], after[key]) for key in before if key in after]
    elif isinstance(before, list) and isinstance(after, list):
        kinds = {_JSON_TYPES[type(item)] for item in before}
        # Items come and go, so there is no telling which was which. Only a list of one type has a rule.
        if len(kinds) == 1 and before[0] is not None:
            pairs = [(type(before[0])(), item) for item in after]
    return next(filter(None, (_lost_type(old, new) for old, new in pairs)), None)


def _is_same(field: FormField, value: JsonValue) -> bool:
    before = field.initial
    if field.type == "number":
        return value == before
    if field.type in ("date", "datetime") and before:
        before = read_item(field, str(before))
    return canonical(value) == canonical(before)  # To Python, 1, 1.0 and True are equal.


def _has_zone(moment: JsonValue) -> bool:
    return datetime.fromisoformat(str(moment).strip()).tzinfo is not None
