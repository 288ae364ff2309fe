"""What each kind's view must say for itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from ...core.actions import Action
from ...core.forms import Errors, Raw
from ...core.kinds import Content, FormField
from ...core.request import CardState, Request
from ...core.results import Ending
from .blocks import Block, Fitted, leaf, one_line, paragraph
from .inputs import draw_note_field, number_fields
from .markdown import draw_markdown

C = TypeVar("C", bound=Content)

_OUTCOMES = {
    "answered": "✅ Answered",
    "approved": "✅ Approved",
    "rejected": "🚫 Rejected",
    "timed_out": "⌛ Timed out",
    "withdrawn": "➖ Withdrawn",
}


@dataclass(frozen=True)
class PlannedFile:
    """A card is drawn many times and its file is written once, so the text is made only when it is sent."""

    suffix: str  # The end of its name.
    write: Callable[[], str]


@dataclass(frozen=True)
class Body:
    shown: Fitted
    controls: list[Block]
    files: Sequence[PlannedFile] = ()  # For what was cut. With none, the view's whole text is the one file.


class Dialog(ABC):
    """The inside of a modal: its fields, and what submitting them does."""

    # Whether its fields still mean the same after the request has been revised.
    outlasts_revisions: ClassVar[bool] = False
    blank: ClassVar[str | None] = None  # What an input that is left empty gives.

    @abstractmethod
    def fields(self) -> dict[str, FormField]:
        """By block id."""

    @abstractmethod
    def blocks(self) -> list[Block]: ...

    @abstractmethod
    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        """`entered` and the errors are by field name."""


@dataclass
class NoteDialog(Dialog):
    """One box for the person's own words, which go to the agent with a refusal."""

    name: str
    refusal: Callable[[str], Action]
    heading: Sequence[Block] = ()

    outlasts_revisions = True
    blank = ""

    def fields(self) -> dict[str, FormField]:
        label, hint = self.name.capitalize(), "The agent will read this."
        return number_fields([FormField(name=self.name, label=label, type="text", hint=hint)])

    def blocks(self) -> list[Block]:
        return [*self.heading, *(draw_note_field(*entry) for entry in self.fields().items())]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        return self.refusal(str(entered.get(self.name, "")).strip()), {}


@dataclass(frozen=True)
class View(ABC, Generic[C]):
    request: Request
    content: C

    label: ClassVar[str]

    @abstractmethod
    def body(self, budget: int, *, compact: bool) -> Body:
        """What is asked, in about `budget` characters, and its controls.

        This may depend on the request's revision, but never on votes or the outcome. So whether a card
        needs a file cannot change under the people who are reading it.
        """

    @abstractmethod
    def whole_text(self) -> str:
        """Everything that the card would show if it had the room, masked."""

    @abstractmethod
    def in_full(self, revision: int) -> Fitted | None:
        """What is asked exactly as it was written, masked, or None if that revision is no longer kept."""

    @abstractmethod
    def summary(self, limit: int) -> str:
        """What is asked, masked and in plain words on one line. It is not escaped."""

    @abstractmethod
    def typing_hint(self, state: CardState) -> str:
        """How to answer by typing, as mrkdwn."""

    @abstractmethod
    def after_deadline(self) -> str | None:
        """What a time-out would lead to."""

    def controls(self, body: Body, state: CardState) -> list[Block]:
        return body.controls

    def heading_details(self) -> list[str]:
        return []

    def progress(self) -> list[Block]:
        """Rich text for the votes so far, or the commands being carried out."""
        return []

    def short_progress(self) -> str | None:
        """The same for a list, in the bot's own words."""
        return None

    def outcome_words(self, ending: Ending) -> str:
        return _OUTCOMES[ending.outcome]

    def result(self, ending: Ending, budget: int) -> list[Block]:
        """Rich text for the value with which the request ended."""
        return []

    def dialog(self, verb: str) -> Dialog | None:
        return None


def draw_prompt(text: str, budget: int) -> Fitted:
    # Without the bar, a prompt could be laid out as an audit line or as this card's outcome.
    drawn = draw_markdown(text, budget, quoted=True, tables=True)
    return drawn if drawn.elements else Fitted(paragraph(leaf("(empty)", "italic")), drawn.cut)


def titled(heading: str, text: str) -> str:
    return f"\n\n{heading}:\n{text}" if text else ""


def name_default(default: str | None) -> str | None:
    return None if default is None else f"The default is “{one_line(default, 100)}”."
