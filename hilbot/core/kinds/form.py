"""A form, whose fields are filled in a modal."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from ..actions import Action
from ..masked_input import mask_line, mask_options, with_parts
from ..masking import MASK, is_secret_name, mask, mask_text
from ..replies import ParsedReply
from ..wire import MAX_CHOICES, Input, Json, Name, Prompt, Text, Title
from .base import Kind

MAX_FIELDS = 50


class FormField(Input):
    name: Name
    label: Title
    type: Literal["text", "integer", "number", "decimal", "boolean", "date", "datetime", "choice", "json"]
    many: bool = Field(default=False, description="A list of values of this type.")
    required: bool = True
    secret: bool = Field(default=False, description="Its value is masked on the card and in the audit.")
    options: list[Json] = Field(default=[], max_length=MAX_CHOICES)
    initial: Json = None
    hint: Text | None = None
    minimum: float | None = None
    maximum: float | None = None
    min_length: int | None = Field(default=None, ge=0)
    max_length: int | None = Field(default=None, ge=1)
    constraints: dict[str, Json] = Field(
        default={}, description="A JSON Schema that the value, or each item of a list, must also satisfy."
    )

    @model_validator(mode="after")
    def _choice_has_options(self) -> Self:
        if (self.type == "choice") != bool(self.options):
            raise ValueError(f"The field {self.name!r} needs options if, and only if, its type is choice")
        return self

    def holds_secret(self, value: JsonValue) -> bool:
        return value is not None and (self.secret or mask({self.name: value}) != {self.name: value})

    def with_masks(self) -> Self:
        return with_parts(
            self,
            label=mask_line(self.label),
            hint=self.hint and mask_text(self.hint),
            options=mask_options(self.options),
            # It is left out, as a mask would come back as the answer.
            initial=None if self.holds_secret(self.initial) else self.initial,
        )


class Correction(Input):
    """Why a form is asked again."""

    errors: dict[str, Text] = Field(description='By field name. One about the whole form is under "".')
    retype: list[Name] = Field(
        default=[], description="Secret fields that were filled in, and are now empty."
    )


class Form(Kind):
    kind: Literal["form"] = "form"
    prompt: Prompt
    fields: list[FormField] = Field(min_length=1, max_length=MAX_FIELDS)
    correction: Correction | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({field.name for field in self.fields}) < len(self.fields):
            raise ValueError("Two fields share a name. Give each its own")
        return self

    def findings(self) -> list[str]:
        """What was wrong with the last submission, a line for each field, under its label."""
        errors = self.correction.errors if self.correction else {}
        labels = {field.name: f"{field.label}: " for field in self.fields}
        return [labels.get(name, "") + error for name, error in errors.items()]

    def without_secrets(self, answer: JsonValue) -> JsonValue:
        """A submission, with the value of each secret field masked."""
        if not isinstance(answer, dict):
            return answer
        return answer | {field.name: MASK for field in self.fields if field.secret and field.name in answer}

    def with_masks(self) -> Self:
        if correction := self.correction:
            errors = {name: mask_text(error) for name, error in correction.errors.items()}
            correction = with_parts(correction, errors=errors)
        fields = [field.with_masks() for field in self.fields]
        return with_parts(self, prompt=mask_text(self.prompt), fields=fields, correction=correction)

    def returned(self) -> list[tuple[str, JsonValue]]:
        return [(f"field {field.name}", option) for field in self.fields for option in field.options]

    def read_reply(self, reply: ParsedReply) -> Action | None:
        return None

    def reply_hint(self, number: int) -> str:
        return "Use the card's button to fill in the form."

    def is_meant_to_decide(self, reply: ParsedReply) -> bool:
        return False

    def for_audit(self) -> dict[str, JsonValue]:
        shown = self.model_dump(mode="json")
        for field in shown["fields"]:
            del field["constraints"]
            if (field["secret"] or is_secret_name(field["name"])) and field["initial"] is not None:
                field["initial"] = MASK
            field["name"] = mask_text(field["name"])  # It is stored as it came, as answers must match it.
        return shown
