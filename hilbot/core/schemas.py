"""JSON Schemas: the input that suits each value, and checking what was entered."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from pydantic import JsonValue
from pydantic_core import SchemaError, SchemaValidator, core_schema

# Reading a JSON Schema for the input that suits each of its values.

Schema = dict[str, Any]

DECIMAL = "x-hilbot-decimal"  # Marks a number that the agent wants as text, with every digit.
_STRING_FORMATS = {"date": "date", "date-time": "datetime"}


class Shapes:
    """The parts of one schema. A reference may point only within it."""

    def __init__(self, root: Schema) -> None:
        self._root = root

    def resolve(self, schema: Schema) -> Schema:
        if "$ref" not in schema:
            return schema
        target = self._root
        for step in schema["$ref"].removeprefix("#/").split("/"):
            target = target[step]
        return self.resolve(target) | {key: value for key, value in schema.items() if key != "$ref"}

    def takes_none(self, schema: Schema) -> bool:
        return any(
            option.get("type") == "null" or None in _options(option) for option in self._alternatives(schema)
        )

    def single(self, schema: Schema) -> Schema | None:
        """The one shape that `schema` has when it is not null, if it has just one."""
        shapes = [option for option in self._alternatives(schema) if option.get("type") != "null"]
        if shapes and all(map(_options, shapes)):
            return {"enum": [value for shape in shapes for value in _options(shape) if value is not None]}
        if [shape.get("type") for shape in shapes] in (["integer", "number"], ["number", "integer"]):
            return {"type": "number"}
        return shapes[0] if len(shapes) == 1 else None

    def _alternatives(self, schema: Schema) -> list[Schema]:
        schema = self.resolve(schema)
        if isinstance(schema.get("type"), list):
            return [schema | {"type": kind} for kind in schema["type"]]
        options = schema.get("anyOf") or schema.get("oneOf")
        return [inner for option in options for inner in self._alternatives(option)] if options else [schema]


def _options(shape: Schema) -> list[JsonValue]:
    return [shape["const"]] if "const" in shape else list(shape.get("enum", []))


def input_for(shape: Schema) -> dict[str, Any] | None:
    """The part of a `FormField` that `shape` settles, or None if no single input can hold it."""
    kind = "decimal" if shape.get(DECIMAL) else shape.get("type")
    if options := _options(shape):
        return {"type": "choice", "options": options}
    if kind == "boolean":
        return {"type": kind}
    if kind == "string" and shape.get("format") in _STRING_FORMATS:
        return {"type": _STRING_FORMATS[shape["format"]]}
    if kind == "string" and shape.get("format") != "binary":
        return {"type": "text", "min_length": shape.get("minLength"), "max_length": shape.get("maxLength")}
    if kind not in ("integer", "number", "decimal"):
        return None
    above, below = shape.get("exclusiveMinimum"), shape.get("exclusiveMaximum")
    if kind == "integer":
        above = None if above is None else math.floor(above) + 1
        below = None if below is None else math.ceil(below) - 1
    return {"type": kind, "minimum": shape.get("minimum", above), "maximum": shape.get("maximum", below)}


def constraints_of(shape: Schema) -> Schema:
    """What `shape` asks of a value beyond its type, as a schema that stands alone."""
    keywords = ("exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern", "minLength", "maxLength")
    return {key: shape[key] for key in (*keywords, "format") if key in shape}


# Checking entered values against a JSON Schema. Messages are for the person, and never quote a value.

UNCHECKABLE = "The agent's schema cannot be used to check this, so it cannot be accepted."

_FORMATS = {
    "date": "a date, such as 2030-01-31",
    "email": "an email address",
    "ipv4": "an IPv4 address",
    "ipv6": "an IPv6 address",
    "uuid": "a UUID, with its hyphens",
}
_MESSAGES = {
    "type": "Enter a value of type {}.",
    "enum": "Enter one of {}.",
    "const": "Enter {}.",
    "minimum": "Enter {} or more.",
    "maximum": "Enter {} or less.",
    "exclusiveMinimum": "Enter more than {}.",
    "exclusiveMaximum": "Enter less than {}.",
    "multipleOf": "Enter a multiple of {}.",
    "minLength": "Too few characters: the least is {}.",
    "maxLength": "Too many characters: the most is {}.",
    "minItems": "Too few items: the least is {}.",
    "maxItems": "Too many items: the most is {}.",
    "uniqueItems": "Give each item only once.",
    "pattern": "Enter text that matches {}",
    "required": "It must have each of {}.",
    "additionalProperties": "It has a key that is not allowed.",
}


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    message: str


def violations(schema: Schema, value: JsonValue) -> list[Violation]:
    """Raises `ValueError` if the schema is unusable. No reference is ever fetched."""
    from jsonschema import FormatChecker  # Slow to import, and most requests have no schema.
    from jsonschema.exceptions import best_match
    from referencing import Registry

    # A reference back to a root that names its dialect would bring back the stock keywords.
    root = {key: part for key, part in schema.items() if key != "$schema"}
    try:
        validator = _extended(_dialect(schema))(
            root, registry=Registry(), format_checker=FormatChecker(_FORMATS)
        )
        errors = [best_match([error]) for error in validator.iter_errors(value)]
    except Exception:  # An agent wrote the schema, and jsonschema raises all sorts for a malformed one.
        raise ValueError(UNCHECKABLE) from None
    return [Violation(tuple(e.absolute_path), _message(e.validator, e.validator_value)) for e in errors]


def schema_fault(schema: Schema) -> str | None:
    """Why `schema` is no JSON Schema, if it is not."""
    dialect = _dialect(schema)
    return next((str(error.message) for error in dialect(dialect.META_SCHEMA).iter_errors(schema)), None)


def _dialect(schema: Schema) -> Any:
    from jsonschema.validators import Draft202012Validator, validator_for

    return validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)


@cache
def _extended(dialect: Any) -> Any:
    from jsonschema.validators import extend

    return extend(dialect, {"pattern": _pattern, "multipleOf": _multiple_of})  # type: ignore[no-untyped-call]


def _pattern(validator: Any, pattern: str, value: JsonValue, _: Schema) -> Iterator[Exception]:
    """With pydantic's engine, which takes linear time, so that no pattern can hold up the bot."""
    from jsonschema import ValidationError

    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern=pattern))
    except SchemaError:  # It needs backtracking, so it is left to the agent.
        return
    if isinstance(value, str) and not matcher.isinstance_python(value):
        yield ValidationError("pattern")


def _multiple_of(validator: Any, step: float, value: JsonValue, _: Schema) -> Iterator[Exception]:
    """In decimal, since as floats 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("multipleOf")


def _message(keyword: str, limit: Any) -> str:
    if keyword == "format":
        return f"Enter {_FORMATS[limit]}."
    words = limit if isinstance(limit, str) else json.dumps(limit, ensure_ascii=False).removesuffix(".0")
    return _MESSAGES.get(keyword, "That is not a value that the agent accepts here.").format(words)
