"""What a coding agent's call does. Whatever is not known here is `other`, and goes to a person.

`tools`, `shell`, `project` and `repository` look at the disk of the agent's machine. The rest is pure.
The hook imports this on every call: keep it to the standard library.
"""

from typing import Literal, NamedTuple

Effect = Literal["read", "edit", "check", "commit", "plan", "web", "other"]
Words = tuple[str, ...]

_LONGEST_NAME = 60


class Finding(NamedTuple):
    effect: Effect
    why: str  # It quotes the call, so it is masked and escaped as the call is.


class Part(NamedTuple):
    """One simple command of a shell line."""

    words: Words
    folder: str | None  # None if that depends on whether a `cd` works.
    findings: tuple[Finding, ...]
    # Those of them that the words do not show, or that no prefix vouches for: a redirection, a variable,
    # a secret, a path outside the project. They need cover of their own when a prefix covers the rest.
    beyond_prefix: tuple[Finding, ...]


class Judgement(NamedTuple):
    findings: tuple[Finding, ...]  # Never empty.
    parts: tuple[Part, ...] = ()  # If there are any, they hold all the findings.

    @property
    def effects(self) -> frozenset[Effect]:
        return frozenset(finding.effect for finding in self.findings)


class Unknown(Exception):
    """The call cannot be followed any further. The message says why."""


def quoted(name: str) -> str:
    return f"`{name}`" if len(name) <= _LONGEST_NAME else f"`{name[:_LONGEST_NAME]}…`"
