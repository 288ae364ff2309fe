"""A stop is kept, nothing of its run goes on until it is resumed, and a note reaches the agent once."""

from tests.chaos.checker.reading import (
    Breaches,
    author_of,
    ending_of,
    entries_of,
    events_of,
    grouped,
    owed_steering,
    time_of,
)
from tests.chaos.evidence import PATIENCE_SECONDS, Act, Evidence


def none_lost_or_invented(evidence: Evidence) -> Breaches:
    yield from _as_asked(evidence, "stop", "stopped")
    stops = _firsts(evidence, "stopped")
    for request in evidence.requests.values():
        if ending_of(request, "source") != "stop":
            continue
        if request["run_id"] not in stops or ending_of(request, "outcome") == "approved":
            yield f"request {request['id']} names a stop that cannot have ended it so"


def resumed_as_asked(evidence: Evidence) -> Breaches:
    return _as_asked(evidence, "resume", "resumed")


def _as_asked(evidence: Evidence, verb: str, kind: str) -> Breaches:
    def run_of(act: Act) -> str:
        return evidence.requests[act.request]["run_id"]

    firsts, wish = _firsts(evidence, kind), f"{verb} run"
    for act in owed_steering(evidence):
        if act.wish != wish or act.guest:
            continue
        first = firsts.get(run_of(act))
        handled_by = act.began + PATIENCE_SECONDS if act.typed else act.acknowledged
        is_its_own = first and act.typed and author_of(first) == act.person
        if not is_its_own and (first is None or time_of(first) > handled_by):
            yield f"{act} did not {verb} {run_of(act)}"
    asked = {(act.person, run_of(act)) for act in evidence.steering if act.wish == wish and not act.guest}
    for event in events_of(evidence, kind):
        if (author_of(event), event["run_id"]) not in asked:
            yield f"{event['run_id']} was {kind}, and nobody with the right had asked for that"


def nothing_goes_on(evidence: Evidence) -> Breaches:
    """What was asked for before a stop stays void after a resume."""
    stopped, last_stop = set(), {}
    for event in evidence.events:
        run, kind = event["run_id"], event["kind"]
        if kind == "stopped":
            stopped.add(run)
            last_stop[run] = event["seq"]
        elif kind == "resumed":
            stopped.discard(run)
        elif run in last_stop and kind in ("allow", "approve", "edit", "granted", "claimed"):
            request = evidence.requests.get(event["request_id"])
            if run in stopped or (request and request["opened_seq"] < last_stop[run]):
                yield f"record {event['seq']} ({kind}) follows the stop of {run}"


def notes_given_once(evidence: Evidence) -> Breaches:
    """An agent that rejoins a decision is given its notes again, which is no second time."""
    told = grouped(events_of(evidence, "told"), lambda event: event["run_id"])
    typed = grouped(
        (act for act in owed_steering(evidence) if act.wish == "tell"),
        lambda act: evidence.requests[act.request]["run_id"],
    )
    carried = {entry["request"]: entry["notes"] for entry in entries_of(evidence, "noted")}
    carriers = grouped(carried, lambda request: evidence.requests[request]["run_id"])
    for run in sorted(told.keys() | typed.keys() | carriers.keys()):
        left = sorted(act.entered for act in typed[run])
        recorded = sorted(event["data"]["note"] for event in told[run])
        given = sorted(note for request in carriers[run] for note in carried[request])
        if not left == recorded == given:
            yield f"{run} was told {left}, its records have {recorded}, and its agent got {given}"


def _firsts(evidence: Evidence, kind: str) -> dict[str, dict]:
    """The first record of that kind in each run."""
    return {event["run_id"]: event for event in reversed(events_of(evidence, kind))}
