"""Words that Slack, the commands and the reports share."""

import json
from typing import NamedTuple

from .masking import visible

# Counts and values, as cards, audit records and commands write them.


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def literal(value: object, indent: int | None = None) -> str:
    """JSON, in which "1" differs from 1 and a newline cannot start a line. It does not mask."""
    return visible(json.dumps(value, ensure_ascii=False, indent=indent))


# What became of an approved call, in words. Cards, audit lines, the list and the report all use these.


class Words(NamedTuple):
    sentence: str  # With no full stop at its end.
    brief: str = ""  # Beside a call on a shared card.
    of_several: str = ""  # Of the calls that take the place of {}.
    evidence: str = ""  # How the record knows, to be followed by a time.


# By the kind of the event, and then by the results that no one event stands for.
CALL_WORDS = {
    "claimed": Words(
        "The agent has started the call",
        "started",
        evidence="The agent has not reported back, and the call may have run. It started",
    ),
    "succeeded": Words("The call succeeded", "succeeded", "{} succeeded.", "The agent reported success"),
    "failed": Words("The call failed", "failed", "{} failed.", "The agent reported a failure"),
    "unknown": Words(
        "The call may have run. Its result is not known",
        "may have run",
        "{} may have run. The results are not known.",
        "It may have run. The agent reported an interruption",
    ),
    "lapsed": Words(
        "The approval lapsed before the agent had used it",
        "lapsed",
        "The approvals of {} lapsed before the agent had used them.",
        "The unused approval lapsed",
    ),
    "voided": Words(
        "A stop voided the approval before the agent had claimed it",
        of_several="A stop voided {} before the agent had claimed them.",
        evidence="A stop voided the unused approval",
    ),
    "cancelled": Words(
        "The operator cancelled the approval before the agent had claimed it",
        evidence="The operator cancelled the unused approval",
    ),
    "unclaimed": Words(
        "The call had not run, and the agent had not come for its approval",
        evidence="The agent had not come for its approval",
    ),
    "never_ran": Words("The call never ran", "never ran"),
    "not_tracked": Words("Whether the call ran is not tracked"),
}
