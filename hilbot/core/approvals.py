"""An approval that was not used while it held."""

from dataclasses import dataclass, replace
from typing import Any

from . import stops
from .calls import Call
from .change import Change
from .decision import Outcome
from .durations import seconds
from .request import Request
from .rules import Matches, Rulebook
from .rulings import choose


@dataclass(frozen=True)
class Void:
    """Why an approval no longer holds, and what its agent gets in its place."""

    reason: str | None
    outcome: Outcome = "timed_out"
    stop: stops.Stop | None = None
    rule: str | None = None  # The `deny` that forbids the call.
    already_ran: bool = False


TOO_LATE = Void("The approval was not used in the time that its policy allows.")
GRANT_ENDED = Void("The grant that approved it ended before it was used.")
ABANDONED = Void("The agent gave up before it made the call.", "withdrawn")
CUT_OFF = Void("An operator cancelled this agent's approvals, or revoked its token.", "withdrawn")
ALREADY_RAN = Void("An earlier attempt at this call has now succeeded.", "withdrawn", already_ran=True)


def is_too_late(request: Request, now: float) -> bool:
    limits = [limit for each in request.policies or request.would_ask if (limit := seconds(each.use_within))]
    return request.ending is not None and bool(limits) and now > request.ending.at + min(limits)


def by_rules(request: Request, rulebook: Rulebook, call: Call, now: float) -> Void | None:
    """What these rules hold against an approval. `call` is what it would release, so after any edit.

    The rules judge it as of when it was asked for. Only a `deny` also judges it as of `now`.
    """
    if rulebook.denies_by_time and (why := _by_denies(request, rulebook.match(replace(call, at=now)))):
        return why
    matches = rulebook.match(call)
    if why := _by_denies(request, matches):
        return why
    ruling, ending = choose(matches), request.ending
    if ending is not None and ending.source == "rule":
        own = (rule for rule in rulebook.rules if (rule.kind, rule.name) == ("allow", ending.rule))
        if ruling is None or not (ruling.rule == ending.rule or any(rule.test(call) is True for rule in own)):
            return Void(f"The rule “{ending.rule}” no longer allows it.")
    return None


def _by_denies(request: Request, matches: Matches) -> Void | None:
    ruling = choose(matches)
    if ruling is not None and ruling.outcome == "rejected":
        return Void(ruling.comment, "rejected", rule=ruling.rule)
    # A rule cannot read a masked value, so a person must judge it, with the warning in view.
    if matches.warning not in (None, request.doubt):
        return Void(f"It must be asked again. {matches.warning}")
    return None


def has_lapsed(request: Request) -> bool:
    return request.ending is not None and request.ending.lapsed


def take_back(change: Change, why: Void) -> None:
    """The decision to approve stays in the record."""
    closed = change.request.closed
    if (stop := why.stop) is not None:
        change.record("HIL_EXECUTION", "voided", stop.by.person, detail=stop.reason or "", stop=stop.seq)
        stops.end(change, stop, closed)
    else:
        denial: dict[str, Any] = {"source": "rule", "rule": why.rule} if why.rule else {}
        untracked: dict[str, Any] = {} if change.request.awaits_claim else {"untracked": True}
        change.record("HIL_EXECUTION", "lapsed", detail=why.reason, **denial, **untracked)
        change.end(
            why.outcome,
            slack_time=closed,
            comment=why.reason,
            lapsed=True,
            already_ran=why.already_ran,
            **denial,
        )
