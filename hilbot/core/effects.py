"""What a coding agent's call does, as its own machine worked it out. See `hilbot.effects`."""

from pydantic import Field

from ..effects import Effect
from .wire import Input, Text


class Finding(Input):
    effect: Effect
    why: Text = Field(default="", description="A few words for the card.")


class Part(Input):
    """One simple command of a shell line."""

    words: tuple[Text, ...] = Field(min_length=1)
    folder: Text | None = None
    findings: tuple[Finding, ...] = Field(min_length=1)
    beyond_prefix: tuple[Finding, ...] = Field(
        default=(), description="Those of its findings that no `command` prefix vouches for."
    )


class Effects(Input):
    findings: tuple[Finding, ...] = Field(min_length=1)
    parts: tuple[Part, ...] = Field(default=(), description="If there are any, they hold all the findings.")
    folder: Text = Field(description="Where the call is made.")
    project: Text | None = None

    @property
    def names(self) -> frozenset[Effect]:
        return frozenset(finding.effect for finding in self.findings)
