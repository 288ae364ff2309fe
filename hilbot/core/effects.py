"""What a coding agent's call does, as its own machine worked it out. See `hilbot.effects`."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..effects import Effect, Words
from ..effects.prefixes import fits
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
    # If there are any, they hold all the findings. Only `effects_of` makes them, so they are not public.
    parts: SkipJsonSchema[tuple[Part, ...]] = ()
    folder: Text = Field(description="Where the call is made.")
    project: Text | None = None

    @property
    def names(self) -> frozenset[Effect]:
        return frozenset(finding.effect for finding in self.findings)


@dataclass(frozen=True)
class Cover:
    """What some rules and grants let through, between them."""

    effects: frozenset[Effect] = frozenset()
    prefixes: tuple[Words, ...] = ()

    def __or__(self, other: "Cover") -> "Cover":
        return Cover(self.effects | other.effects, self.prefixes + other.prefixes)

    def lacks(self, call: Effects) -> list[Finding]:
        """What the call does that this does not cover. It passes only if that is nothing."""
        needs = [need for part in call.parts for need in self._needs(part)] if call.parts else call.findings
        return [need for need in dict.fromkeys(needs) if need.effect not in self.effects - {"other"}]

    def _needs(self, part: Part) -> tuple[Finding, ...]:
        has_prefix = any(fits(part.words, prefix) for prefix in self.prefixes)
        return part.beyond_prefix if has_prefix else part.findings


_PLURALS = {"read": "reads", "edit": "edits", "check": "checks", "commit": "commits", "plan": "planning"}
_MOST_REASONS = 2


def in_words(effects: Iterable[Effect]) -> str:
    return " and ".join(_PLURALS.get(effect, effect) for effect in effects)


def reasons(findings: Iterable[Finding]) -> str:
    """In a few words. What is unknown comes first, as no press covers it."""
    ordered = sorted(findings, key=lambda finding: finding.effect != "other")
    whys = dict.fromkeys(finding.why or f"its effect is `{finding.effect}`" for finding in ordered)
    return "; ".join([*whys][:_MOST_REASONS])
