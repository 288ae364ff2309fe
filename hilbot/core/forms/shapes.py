"""Reading a JSON Schema for the input that suits each of its values."""

import math
from typing import Any

from pydantic import JsonValue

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
