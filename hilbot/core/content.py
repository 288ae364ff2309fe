"""What a request shows: a question, an approval, a form or a supervisor prompt."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from .masking import MASK

MAX_TEXT_BYTES = 1_000_000
MAX_CHOICES = 100
MAX_FIELDS = 50
MAX_DEPTH = 64


def _within_limit(text: str) -> str:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise ValueError("holds a lone surrogate, which is not text. Decode its source as UTF-8") from None
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"is {size:,} bytes, and the limit is 1 MB. Send a summary or a link")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Give some text for the person to read")
    return text


def _one_line(text: str) -> str:
    if len(text) > 255 or not text.isprintable():
        raise ValueError("must be one line of at most 255 printable characters")
    return text


def _plain_json(value: JsonValue) -> JsonValue:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if any(isinstance(item, float) and not math.isfinite(item) for item in level):
            raise ValueError("holds NaN or an infinity, which JSON cannot carry. Send it as text")
        nests = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        if not (level := [inner for nest in nests for inner in nest]):
            return value
    raise ValueError(f"is nested more than {MAX_DEPTH} deep. Flatten it")


Json = Annotated[JsonValue, AfterValidator(_plain_json)]
Text = Annotated[str, AfterValidator(_within_limit)]
Prompt = Annotated[Text, AfterValidator(_not_blank)]
Name = Annotated[Prompt, AfterValidator(_one_line)]


class Input(BaseModel):
    """Something that an agent sends. An unknown key is a slip, so it is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Question(Input):
    kind: Literal["question"] = "question"
    prompt: Prompt
    choices: list[Prompt] = Field(
        default=[], description="With none, the answer is free text. Repeats are merged."
    )
    default: Text | None = Field(default=None, description="The value on a time-out.")

    @field_validator("choices", mode="before")
    @classmethod
    def _none_is_free_text(cls, choices: Any) -> Any:
        return [] if choices is None else choices

    @field_validator("choices")
    @classmethod
    def _merge_repeats(cls, choices: list[str]) -> list[str]:
        merged = list(dict.fromkeys(choices))
        if len(merged) > MAX_CHOICES:
            raise ValueError(
                f"has {len(merged)} entries, and the limit is {MAX_CHOICES}. Offer fewer, or take free text"
            )
        return merged

    @model_validator(mode="after")
    def _default_is_a_choice(self) -> Self:
        if self.choices and self.default is not None and self.default not in self.choices:
            raise ValueError(f"The default {self.default[:80]!r} is not a choice. Add it to the choices")
        return self


class Approval(Input):
    kind: Literal["approval"] = "approval"
    action: Name
    arguments: dict[str, Json] = {}
    reason: Text | None = None
    editable: bool = False
    locked: list[str] = Field(default=[], description="Arguments that an edit may not change.")
    formats: dict[str, Literal["decimal", "date", "datetime"]] = Field(
        default={}, description="What a string argument stands for, so that an edit keeps its type."
    )


class FormField(Input):
    name: Name
    label: Name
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

    @model_validator(mode="after")
    def _choice_has_options(self) -> Self:
        if (self.type == "choice") != bool(self.options):
            raise ValueError(f"The field {self.name!r} needs options if, and only if, its type is choice")
        return self


class Form(Input):
    kind: Literal["form"] = "form"
    prompt: Prompt
    fields: list[FormField] = Field(min_length=1, max_length=MAX_FIELDS)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({field.name for field in self.fields}) < len(self.fields):
            raise ValueError("Two fields share a name. Give each its own")
        return self

    def without_secrets(self, answer: JsonValue) -> JsonValue:
        """A submission, with the value of each secret field masked."""
        if not isinstance(answer, dict):
            return answer
        return answer | {field.name: MASK for field in self.fields if field.secret and field.name in answer}


class Supervision(Input):
    kind: Literal["supervision"] = "supervision"
    name: Name = "supervisor"
    output: Text
    agents: list[Name] = []
    tools: dict[Name, Text] = Field(
        default={}, description="Each tool's name, and its parameters as `(a, b=1)`."
    )
    store_keys: list[Text] | None = Field(default=None, description="Null when there is no store.")
    default: Text | None = Field(default=None, description="The command that a time-out gives.")


Content = Annotated[Question | Approval | Form | Supervision, Field(discriminator="kind")]
