"""A question, answered with free text or with one of its choices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from ..actions import Action, Answer, Attempt, Begin, Choose
from ..masked_input import mask_options, with_parts
from ..masking import mask_text
from ..parsing.grammar import read_choice, read_position, read_verdict, split_card_number
from ..parsing.prompts import asks_for_a_value
from ..parsing.remarks import is_consent, reads_as_refusal
from ..slow_work import outside_transaction
from ..wire import MAX_CHOICES, Prompt, Text
from .base import Kind

if TYPE_CHECKING:
    from ..change import Change
    from ..request import Request


class Question(Kind):
    kind: Literal["question"] = "question"
    prompt: Prompt
    choices: list[Prompt] = Field(
        default=[], description="With none, the answer is free text. Repeats are merged."
    )
    default: Text | None = Field(default=None, description="The value on a time-out.")
    yes_no: bool = Field(
        default=False, description="Beside free text, offer Yes and No buttons, which give true and false."
    )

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

    @model_validator(mode="after")
    def _yes_no_is_for_free_text(self) -> Self:
        if self.yes_no and self.choices:
            raise ValueError(
                "yes_no adds buttons to a free-text question. Leave out either it or the choices"
            )
        return self

    @property
    def takes_any_text(self) -> bool:
        return not self.choices

    @property
    def takes_votes(self) -> bool:
        return bool(self.choices)

    def offers(self, action: Action, request: Request) -> bool:
        match action:
            case Choose(index):
                return 0 <= index < len(self.choices)
            case Begin("answer"):
                return self.takes_any_text
            case Answer(bool()):
                return self.yes_no
            case Answer(value):
                return value in self.choices if self.choices else isinstance(value, str)
        return False

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        if not change.is_current(attempt) or not isinstance(action, Answer | Choose):
            return
        value = self.choices[action.index] if isinstance(action, Choose) else action.value
        if by := change.vote(attempt, "input", {"value": value}, str(value) if self.choices else None):
            change.end("answered", slack_time=attempt.at, value=value, by=by)

    def read_reply(self, text: str) -> Action | None:
        answer = self._choice_in(text) if self.choices else text.strip() or None
        return None if answer is None else Answer(answer)

    def read_position(self, text: str) -> Action | None:
        choice = read_position(text, self.choices)
        return None if choice is None else Answer(choice)

    def doubtful_words(self, action: Action) -> str | None:
        assert isinstance(action, Answer)
        words = str(action.value)
        if action.may_name_card:
            return words
        if not self.yes_no:
            return None
        verdict = read_verdict(words)
        is_yes = (verdict and verdict.approved) or is_consent(words, self.prompt)
        is_value = asks_for_a_value(self.prompt) and not reads_as_refusal(words)
        return None if is_yes or is_value else words

    def doubt_question(self) -> str:
        if self.yes_no:
            return "The agent may take any text for a yes. Answer No, or send your words?"
        return "Is the number at the start part of your answer, or does it only name the card?"

    def meanings(self, words: str) -> dict[str, Action]:
        number, rest = split_card_number(words)
        shorter: dict[str, Action] = {"meant_rest": Answer(rest)} if number is not None and rest else {}
        if self.yes_no:
            return {"meant_no": Answer(False), "meant_text": Answer(words), **shorter}
        return {"meant_whole": Answer(words), **shorter}

    def reply_hint(self, number: int) -> str:
        if self.choices:
            return "Pick a choice on the card, or type one just as it is written."
        return "Type the answer as text."

    def is_meant_to_decide(self, text: str) -> bool:
        return self.is_option(text)

    def is_option(self, text: str) -> bool:
        return self._choice_in(text) is not None

    def _choice_in(self, text: str) -> str | None:
        choices = self.choices
        return outside_transaction(("choice", text, *choices), lambda: read_choice(text, choices), choices)

    def with_masks(self) -> Self:
        choices = mask_options(self.choices)
        default: JsonValue = self.default and mask_text(self.default)
        if choices and self.default is not None:
            default = choices[self.choices.index(self.default)]
        return with_parts(self, prompt=mask_text(self.prompt), choices=choices, default=default)

    def returned(self) -> list[tuple[str, JsonValue]]:
        return [("default", self.default), *(("choice", choice) for choice in self.choices)]

    def time_out(self, change: Change) -> None:
        change.time_out(default=self.default)
