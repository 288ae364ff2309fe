"""An erasure takes all that it was asked to, or says what it left, and takes nothing else."""

from tests.chaos.checker.reading import Breaches, events_of, grouped, label_of, time_of
from tests.chaos.evidence import Evidence
from tests.chaos.jobs import label_in


def nothing_left(evidence: Evidence) -> Breaches:
    by_run = grouped(evidence.requests.values(), lambda request: request["run_id"])
    records = grouped(evidence.events, lambda event: event["request_id"])
    for erasure in evidence.erasures:
        if not erasure.is_finished:
            yield f"the erasure of {erasure.run} exited with {erasure.code}: {erasure.output}"
            continue
        kept = [request for request in by_run[erasure.run] if not request.get("erased")]
        for request in kept:
            # A dead agent's last call can reach the store late, as through a frozen bot.
            is_newer = all(time_of(event) > erasure.began for event in records[request["id"]])
            if not is_newer and (erasure.code == 0 or request["id"] not in erasure.output):
                yield f"request {request['id']} outlived its erasure, which said: {erasure.output}"
        for job in set(erasure.jobs) - {label_in(label_of(request)).job for request in kept}:
            if places := evidence.traces.get(job):
                yield f"job {job} was erased, and is still named in {places}"
    for name, request in evidence.requests.items():
        for event in records[name] if request.get("erased") else ():
            if not event.get("erased"):
                yield f"record {event['seq']} ({event['kind']}) outlived its request {name}"


def nothing_else_taken(evidence: Evidence) -> Breaches:
    runs = {erasure.run for erasure in evidence.erasures}
    for name, request in evidence.requests.items():
        if request.get("erased") and request["run_id"] not in runs:
            yield f"request {name} was erased, and nobody had asked for that"
    ranges = [pair for event in events_of(evidence, "erased") for pair in event["data"]["records"]]
    listed = {seq for first, last in ranges for seq in range(first, last + 1)}
    for event in evidence.events:
        request = evidence.requests.get(event["request_id"])
        is_due = request.get("erased") if request else event["run_id"] in runs
        if event.get("erased") and not is_due:
            yield f"record {event['seq']} was erased, and nobody had asked for that"
        if bool(event.get("erased")) != (event["seq"] in listed):
            yield f"record {event['seq']} and the erasure records disagree on whether it is blank"


def guards_stay(evidence: Evidence) -> Breaches:
    same_call = grouped(evidence.requests.values(), _call)
    for name, request in evidence.requests.items():
        if not request.get("erased"):
            continue
        if request["run_id"] not in evidence.guarded_runs:
            yield f"request {name} was erased, and its run no longer knows who may steer it"
        ending, is_call = request["ending"], request["content"]["kind"] == "approval"
        is_rejected = is_call and ending["outcome"] == "rejected" and ending["source"] == "person"
        # Approving the same call later clears its rejections.
        if is_rejected and len(same_call[_call(request)]) == 1 and name not in evidence.rejections:
            yield f"request {name} was erased, and a grant could now cover the call that was rejected"


def _call(request: dict) -> str:
    return repr([request["run_id"], request["content"].get("arguments")])


def keys_stay_spent(evidence: Evidence) -> Breaches:
    for name, request in evidence.requests.items():
        answer = evidence.asked_again.get(name, "never tried")
        if request.get("erased") and request["key"] and not answer.startswith("Conflict"):
            yield f"request {name} was erased, and asking with its key gave: {answer}"
