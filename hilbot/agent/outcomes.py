"""How a request ended, turned into what agent code gets: a decision or an error."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import JsonValue

from ..core.decision import Decision
from ..core.errors import InputTimeout, NotDelivered, RequestWithdrawn, RunStopped, SetupError
from ..core.protocol import RequestState
from ..core.results import Ending


@dataclass(frozen=True, kw_only=True, repr=False)
class ClaimedDecision(Decision[Any]):
    """An approval whose one use is held. It carries its token, so that any handler can report on it."""

    token: str
    patch: Mapping[str, JsonValue] = field(default_factory=dict)  # What an edit changed.


def has_ended(state: RequestState) -> bool:
    return state.decision is not None


def ending_of(state: RequestState) -> Ending:
    """Raises if nobody had the chance to answer: Slack never showed the request, or a stop ended it."""
    ending = state.decision
    assert ending is not None
    if ending.source == "stop" and state.kind != "approval":
        raise RunStopped(ending.comment or "")
    if ending.undelivered:
        error = NotDelivered if ending.outcome == "timed_out" else SetupError
        raise error(ending.comment or "Slack never showed the request. Run `hilbot doctor` to see why.")
    return ending


def decision_of(state: RequestState, *, replayed: bool) -> Decision[Any]:
    ending = ending_of(state)
    return Decision(
        kind=state.kind,
        outcome=ending.outcome,
        decided_at=datetime.fromtimestamp(ending.at, UTC),
        request_id=state.id,
        value=ending.value,
        edited=bool(state.patch),
        comment=ending.comment,
        by=tuple(person.id for person in ending.by),
        replayed=replayed,
        permalink=state.permalink,
        source=ending.source,
        rule=ending.rule,
        notes=tuple(ending.notes),
        advice=None if ending.outcome == "approved" else state.advice,
    )


def answer_of(decision: Decision[Any]) -> str:
    """For calls that return bare text, and so can only raise when there is none."""
    if decision.outcome == "timed_out":
        raise InputTimeout("Nobody answered in time.")
    if decision.outcome != "answered":
        why = f": {decision.comment}" if decision.comment else "."
        raise RequestWithdrawn(f"The request was withdrawn before anybody answered{why}")
    return str(decision.value)
