"""What each kind of request must say for itself."""

from abc import ABC, abstractmethod
from typing import Self

from pydantic import JsonValue

from ..actions import Action
from ..decision import Outcome
from ..replies import ParsedReply
from ..wire import Input


class Kind(Input, ABC):
    """A request's content, and how replies to it are read. `behavior` has what then happens."""

    @abstractmethod
    def read_reply(self, reply: ParsedReply) -> Action | None:
        """What a typed reply asks for, or None if that is not clear."""

    @abstractmethod
    def reply_hint(self, number: int) -> str:
        """How to answer card `number`, for someone whose reply was not clear."""

    @abstractmethod
    def is_meant_to_decide(self, reply: ParsedReply) -> bool:
        """Whether it is clearly no chat, so that its writer must be told if it came too late."""

    @property
    def is_coding_agents(self) -> bool:
        return False

    @property
    def takes_votes(self) -> bool:
        """Whether a quorum can hold."""
        return False

    @property
    def bars_requester(self) -> bool:
        """Whether deciding this means approving, which a run's requester may not do."""
        return False

    @property
    def must_be_read_in_full(self) -> bool:
        """Whether a card that cannot hold all of it withholds its yes until the rest is in the thread."""
        return False

    @property
    def has_card_for_each_revision(self) -> bool:
        return False

    @property
    def action_name(self) -> str | None:
        """What an operator's `action` pattern is matched against."""
        return None

    def is_option(self, text: str) -> bool:
        """Whether the whole of `text` is one of the offered answers."""
        return False

    def read_position(self, text: str) -> Action | None:
        """What a number asks for, on a card that numbers its choices."""
        return None

    @property
    def takes_any_text(self) -> bool:
        """Whether a reply is passed on as it stands, so that none of it may be dropped."""
        return False

    def doubtful_words(self, reply: ParsedReply) -> str | None:
        """The words of a reply that could mean something else, so that their writer is asked."""
        return None

    def doubt_question(self, words: str) -> str:
        """What the writer of doubtful words is asked."""
        return ""

    def meanings(self, words: str) -> dict[str, Action]:
        """What doubtful words could mean, by the verb of the button that says so."""
        return {}

    def outcome_word(self, outcome: Outcome) -> str:
        return outcome

    def for_storage(self) -> Self:
        """The content with an approval's arguments masked, as rules and keys see them."""
        return self

    @abstractmethod
    def with_masks(self) -> Self:
        """The content with all its other text masked too. Names that must match exactly stay."""

    def returned(self) -> list[tuple[str, JsonValue]]:
        """The values that the agent may get back, each with its place. See `sealing`."""
        return []

    @classmethod
    def from_stored(cls, text: str) -> Self:
        """From the JSON of large content, which was checked when it came."""
        return cls.model_validate_json(text, extra="ignore")

    def for_audit(self) -> dict[str, JsonValue]:
        """The content as the person saw it."""
        return self.model_dump(mode="json")
