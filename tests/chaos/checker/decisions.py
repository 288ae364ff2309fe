"""People's decisions are kept as they were made, and agents act on just those."""

import json
import math

from tests.chaos.checker.reading import (
    Breaches,
    decision_events,
    ending_of,
    entries_of,
    events_of,
    final_events,
    grouped,
    is_final,
    label_of,
    repeated,
    time_of,
    was_taken_back,
)
from tests.chaos.evidence import PATIENCE_SECONDS, Act, Evidence, turns_away
from tests.chaos.jobs import label_in

_ENDS = {
    "approve": "approved",
    "edit": "approved",
    "reject": "rejected",
    "stop": "rejected",
    "allow": "approved",
    "deny": "rejected",
}


def none_lost(evidence: Evidence) -> Breaches:
    recorded = {_act_of(event) for event in decision_events(evidence) if event["person"]}
    acts = {act.person: act for act in evidence.acts + evidence.steering}
    finals = final_events(evidence)
    for act in evidence.acts:
        owed = act.typed or act.acknowledged is not None  # A reply stays in the thread, to be read back.
        if owed and (act.person, act.request) not in recorded and not any(map(turns_away, act.notices)):
            request = evidence.requests.get(act.request)
            if request is None or not _came_too_late(act, _as_first_ended(request, finals), acts):
                yield f"{act} left no record"


def _as_first_ended(request: dict, finals: dict[str, dict]) -> dict:
    if not was_taken_back(request, finals):
        return request
    final = finals[request["id"]]
    by = [final["person"]] if final["person"] else []
    return request | {"ending": request["ending"] | {"outcome": "approved", "at": time_of(final), "by": by}}


def _in_words(value: str | dict | None) -> str | None:
    """A form's values, as an act's wish has them."""
    return json.dumps(value, sort_keys=True) if isinstance(value, dict) else value


def _act_of(event: dict) -> tuple[str, str]:
    return event["person"]["id"], event["request_id"]


def _came_too_late(act: Act, request: dict, acts: dict[str, Act]) -> bool:
    ending, deadline = request["ending"], request["deadline"]
    if ending is None:
        return False
    handled_by = act.acknowledged or act.began + PATIENCE_SECONDS
    if ending["outcome"] == "timed_out" and not ending["undelivered"]:
        # A reply counts from when it was typed. A second covers its way to the sandbox.
        return deadline <= (act.began + 1 if act.typed else handled_by)
    if act.typed and ending.get("source") == "stop" and ending["at"] <= act.began + PATIENCE_SECONDS:
        return True  # The Stop run button does not wait for replies to be read back.
    deciders = [acts[person["id"]] for person in ending["by"] if person["id"] in acts]
    if act.typed and deciders and all(decider.began < act.began + 1 for decider in deciders):
        return True  # Replies that are read back late still count in the order in which they were typed.
    return min(ending["at"], deadline or ending["at"]) <= handled_by


def none_doubled(evidence: Evidence) -> Breaches:
    counted = [event for event in decision_events(evidence) if event["kind"] != "refused"]
    for person, request in repeated(_act_of(event) for event in counted if event["person"]):
        yield f"one action of {person} counted more than once for request {request}"
    for request in repeated(event["request_id"] for event in counted if is_final(event)):
        yield f"request {request} was decided more than once"
    # Asking again under a key opens a new request only if the last was used, lapsed or never shown,
    # or if a stop ended it that has since been lifted.
    unused = [request for request in evidence.requests.values() if not request["use"]]
    live = [r for r in unused if not ending_of(r, "undelivered") and not ending_of(r, "lapsed")]
    resumed = {event["run_id"] for event in events_of(evidence, "resumed")}
    live = [r for r in live if r["run_id"] not in resumed or ending_of(r, "source") != "stop"]
    for label in repeated(map(label_of, live)):
        yield f"{label} was opened more than once"


def none_invented(evidence: Evidence) -> Breaches:
    """What a rule, a grant or a stop decided is judged in `rulings` and `stops`."""
    acts = {(act.person, act.request): act for act in evidence.acts if not act.guest}
    for event in decision_events(evidence):
        if event["person"] and event["kind"] != "refused" and event["data"].get("source") != "stop":
            act, data = acts.get(_act_of(event)), event["data"]
            recorded = (
                event["request_id"],
                data.get("command") or _in_words(data.get("value")) or event["kind"],
            )
            if act is None or (act.request, act.wish) != recorded:
                yield f"record {event['seq']} says {recorded}, but the action was {act}"
    finals = final_events(evidence)
    for request in evidence.requests.values():
        if (ending := request["ending"]) is None or ending.get("source") == "stop" or ending.get("lapsed"):
            continue
        outcome, final = ending["outcome"], finals.get(request["id"])
        if ending.get("source") in ("rule", "grant"):
            if final is None or (_ENDS.get(final["kind"]), final["data"].get("source")) != (
                outcome,
                ending["source"],
            ):
                yield f"request {request['id']} is {outcome} with no card, and no record says so"
            continue
        people = {person["id"] for person in ending["by"]}
        wishes = [act.wish for name in people if (act := acts.get((name, request["id"])))]
        agreeing = sum(_ENDS.get(wish, "answered") == outcome for wish in wishes)
        quorum = evidence.jobs[label_in(label_of(request)).job].quorum
        if agreeing < {"approved": quorum, "answered": 1, "rejected": 1}.get(outcome, 0):
            yield f"request {request['id']} is {outcome}, but its deciders wished {wishes}"
        elif outcome == "answered" and wishes not in (["continue"], [_in_words(ending["value"])]):
            yield f"request {request['id']} has the answer {ending['value']!r}, but {wishes} was given"
        elif final is None or (final["person"] and final["person"]["id"] not in people):
            yield f"request {request['id']} is {outcome}, and no record says so"


def presses_exact(evidence: Evidence) -> Breaches:
    """A press on a shared card counts for all the calls that it was meant for and that were open, or none."""
    votes = [e for e in decision_events(evidence) if e["person"] and e["kind"] in ("approve", "reject")]
    by_person, finals = grouped(votes, lambda event: event["person"]["id"]), final_events(evidence)
    for person, acts in grouped((act for act in evidence.acts if act.row), lambda act: act.person).items():
        if not (counted := by_person[person]):
            continue
        shown, decided = {act.request for act in acts}, {event["request_id"] for event in counted}
        for request in sorted(decided - shown):
            yield f"the press of {person} decided request {request}, which its card did not show"
        # A deadline closes a call at once, though its timer may record that only after the press.
        judged_at = acts[0].began + 1 if acts[0].typed else time_of(counted[0])
        for request in sorted(shown - decided):
            has_ended = request in finals and finals[request]["seq"] < counted[0]["seq"]
            deadline = evidence.requests.get(request, {}).get("deadline") or math.inf
            if not has_ended and deadline >= judged_at:
                yield f"the press of {person} left out request {request}, which was open"


def agents_received_the_store(evidence: Evidence) -> Breaches:
    by_label = grouped(evidence.requests.values(), label_of)
    for entry in entries_of(evidence, "received"):
        told = {name: entry[name] for name in ("request", "outcome", "value", "by") if name in entry}
        stored = [_as_received(request) for request in by_label[entry["label"]]]
        if not any(told.items() <= one.items() for one in stored):
            yield f"{entry['label']} received {told}, but the store has {stored}"
    finished = {entry["job"] for entry in entries_of(evidence, "finished")}
    finished.update(evidence.skipped)
    for job in evidence.jobs:
        if job.number not in finished:
            yield f"job {job.number} never finished"
    for request in evidence.requests.values():
        if request["ending"] is None:
            yield f"request {request['id']} ({label_of(request)}) is still open"


def _as_received(request: dict) -> dict:
    return {
        "request": request["id"],
        "outcome": "undelivered" if ending_of(request, "undelivered") else ending_of(request, "outcome"),
        "value": ending_of(request, "value"),
        "by": [person["id"] for person in ending_of(request, "by") or ()],
    }


def calls_ran_once(evidence: Evidence) -> Breaches:
    by_label = grouped(evidence.requests.values(), label_of)
    approvals = grouped(
        (a for a in evidence.acts if a.wish in ("approve", "edit") and not a.guest), lambda a: a.request
    )
    paid = grouped(entries_of(evidence, "paid"), lambda entry: entry["label"])
    for label, runs in paid.items():
        if len(runs) > 1:
            yield f"the guarded call of {label} ran {len(runs)} times"
        approved = [request for request in by_label[label] if ending_of(request, "outcome") == "approved"]
        given = sum(act.began < runs[0]["at"] for request in approved for act in approvals[request["id"]])
        needs_nobody = any(ending_of(request, "source") in ("rule", "grant") for request in approved)
        if given < evidence.jobs[label_in(label).job].quorum and not needs_nobody:
            yield f"the guarded call of {label} ran without approval"
        if not any(request["use"] for request in approved):
            yield f"the guarded call of {label} ran without a claim"
    for request in evidence.requests.values():
        if request["use"] and request["use"]["status"] == "succeeded" and label_of(request) not in paid:
            yield f"the guarded call of {label_of(request)} is said to have succeeded, and never ran"
    for person in repeated(entry["person"] for entry in entries_of(evidence, "commanded")):
        yield f"the supervisor command of {person} ran more than once"
