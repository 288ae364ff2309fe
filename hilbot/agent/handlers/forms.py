"""A pydantic model as the fields of a modal, and a submission as an instance of it."""

import json
import math
from collections.abc import Iterator
from typing import Any, Generic, TypeVar, get_args, get_origin

from pydantic import AliasChoices, BaseModel, JsonValue, Secret, SecretBytes, SecretStr, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from ...core.errors import InvalidRequest
from ...core.kinds.form import FormField
from ...core.masking import MASK, is_secret_name, mask
from ...core.wire import checked, describe

M = TypeVar("M", bound=BaseModel)
Schema = dict[str, Any]

_STRING_FORMATS = {"date": "date", "date-time": "datetime"}
_SHOWABLE = "Use text, a number, a boolean, a date, an enum or Literal, or a list of one of these."


class _FormSchema(GenerateJsonSchema):
    # A default that has no JSON form, such as a secret, is not shown and still applies.
    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> Schema:
        return {}  # Refused later, where the field's name is known.

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        # Pydantic's "number or string" cannot be told from a union of the two.
        bounds = {"ge": "minimum", "gt": "minimum", "le": "maximum", "lt": "maximum"}
        return {"type": "decimal"} | {bounds[k]: float(str(v)) for k, v in schema.items() if k in bounds}


class ModelForm(Generic[M]):
    """Read from the model's JSON Schema, which settles aliases, constrained types and forward references."""

    def __init__(self, model: type[M]) -> None:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            given = model.__name__ if isinstance(model, type) else f"a {type(model).__name__}"
            raise InvalidRequest(f"A form needs a pydantic model class, not {given}.")
        self._model = model
        schema = model.model_json_schema(schema_generator=_FormSchema)
        self._definitions: dict[str, Schema] = schema.get("$defs", {})
        schema = self._resolve(schema)
        self._properties: dict[str, Schema] = schema.get("properties", {})
        self._required: list[str] = schema.get("required", [])
        if not self._properties:
            raise InvalidRequest(f"{model.__name__} has no named fields to fill in. Add one.")
        self._secrets: set[str] = set()
        for name, declared in model.model_fields.items():
            keys = self._properties.keys() & set(_input_names(name, declared, model))
            if declared.is_required() and not keys:  # No submission could ever be accepted.
                raise InvalidRequest(
                    f"A modal cannot show the field {name!r} of {model.__name__}. "
                    "Give it a default, or a plain alias and a place in the JSON Schema."
                )
            if not declared.repr or _holds_secret(declared.annotation):
                self._secrets |= keys
        self._fields = [self._field(name, entry) for name, entry in self._properties.items()]

    def fields(self, filled: dict[str, JsonValue] | None = None) -> list[FormField]:
        """The fields, holding their defaults or else what was `filled` in before. Secrets stay blank."""
        fields = []
        for field in self._fields:
            entry = self._properties[field.name]
            initial = entry.get("default") if filled is None else filled.get(field.name)
            if field.secret or mask({field.name: initial}) != {field.name: initial}:
                initial = None
            fields.append(field.model_copy(update={"initial": initial}))
        return fields

    def instance(self, submitted: dict[str, JsonValue]) -> M:
        """Raises pydantic's `ValidationError` if the model refuses."""
        values: dict[str, JsonValue] = {}
        for field, shown in zip(self._fields, self.fields(), strict=True):
            if (value := submitted.get(field.name)) is not None:
                values[field.name] = value
            elif field.name in self._required or shown.initial is not None:  # Left blank, or cleared.
                if self._takes_none(self._properties[field.name]):
                    values[field.name] = None
                elif field.many:
                    values[field.name] = []
                elif field.type == "text":
                    values[field.name] = ""
        # As JSON, even a strict model takes a string for a date or an enum.
        return self._model.model_validate_json(json.dumps(values))

    def findings(self, error: ValidationError, submitted: dict[str, JsonValue]) -> str:
        """Why the model refused. A validator's message may quote the secret that it was given."""
        text = describe(error)
        for field in self._fields:
            if (field.secret or is_secret_name(field.name)) and (value := submitted.get(field.name)):
                for item in value if isinstance(value, list) else [value]:
                    text = text.replace(str(item), MASK)
        return text

    def _field(self, name: str, entry: Schema) -> FormField:
        try:
            shape = self._single(entry)
            many = shape.get("type") == "array"
            item = self._single(shape.get("items", {})) if many else shape
            control = _input_for(item)
            if many:  # A list's lengths count its items.
                control |= {"min_length": shape.get("minItems"), "max_length": shape.get("maxItems")}
            return checked(
                FormField,
                name=name,
                label=entry.get("title") or name.replace("_", " ").title(),
                hint=entry.get("description"),
                many=many,
                secret=name in self._secrets or item.get("format") == "password",
                required=name in self._required and not self._takes_none(entry),
                **control,
            )
        except InvalidRequest as error:
            model = self._model.__name__
            raise InvalidRequest(f"A modal cannot show the field {name!r} of {model}. {error}") from None

    def _resolve(self, schema: Schema) -> Schema:
        if "$ref" not in schema:
            return schema
        own = {key: value for key, value in schema.items() if key != "$ref"}
        return self._resolve(self._definitions[schema["$ref"].rpartition("/")[2]]) | own

    def _alternatives(self, schema: Schema) -> list[Schema]:
        schema = self._resolve(schema)
        if "anyOf" not in schema:
            return [schema]
        return [inner for option in schema["anyOf"] for inner in self._alternatives(option)]

    def _takes_none(self, schema: Schema) -> bool:
        return any(
            option.get("type") == "null" or None in _options(option) for option in self._alternatives(schema)
        )

    def _single(self, schema: Schema) -> Schema:
        """The one shape that `schema` has when it is not None."""
        shapes = [option for option in self._alternatives(schema) if option.get("type") != "null"]
        if shapes and all(map(_options, shapes)):
            return {"enum": [value for shape in shapes for value in _options(shape) if value is not None]}
        if [shape.get("type") for shape in shapes] in (["integer", "number"], ["number", "integer"]):
            return {"type": "number"}
        if len(shapes) != 1:
            raise InvalidRequest(_SHOWABLE)
        return shapes[0]


def _input_names(name: str, declared: FieldInfo, model: type[BaseModel]) -> Iterator[str]:
    """The keys under which the model takes a field's value."""
    alias, config = declared.validation_alias, model.model_config
    if alias is None or config.get("populate_by_name") or config.get("validate_by_name"):
        yield name
    for choice in alias.choices if isinstance(alias, AliasChoices) else [alias]:
        if isinstance(choice, str):
            yield choice


def _holds_secret(annotation: object) -> bool:
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and issubclass(kind, Secret | SecretStr | SecretBytes):
        return True
    return any(map(_holds_secret, get_args(annotation)))


def _options(shape: Schema) -> list[JsonValue]:
    return [shape["const"]] if "const" in shape else list(shape.get("enum", []))


def _input_for(shape: Schema) -> dict[str, Any]:
    """The modal checks what it can. The model has the last word on the rest, such as patterns."""
    kind = shape.get("type")
    if options := _options(shape):
        return {"type": "choice", "options": options}
    if kind == "boolean":
        return {"type": kind}
    if kind == "string" and shape.get("format") in _STRING_FORMATS:
        return {"type": _STRING_FORMATS[shape["format"]]}
    if kind == "string" and shape.get("format") != "binary":
        return {"type": "text", "min_length": shape.get("minLength"), "max_length": shape.get("maxLength")}
    if kind not in ("integer", "number", "decimal"):
        raise InvalidRequest(_SHOWABLE)
    above, below = shape.get("exclusiveMinimum"), shape.get("exclusiveMaximum")
    if kind == "integer":
        above = None if above is None else math.floor(above) + 1
        below = None if below is None else math.ceil(below) - 1
    return {"type": kind, "minimum": shape.get("minimum", above), "maximum": shape.get("maximum", below)}
