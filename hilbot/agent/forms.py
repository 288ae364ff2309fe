"""A pydantic model as the fields of a modal, and a submission as an instance of it."""

import json
from collections.abc import Iterator
from typing import Generic, TypeVar, get_args, get_origin

from pydantic import AliasChoices, BaseModel, JsonValue, Secret, SecretBytes, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from ..core.errors import InvalidRequest
from ..core.kinds.form import Correction, FormField
from ..core.masking import MASK, is_secret_name, mask
from ..core.schemas import Schema, Shapes, constraints_of, input_for
from ..core.wire import checked, describe
from .parameters import InputSchema
from .values import fit_for_record

M = TypeVar("M", bound=BaseModel)

_SHOWABLE = "Use text, a number, a boolean, a date, an enum or Literal, or a list of one of these."


class ModelForm(Generic[M]):
    """Read from the model's JSON Schema, which settles aliases, constrained types and forward references."""

    def __init__(self, model: type[M]) -> None:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            given = model.__name__ if isinstance(model, type) else f"a {type(model).__name__}"
            raise InvalidRequest(f"A form needs a pydantic model class, not {given}.")
        self._model = model
        schema = model.model_json_schema(schema_generator=InputSchema)
        self._shapes = Shapes(schema)
        schema = self._shapes.resolve(schema)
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
                if self._shapes.takes_none(self._properties[field.name]):
                    values[field.name] = None
                elif field.many:
                    values[field.name] = []
                elif field.type == "text":
                    values[field.name] = ""
        # As JSON, even a strict model takes a string for a date or an enum.
        return self._model.model_validate_json(json.dumps(values))

    def findings(self, error: ValidationError, submitted: dict[str, JsonValue]) -> str:
        """Why the model refused, by the fields' names."""
        return self._without_secrets(describe(error), submitted)

    def correction(self, error: ValidationError, submitted: dict[str, JsonValue]) -> Correction:
        """The same for the person: each finding on its field, and the secrets that must be typed again."""
        errors: dict[str, str] = {}
        for finding in error.errors(include_input=False, include_url=False):
            name, *inside = finding["loc"] or [""]
            message = finding["msg"].removeprefix("Value error, ").strip() or "That is not accepted"
            if inside and isinstance(inside[0], int):
                message = f"Item {inside[0] + 1}: {message}"
            # An error under no field's name, such as a validator's of the whole model, is the form's.
            key = str(name) if name in self._properties else ""
            errors.setdefault(key, fit_for_record(self._without_secrets(message, submitted)))
        emptied = (field.name for field in self.fields(submitted) if field.initial is None)
        return Correction(errors=errors, retype=[name for name in emptied if submitted.get(name) is not None])

    def _without_secrets(self, text: str, submitted: dict[str, JsonValue]) -> str:
        """A validator's message may quote the secret that it was given."""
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
            if (control := input_for(item)) is None:
                raise InvalidRequest(_SHOWABLE)
            if many:  # A list's lengths count its items.
                control |= {"min_length": shape.get("minItems"), "max_length": shape.get("maxItems")}
            return checked(
                FormField,
                name=name,
                label=entry.get("title") or name.replace("_", " ").title(),
                hint=entry.get("description"),
                many=many,
                constraints=constraints_of(item),
                secret=name in self._secrets or item.get("format") == "password",
                required=name in self._required and not self._shapes.takes_none(entry),
                **control,
            )
        except InvalidRequest as error:
            model = self._model.__name__
            raise InvalidRequest(f"A modal cannot show the field {name!r} of {model}. {error}") from None

    def _single(self, schema: Schema) -> Schema:
        if (shape := self._shapes.single(schema)) is None:
            raise InvalidRequest(_SHOWABLE)
        return shape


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
