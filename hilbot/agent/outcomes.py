"""How a request ended, turned into what agent code gets: a decision or an error."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import JsonValue

from ..core.decision import Decision
from ..core.errors import InputTimeout, NotDelivered, RequestWithdrawn, RunStopped, SetupError
from ..core.protocol import RequestState
from ..core.results import Ending, Result
from .connection.client import Client

log = logging.getLogger("hilbot")

REPORT_SECONDS = 10
_reports_under_way: set[asyncio.Task[None]] = set()  # A loop holds its tasks only weakly.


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


async def report_quietly(client: Client, request_id: str, result: Result) -> None:
    """Record how claimed work ended, even under cancellation, without ever hiding that work's own end."""

    async def send() -> None:
        try:
            async with asyncio.timeout(REPORT_SECONDS):
                await client.report(request_id, result)
        except Exception as error:
            log.warning("Could not record that request %s ended as %s: %r", request_id, result.status, error)

    task = asyncio.create_task(send())
    _reports_under_way.add(task)
    task.add_done_callback(_reports_under_way.discard)
    await asyncio.shield(task)
