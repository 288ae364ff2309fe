"""Who may act on a request, how many must agree, and who is reminded."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, ConfigDict, GetCoreSchemaHandler

from .durations import seconds
from .errors import InvalidRequest, quoted

DURATIONS = ("remind_every", "escalate_after", "grant_for", "use_within")


class _LeftOut(tuple[str, ...]):
    """No names because none were given, as against a list that turned out to be empty."""

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(tuple[str, ...])  # For the default that OpenAPI shows.


ANY_MEMBER = _LeftOut()


@dataclass(frozen=True)
class Policy:
    """Who may decide. People are Slack member ids (`U…`), and groups are handles (`@oncall`) or ids.

    If `approvers` is left out, any full member who can see the card may. Those in `escalate_to` are
    mentioned after `escalate_after`, and may decide from then on.

    Args:
        approvers: Who may decide. An empty list is an error.
        quorum: How many different people must agree. One rejection is always enough.
        allow_self_approval: Let the run's requester approve.
        allow_guests: Let guests of the workspace decide.
        allow_external: Let people from other organisations decide.
        confirm: Ask "Are you sure?" after a click.
        remind_every: Seconds, or a timedelta, between reminders.
        escalate_after: Seconds, or a timedelta, until `escalate_to` are brought in.
        escalate_to: Who is brought in.
        grant_for: Seconds, or a timedelta, for which a person may let like calls through. The card has
            "Allow for a while" only if every policy in force has this, and a quorum of 1.
        use_within: Seconds, or a timedelta, after which an approval that was not claimed lapses.

    Example:
        Policy(approvers=["@finance"], quorum=2, remind_every=timedelta(hours=1))
    """

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid")

    # In storage and over HTTP, an empty list is how "left out" is written.
    approvers: Annotated[Sequence[str], AfterValidator(lambda names: names or ANY_MEMBER)] = ANY_MEMBER
    quorum: int = 1
    allow_self_approval: bool = False
    allow_guests: bool = False
    allow_external: bool = False
    confirm: bool = False
    remind_every: float | timedelta | None = None
    escalate_after: float | timedelta | None = None
    escalate_to: Sequence[str] = ()
    grant_for: float | timedelta | None = None
    use_within: float | timedelta | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.approvers, _LeftOut):
            object.__setattr__(self, "approvers", _names(self.approvers, "approvers"))
            if not self.approvers:
                raise InvalidRequest(
                    "approvers is empty. Name who may decide, or leave it out to let any full member."
                )
        object.__setattr__(self, "escalate_to", _names(self.escalate_to, "escalate_to"))
        for name in DURATIONS:
            object.__setattr__(self, name, seconds(getattr(self, name), name))
        for name in ("allow_self_approval", "allow_guests", "allow_external", "confirm"):
            # The string "false" is true, and would open the gate that it meant to shut.
            if not isinstance(getattr(self, name), bool):
                raise InvalidRequest(f"{name} must be True or False, not {quoted(getattr(self, name))}.")
        if isinstance(self.quorum, bool) or not isinstance(self.quorum, int) or self.quorum < 1:
            raise InvalidRequest(f"quorum must be a whole number from 1 up, not {quoted(self.quorum)}.")
        if self.quorum > sys.maxsize:
            raise InvalidRequest("quorum is more people than any workspace has. Lower it.")
        if (self.escalate_after is None) != (not self.escalate_to):
            raise InvalidRequest("escalate_after and escalate_to go together. Give both or neither.")


def _names(given: Sequence[str], field: str) -> tuple[str, ...]:
    names: list[Any] = list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise InvalidRequest(
            f'{field} takes Slack member ids and group handles, such as ["U012AB", "@oncall"].'
        )
    return tuple(dict.fromkeys(name.strip() for name in names))
