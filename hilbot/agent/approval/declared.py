"""The types that a tool declares for its arguments, which edits must keep."""

import inspect
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from ...core.errors import InvalidRequest
from ...core.forms.constraints import schema_fault
from ...core.forms.shapes import DECIMAL, Schema
from ...core.kinds.approval import Approval
from ...core.wire import checked, describe
from .enums import is_member, with_menus
from .parameters import innermost

log = logging.getLogger("hilbot")

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def with_schema(
    approval: Approval, schema: Mapping[str, Any] | None, members: Mapping[str, Enum]
) -> Approval:
    """Only edits need the schema, so it is not sent where there can be none."""
    if not isinstance(schema, Mapping | None):
        raise InvalidRequest("schema must be a JSON Schema as a dict, such as Model.model_json_schema().")
    if not approval.editable:
        return approval
    if schema is not None and (fault := schema_fault(dict(schema))):
        # It is often someone else's tool, and the call can still be judged and run.
        log.warning(
            "Edits of %s keep each value's type, as its schema is invalid: %s", approval.action, fault
        )
        schema = None
    menus = {name: member for name, member in members.items() if name in approval.arguments}
    if schema is None and not menus:
        return approval
    return checked(Approval, **{**dict(approval), "argument_schema": with_menus(dict(schema or {}), menus)})


class InputSchema(GenerateJsonSchema):
    """A type's JSON Schema, made for choosing a modal's inputs."""

    # A default that has no JSON form, such as a secret, is not shown and still applies.
    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> Schema:
        return {}

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        # Pydantic's "number or string" cannot be told from a union of the two.
        keywords = _BOUNDS | {"multiple_of": "multipleOf"}
        limits = {keywords[key]: float(str(limit)) for key, limit in schema.items() if key in keywords}
        if (places := schema.get("decimal_places")) is not None:
            limits.setdefault("multipleOf", float(f"1e-{places}"))
        return {"type": "number", DECIMAL: True, **limits}


class _ArgumentSchema(InputSchema):
    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        return self.generate_inner(schema["schema"])  # A default may be a secret, and no edit needs it.


class DeclaredTypes:
    """A function's annotations. They are read at its first call, when the names in them exist."""

    def __init__(self, function: Callable[..., Any], omitted: frozenset[str]) -> None:
        self._function = innermost(function)
        parameters = inspect.signature(function).parameters
        self._parameters = {name: parameter for name, parameter in parameters.items() if name not in omitted}

    @cached_property
    def schema(self) -> Schema:
        typed = [(name, "validation", adapter) for name, adapter in self._adapters.items()]
        found, definitions = TypeAdapter.json_schemas(typed, schema_generator=_ArgumentSchema)  # type: ignore[arg-type]
        schema: Schema = {"type": "object", "properties": {}, "required": [], **definitions}
        for name, parameter in self._parameters.items():
            entry = found.get((name, "validation"), {})
            if parameter.kind is parameter.VAR_KEYWORD:
                schema["additionalProperties"] = entry
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                schema["properties"][name] = entry
                schema["required"] += [name] * (parameter.default is parameter.empty)
            else:
                schema["properties"][name] = {"type": "array", "items": entry}
        return schema

    def convert(self, patch: Mapping[str, JsonValue], arguments: Mapping[str, Any]) -> dict[str, Any]:
        """`arguments`, with each edited one as its declared type. Raises `ValueError` if a type refuses."""
        converted = dict(arguments)
        spread = next((n for n, p in self._parameters.items() if p.kind is p.VAR_KEYWORD), None)
        for name, edit in patch.items():
            parameter = self._parameters.get(name if name in self._parameters else spread or name)
            if parameter is None or parameter.name not in self._adapters:
                continue
            adapter, held = self._adapters[parameter.name], arguments[name]
            try:
                if parameter.kind is parameter.VAR_POSITIONAL:
                    converted[name] = tuple(_read(adapter, item, item) for item in held)
                else:
                    converted[name] = _read(adapter, edit, held)
            except ValidationError as error:
                raise ValueError(f"{name}: {describe(error)}") from None
        return converted

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        function = self._function
        names = getattr(function, "__globals__", None) or vars(inspect.getmodule(function) or inspect)
        adapters = {}
        for name, parameter in self._parameters.items():
            if parameter.annotation is parameter.empty:
                continue
            # One at a time: a client's class, or a name imported only for type checkers, has no schema.
            with suppress(Exception):
                holder = SimpleNamespace(__annotations__={name: parameter.annotation})
                annotation = get_type_hints(holder, names, include_extras=True)[name]
                if isinstance(parameter.default, FieldInfo):
                    annotation = Annotated[annotation, *parameter.default.metadata, None]
                adapter: TypeAdapter[Any] = TypeAdapter(annotation)
                json.dumps(adapter.json_schema(schema_generator=_ArgumentSchema), allow_nan=False)
                adapters[name] = adapter
        return adapters


def _read(adapter: TypeAdapter[Any], edit: JsonValue, held: object) -> object:
    """The type is there to convert and to refuse. If it only rewrites the value, what was shown runs."""
    if is_member(held):
        adapter.validate_python(held)
        return held
    value = adapter.validate_json(json.dumps(edit))
    if isinstance(value, dict) and isinstance(held, dict) and len(value) != len(held):
        return held
    is_rewritten = type(value) is type(held) and isinstance(value, str | int | float)
    return held if is_rewritten else value
