"""Putting people's edits and notes into a tool's result, where every client's model will read them."""

from typing import Any

from .upstream import Json

_FIELD = "hilbot_notice"
_TEXT = {"type": "string"}
# With only these keywords, nothing but `additionalProperties` can refuse one more field.
_PLAIN = {
    *("type", "properties", "required", "additionalProperties"),
    *("title", "description", "examples", "default", "$comment", "$schema", "$id", "$defs", "definitions"),
}
_ROOT_ONLY = ("$schema", "$id")


def with_notice(result: Json, notice: str) -> Json:
    """Some clients read only `structuredContent` if there is one, and of an error only the first block."""
    if not notice:
        return result
    if (structured := result.get("structuredContent")) is not None:
        fields = structured if isinstance(structured, dict) else {"result": structured}
        noted = {_FIELD: notice} | fields | {_FIELD: notice}  # First, as long results get cut.
        result = result | {"structuredContent": noted}
    blocks = list(result.get("content") or ())
    if result.get("isError") and blocks and isinstance(text := blocks[0].get("text"), str):
        return result | {"content": [blocks[0] | {"text": f"{notice}\n{text}"}, *blocks[1:]]}
    added = {"type": "text", "text": notice}
    return result | {"content": [added, *blocks] if result.get("isError") else [*blocks, added]}


def with_room(tool: Json) -> Json:
    """A tool as it is listed. Clients check each result against its `outputSchema`, so a notice must fit."""
    if not isinstance(schema := tool.get("outputSchema"), dict):
        return tool
    is_object, properties = schema.get("type") == "object", schema.get("properties", {})
    if is_object and schema.keys() <= _PLAIN and isinstance(properties, dict):
        if schema.get("additionalProperties", True) in (True, {}):
            return tool
        return tool | {"outputSchema": schema | {"properties": properties | {_FIELD: _TEXT}}}
    root = {key: schema[key] for key in _ROOT_ONLY if key in schema} | (
        {"type": "object"} if is_object else {}
    )
    own = _moved({key: value for key, value in schema.items() if key not in _ROOT_ONLY})
    noted = {"type": "object", "properties": {_FIELD: _TEXT}, "required": [_FIELD]}
    return tool | {"outputSchema": root | {"anyOf": [own, noted]}}


def _moved(part: Any) -> Any:
    """Its references point into the first branch of an `anyOf`, where the schema now is."""
    if isinstance(part, list):
        return [_moved(each) for each in part]
    if not isinstance(part, dict):
        return part
    moved = {key: _moved(value) for key, value in part.items()}
    if isinstance(target := part.get("$ref"), str) and (target == "#" or target.startswith("#/")):
        moved["$ref"] = f"#/anyOf/0{target[1:]}"
    return moved
