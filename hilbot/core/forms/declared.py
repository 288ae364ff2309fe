"""An edit's fields and checks, where the approval has a schema of its arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from ..audit import canonical
from ..kinds.form import FormField
from .constraints import violations
from .shapes import Schema, Shapes, constraints_of, input_for
from .values import read_item, write_value

_STANDS_FOR = ("decimal", "date", "datetime")
_TYPE_KEYWORDS = {"type", "enum", "const", "anyOf", "oneOf"}


class EditField(FormField):
    nullable: bool = False  # Left empty, it is null.
    declared: bool = False  # The schema says which types it takes. Otherwise it keeps those that it has.
    is_string: bool = False  # A decimal that the schema takes as a string, and not as a number.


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
