"""The OpenAPI document."""

import json
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ..core.errors import HTTP_STATUS
from .routes import ROUTES, Route

_REFERENCE = "#/components/schemas/{model}"
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {
                "code": {"enum": [kind.code for kind in HTTP_STATUS]},
                "message": {"type": "string"},
            },
        }
    },
}


def document() -> dict[str, Any]:
    shapes = (shape for route in ROUTES for shape in (route.body, route.answer))
    models = dict.fromkeys(shape for shape in shapes if shape and issubclass(shape, BaseModel))
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    for schema in schemas["$defs"].values():
        if schema.get("additionalProperties") is False:  # Only what a client sends is so strict.
            _describe_defaults(schema["properties"])
    paths: dict[str, dict[str, Any]] = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {"title": "hilbot", "version": version("hilbot"), "description": "Ask a person in Slack."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": {**schemas["$defs"], "Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_defaults(fields: dict[str, Any]) -> None:
    """Generators take a field with a `default` to be always there, and would make callers send every one."""
    for field in fields.values():
        if "const" not in field and (default := field.pop("default", None)) is not None:
            field["description"] = f"{field.get('description', '')} Default: {json.dumps(default)}.".lstrip()


def _operation(route: Route) -> dict[str, Any]:
    codes = ", ".join(f"{status} {kind.code}" for kind, status in HTTP_STATUS.items())
    done = (
        {"200": {"description": "Done.", **_content(route.answer)}}
        if route.answer
        else {"204": {"description": "Done."}}
    )
    operation = {
        "operationId": route.name,
        "summary": route.summary,
        "parameters": [
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in route.path else "query",
                "required": route.parameters.model_fields[name].is_required(),
                "schema": schema,
            }
            for name, schema in route.parameters.model_json_schema()["properties"].items()
        ],
        "responses": {**done, "default": {"description": codes, **_content("Error")}},
    }
    return operation | ({"requestBody": {"required": True, **_content(route.body)}} if route.body else {})


def _content(model: type[BaseModel] | type[bytes] | str) -> dict[str, Any]:
    if model is bytes:
        return {"content": {"application/octet-stream": {}}}
    name = model if isinstance(model, str) else model.__name__
    return {"content": {"application/json": {"schema": {"$ref": _REFERENCE.format(model=name)}}}}
