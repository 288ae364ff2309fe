"""What a person can do to a request, whichever way they did it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from .audit import person_facts
from .people import Person
from .policy import Policy

# What a person chooses in "Allow for a while".


@dataclass(frozen=True)
class Terms:
    """Every argument that is not named here stays pinned."""

    seconds: float
    unpinned: frozenset[str] = frozenset()
    prefixes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By a shell argument's name.
    uses: int | None = None
    of_effects: bool = False


ONE_PRESS = Terms(0, of_effects=True)  # "Allow edits for 1h": the request says which effects, and how long.


Via = Literal["button", "modal", "reply"]


@dataclass(frozen=True)
class Answer:
    value: JsonValue  # Free text, a choice, or a form's checked values.


@dataclass(frozen=True)
class Choose:
    index: int


@dataclass(frozen=True)
class Approve:
    comment: str | None = None
    patch: dict[str, JsonValue] = field(default_factory=dict)
    terms: Terms | None = None  # Of the grant that comes with it.


@dataclass(frozen=True)
class Reject:
    comment: str | None = None


@dataclass(frozen=True)
class Order:
    """A supervisor command."""

    text: str


@dataclass(frozen=True)
class Begin:
    """Opening a modal. It decides nothing, and spares a refused person the typing."""

    verb: str


@dataclass(frozen=True)
class Confirm:
    """Saying which of its kind's `meanings` a held reply has."""

    reply: str
    meaning: str


@dataclass(frozen=True)
class StopRun:
    """Stopping the run that the request belongs to."""


@dataclass(frozen=True)
class Revoke:
    """Ending the grant that came with the request's approval."""


Action = StopRun | Revoke | Answer | Choose | Approve | Reject | Order | Begin | Confirm


@dataclass(frozen=True)
class EditReview:
    """What the operator's rules make of the edited call. An `allow` has no say in it."""

    refusal: str | None = None
    policies: list[Policy] = field(default_factory=list)  # Empty if no more of them match than before.
    policy_names: list[str] = field(default_factory=list)
    doubt: str | None = None
    names: dict[str, str] = field(default_factory=dict)  # Of those whom `policies` name, by id.


@dataclass(frozen=True)
class Attempt:
    person: Person
    action: Action
    via: Via
    revision: int | None  # The revision that the person saw. None for a reply typed before it was shown.
    at: float  # On Slack's clock.
    review: EditReview = field(default_factory=EditReview)  # Of an edit.
    doubt: str | None = None  # The words of a reply that could mean something else.
    on_new_card: bool = False  # It is a press on a card that had only just appeared.
    is_double_tap: bool = False  # It is that, and its person has just decided another card.

    @property
    def facts(self) -> dict[str, str]:
        """For the audit record."""
        return person_facts(self.person.full_name, self.at if self.via == "reply" else None)

    @property
    def approves(self) -> bool:
        return isinstance(self.action, Approve) or self.action in (Begin("edit"), Begin("grant"))

    @property
    def may_let_agent_act(self) -> bool:
        """A choice may be a yes, whatever it is called."""
        return isinstance(self.action, Approve | Choose) or self.action in (Answer(True), Order("continue"))

    @property
    def name(self) -> str:
        """What was tried, as the audit record words it."""
        match self.action:
            case Order(text):
                return text
            case Begin(verb):
                return {"note": "reject", "fill": "input", "stop_note": "stop"}.get(verb, verb)
            case Approve(patch=patch, terms=terms):
                return "edit" if patch else "grant" if terms else "approve"
            case Reject():
                return "reject"
        return "input"
