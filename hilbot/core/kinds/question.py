"""A question, answered with free text or with one of its choices."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from ..actions import Action, Answer
from ..masked_input import mask_options, with_parts
from ..masking import mask_text
from ..replies import ParsedReply, parse_reply, read_choice, read_position
from ..wire import MAX_CHOICES, Prompt, Text
from .base import Kind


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

    def read_reply(self, reply: ParsedReply) -> Action | None:
        answer = self._choice_in(reply.body) if self.choices else reply.body or None
        return None if answer is None else Answer(answer)

    def read_position(self, text: str) -> Action | None:
        choice = read_position(text, self.choices)
        return None if choice is None else Answer(choice)

    def doubtful_words(self, reply: ParsedReply) -> str | None:
        has_command = self.takes_any_text and reply.run_command
        return reply.body if has_command or self.may_pass_for_yes(reply.body) else None

    def may_pass_for_yes(self, text: str) -> bool:
        """Whether the agent might take this answer for a yes, though it is not plainly one."""
        return self.yes_no and not (parse_reply(text).approves or read_choice(text, ["ok", "okay", "👍"]))

    def doubt_question(self, words: str) -> str:
        if self.yes_no:
            return "The agent may take any text for a yes. Answer No, or send your words?"
        if "meant_rest" in self.meanings(words):
            return "Is the number at the start part of your answer, or does it only name the card?"
        return "Are those words your answer to the question?"

    def meanings(self, words: str) -> dict[str, Action]:
        reply = parse_reply(words)
        has_both = reply.number is not None and reply.body
        shorter: dict[str, Action] = {"meant_rest": Answer(reply.body)} if has_both else {}
        if self.yes_no:
            return {"meant_no": Answer(False), "meant_text": Answer(words), **shorter}
        return {"meant_whole": Answer(words), **shorter}

    def reply_hint(self, number: int) -> str:
        if self.choices:
            return "Pick a choice on the card, or type one just as it is written."
        return "Type the answer as text."

    def is_meant_to_decide(self, reply: ParsedReply) -> bool:
        return self.is_option(reply.body)

    def is_option(self, text: str) -> bool:
        return self._choice_in(text) is not None

    def _choice_in(self, text: str) -> str | None:
        return read_choice(text, self.choices)

    def with_masks(self) -> Self:
        choices = mask_options(self.choices)
        default: JsonValue = self.default and mask_text(self.default)
        if choices and self.default is not None:
            default = choices[self.choices.index(self.default)]
        return with_parts(self, prompt=mask_text(self.prompt), choices=choices, default=default)

    def returned(self) -> list[tuple[str, JsonValue]]:
        return [("default", self.default), *(("choice", choice) for choice in self.choices)]
