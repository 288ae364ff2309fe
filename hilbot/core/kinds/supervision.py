"""A review of an output, in which people give commands."""

from typing import Literal, Self

from pydantic import Field, JsonValue

from ..actions import Action, Order
from ..decision import Outcome
from ..masked_input import mask_line, with_parts
from ..masking import mask_text
from ..replies import ParsedReply, help_text, read_command
from ..wire import Name, Text
from .base import Kind

# A replaced output is kept as far as it can be compared with the next, and then as far as it can be shown.
MOST_COMPARED, MOST_SHOWN = 200_000, 60_000
RUN_BY_AGENT = ("retry", "store", "tool")
NOT_COMMANDS = ("unknown", "empty")


class Supervision(Kind):
    kind: Literal["supervision"] = "supervision"
    name: Name = "supervisor"
    output: Text
    agents: list[Name] = []
    tools: dict[Name, Text] = Field(
        default={}, description="Each tool's name, and its parameters as `(a, b=1)`."
    )
    store_keys: list[Text] | None = Field(default=None, description="Null when there is no store.")
    default: Text | None = Field(default=None, description="The command that a time-out gives.")

    @property
    def has_card_for_each_revision(self) -> bool:
        return True

    def read_reply(self, reply: ParsedReply) -> Action:
        return Order(reply.body)

    def doubtful_words(self, reply: ParsedReply) -> str | None:
        command = read_command(reply.body, self.tools)
        return command.text if command.lacks_colon else None

    def doubt_question(self, words: str) -> str:
        return "Go on now, with the output as it is, or with your words in place of all of it?"

    def meanings(self, words: str) -> dict[str, Action]:
        return {"meant_keep": Order("continue"), "meant_replace": Order(f"continue: {words}")}

    def reply_hint(self, number: int) -> str:
        return help_text(self.agents, self.tools, self.store_keys is not None)

    def is_meant_to_decide(self, reply: ParsedReply) -> bool:
        return read_command(reply.body, self.tools).kind not in NOT_COMMANDS

    def outcome_word(self, outcome: Outcome) -> str:
        return {"answered": "continued", "rejected": "stopped"}.get(outcome, outcome)

    def with_masks(self) -> Self:
        return with_parts(
            self,
            name=mask_line(self.name),
            output=mask_text(self.output),
            agents=[*map(mask_line, self.agents)],
            tools={name: mask_text(parameters) for name, parameters in self.tools.items()},
            store_keys=self.store_keys and [*map(mask_text, self.store_keys)],
            default=self.default and mask_text(self.default),
        )

    def returned(self) -> list[tuple[str, JsonValue]]:
        return [("output", self.output), ("default", self.default)]
