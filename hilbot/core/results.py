"""How a request ended, and how the work that it released was claimed and went."""

from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from .decision import Outcome, Source
from .files import FileInfo
from .people import Who
from .wire import Id, Input, Output, Text

CommandKind = Literal["continue", "retry", "store", "tool", "stop", "unknown", "empty"]


class Ending(Output):
    outcome: Outcome
    at: float
    value: JsonValue = None
    comment: str | None = None
    by: list[Who] = Field(default_factory=list)
    undelivered: bool = Field(default=False, description="Slack never showed it, and `comment` says why.")
    source: Source | None = Field(default=None, description="What decided. Null if nothing did.")
    notes: list[str] = Field(
        default_factory=list, description="What people have told the run. Needs `takes_notes`."
    )
    rule: str | None = Field(default=None, description="The name of the rule or grant that decided.")
    lapsed: bool = Field(default=False, description="It was approved, and not used while that held.")
    already_ran: bool = Field(default=False, description="Withdrawn, as an earlier attempt then succeeded.")

    @model_validator(mode="after")
    def _names_its_source(self) -> Self:
        """Also for the endings that an earlier release stored or sent."""
        if self.source is None and self.by:
            self.source = "person"
        return self


class Use(Output):
    """The one call that an approval released."""

    token: str
    status: Literal["claimed", "succeeded", "failed", "unknown"] = "claimed"


class CommandEntry(Output):
    """A supervisor command. `by` is null when it is a time-out's default."""

    number: int
    kind: CommandKind
    text: str
    by: Who | None
    status: Literal["queued", "running", "done"] = "queued"
    token: str | None = None
    result: str | None = Field(default=None, description="Set when the hub, not the agent, carried it out.")
    attachments: list[FileInfo] = Field(default_factory=list, description="The files that came with a retry.")


class Claim(Input):
    """Takes an approval or a supervisor command, for one use. Only the first `token` gets it."""

    token: Id
    command: int | None = Field(default=None, description="The supervisor command's number.")


class Result(Claim):
    """How the claimed work ended."""

    status: Literal["succeeded", "failed", "unknown", "abandoned"] = Field(
        description="`abandoned` gives up an approval whose call never began. It lapses."
    )
    detail: Text = ""
    output: Text | None = Field(default=None, description="A retry's new output.")
