"""A stop is kept, and nothing of its run goes on after it. Nobody resumes a run."""

from tests.chaos.checker.reading import (
    Breaches,
    ending_of,
    events_of,
    is_owed,
    time_of,
)
from tests.chaos.evidence import PATIENCE_SECONDS, Evidence


def none_lost_or_invented(evidence: Evidence) -> Breaches:
    stops = _stops(evidence)
    asked = [
        (act, evidence.requests[act.request]["run_id"])
        for act in evidence.steering
        if act.wish == "stop run" and not act.guest
    ]
    for act, run in asked:
        stop, handled_by = stops.get(run), act.began + PATIENCE_SECONDS if act.typed else act.acknowledged
        if not is_owed(act, evidence) or (stop and act.typed and stop["person"]["id"] == act.person):
            continue
        if stop is None or time_of(stop) > handled_by:
            yield f"{act} did not stop {run}"
    for run, stop in stops.items():
        if (stop["person"]["id"], run) not in {(act.person, its_run) for act, its_run in asked}:
            yield f"{run} was stopped, and nobody with the right had asked for that"
    for request in evidence.requests.values():
        if ending_of(request, "source") != "stop":
            continue
        if request["run_id"] not in stops or ending_of(request, "outcome") == "approved":
            yield f"request {request['id']} names a stop that cannot have ended it so"


def nothing_goes_on(evidence: Evidence) -> Breaches:
    stops = _stops(evidence)
    for event in evidence.events:
        stop = stops.get(event["run_id"])
        if (
            stop
            and event["seq"] > stop["seq"]
            and event["kind"] in ("allow", "approve", "granted", "claimed")
        ):
            yield f"record {event['seq']} ({event['kind']}) follows the stop of {event['run_id']}"


def _stops(evidence: Evidence) -> dict[str, dict]:
    """The first of each run."""
    return {event["run_id"]: event for event in reversed(events_of(evidence, "stopped"))}
