"""An approval of one call, which may be edited and is used once."""

import json
from typing import Literal, Self, cast

from pydantic import Field, JsonValue

from ..actions import Action, Approve, Reject
from ..effects import Effects
from ..masked_input import mask_schema, with_parts
from ..masking import holds_mask, mask_arguments, mask_effects, mask_text, names_of_secrets
from ..replies import ParsedReply, parse_reply
from ..wire import Json, Name, Text
from .base import Kind


class Approval(Kind):
    kind: Literal["approval"] = "approval"
    action: Name
    arguments: dict[str, Json] = Field(default_factory=dict)
    reason: Text | None = None
    editable: bool = False
    locked: list[str] = Field(default_factory=list, description="Arguments that an edit may not change.")
    formats: dict[str, Literal["decimal", "date", "datetime"]] = Field(
        default_factory=dict, description="What a string argument stands for, so that an edit keeps its type."
    )
    omitted: list[Name] = Field(
        default_factory=list, description="Parameters that the call gets, with values unseen."
    )
    revealed: list[str] = Field(
        default_factory=list, description="Arguments that are no secrets, so are never masked."
    )
    masked: list[str] = Field(default_factory=list, description="Arguments of which some part is hidden.")
    described: list[str] = Field(
        default_factory=list,
        description="Arguments whose text only describes their value, so no condition can read them.",
    )
    digest: str | None = Field(
        default=None,
        pattern=r"^[a-z0-9:]{16,128}$",
        description="If you mask arguments yourself, a slow hash of the real ones. A key is bound to it.",
    )
    receiver: Name | None = Field(
        default=None, description="For a method, a token for its object. A grant covers only that object."
    )
    objects: dict[str, Name] = Field(
        default_factory=dict,
        description="For an argument that is not shown whole, a token for it. A grant can pin only that.",
    )
    argument_schema: dict[str, Json] | None = Field(
        default=None, description="A JSON Schema of the arguments as one object. An edit must satisfy it."
    )
    effects: Effects | None = Field(default=None, description="What a coding agent's call does.")

    @property
    def is_coding_agents(self) -> bool:
        return self.effects is not None

    @property
    def takes_votes(self) -> bool:
        return True

    @property
    def bars_requester(self) -> bool:
        return True

    @property
    def must_be_read_in_full(self) -> bool:
        return True

    @property
    def action_name(self) -> str:
        return self.action

    @property
    def unseen(self) -> frozenset[str]:
        """The arguments whose real values are not known here, so that nothing may be concluded from them."""
        # An older client, or an older stored request, names none of its masked arguments.
        suspects = self.arguments if holds_mask(self.arguments) else {}
        found = (name for name, value in suspects.items() if holds_mask([name, value]))
        return frozenset([*self.omitted, *self.masked, *found])

    def read_reply(self, reply: ParsedReply) -> Action | None:
        if not self.is_meant_to_decide(reply):
            return None
        return Approve(reply.note or None) if reply.verb == "approve" else Reject(reply.note or None)

    def doubtful_words(self, reply: ParsedReply) -> str | None:
        return None if reply.is_exact else reply.body

    def doubt_question(self, words: str) -> str:
        if parse_reply(words).verb == "reject":
            return "Did you mean to reject? With a colon, as in `reject: why`, it counts at once."
        return "A note does not change the call or hold it back. Approve exactly what the card shows?"

    def meanings(self, words: str) -> dict[str, Action]:
        reply = parse_reply(words)
        note = (reply.note if reply.verb else words) or None
        rejecting: dict[str, Action] = {"meant_reject": Reject(note)}
        return rejecting if reply.verb == "reject" else {"meant_approve": Approve(note), **rejecting}

    def reply_hint(self, number: int) -> str:
        return f"Use the buttons, or type `#{number} approve` or `reject: why`."

    def is_meant_to_decide(self, reply: ParsedReply) -> bool:
        return reply.verb in ("approve", "reject")

    def for_storage(self) -> Self:
        """Python clients have masked their arguments already. Those in other languages may not have."""
        revealed = sorted({*self.revealed, *names_of_secrets(self.action, self.arguments)})
        arguments = mask_arguments(self.arguments, revealed)
        hidden = [name for name, value in arguments.items() if value != self.arguments.get(name)]
        locked = sorted({*self.locked, *hidden})
        stored = self.model_copy(update={"arguments": arguments, "locked": locked, "revealed": revealed})
        return stored.model_copy(update={"masked": sorted(stored.unseen - set(self.omitted))})

    def with_masks(self) -> Self:
        reason = self.reason and mask_text(self.reason)
        effects = self.effects and Effects.model_validate(
            mask_effects(self.effects.model_dump(mode="json"), call_is_masked=bool(self.masked))
        )
        return with_parts(
            self, reason=reason, argument_schema=mask_schema(self.argument_schema), effects=effects
        )

    @classmethod
    def from_stored(cls, text: str) -> Self:
        fields = json.loads(text)
        fields["effects"] = fields.get("effects") and Effects.model_validate(fields["effects"])
        return cast(
            Self, cls.model_construct(**fields)
        )  # Checking a million values again would take seconds.

    def for_audit(self) -> dict[str, JsonValue]:
        apart = {"arguments", "argument_schema", "digest", "receiver", "objects"}
        apart |= set() if self.effects else {"effects"}
        shown = self.model_dump(mode="json", exclude=apart)
        return shown | {"arguments": self.arguments}
