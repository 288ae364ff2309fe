"""The promises, as rules over the evidence. They use none of the bot's code."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from tests.chaos.evidence import PATIENCE_SECONDS, Act, Evidence, turns_away
from tests.chaos.jobs import label_in

Breaches = Iterator[str]

_ENDS = {"approve": "approved", "reject": "rejected", "stop": "rejected"}
_WORDS = {"timed_out": "Timed out", "answered": "Answered", "approved": "Approved", "rejected": "Rejected"}
_SUPERVISION_WORDS = {"answered": "Continued", "rejected": "Stopped"}


def none_lost(evidence: Evidence) -> Breaches:
    recorded = {event["person"]["id"] for event in _decisions(evidence) if event["person"]}
    acts = {act.person: act for act in evidence.acts}
    for act in evidence.acts:
        owed = act.typed or act.acknowledged is not None  # A reply stays in the thread, to be read back.
        if owed and act.person not in recorded and not any(map(turns_away, act.notices)):
            request = evidence.requests.get(act.request)
            if request is None or not _came_too_late(act, request, acts):
                yield f"{act} left no record"


def _came_too_late(act: Act, request: dict, acts: dict[str, Act]) -> bool:
    ending, deadline = request["ending"], request["deadline"]
    if ending is None:
        return False
    handled_by = act.acknowledged or act.began + PATIENCE_SECONDS
    if ending["outcome"] == "timed_out" and not ending["undelivered"]:
        # A reply counts from when it was typed. A second covers its way to the sandbox.
        return deadline <= (act.began + 1 if act.typed else handled_by)
    deciders = [acts[person["id"]] for person in ending["by"] if person["id"] in acts]
    if act.typed and deciders and all(decider.began < act.began + 1 for decider in deciders):
        return True  # Replies that are read back late still count in the order in which they were typed.
    return min(ending["at"], deadline or ending["at"]) <= handled_by


def none_doubled(evidence: Evidence) -> Breaches:
    counted = [event for event in _decisions(evidence) if event["kind"] != "refused"]
    for person in _repeated(event["person"]["id"] for event in counted if event["person"]):
        yield f"one action of {person} counted more than once"
    for request in _repeated(event["request_id"] for event in counted if _is_final(event)):
        yield f"request {request} was decided more than once"
    # Asking again under a key opens a new request only if the earlier one was used, or never shown.
    live = [r for r in evidence.requests.values() if not r["use"] and not _ending(r, "undelivered")]
    for label in _repeated(map(_label, live)):
        yield f"{label} was opened more than once"


def none_invented(evidence: Evidence) -> Breaches:
    acts = {act.person: act for act in evidence.acts if not act.guest}
    for event in _decisions(evidence):
        if event["person"] and event["kind"] != "refused":
            act, data = acts.get(event["person"]["id"]), event["data"]
            recorded = (event["request_id"], data.get("command") or data.get("value") or event["kind"])
            if act is None or (act.request, act.wish) != recorded:
                yield f"record {event['seq']} says {recorded}, but the action was {act}"
    finals = {event["request_id"]: event for event in _decisions(evidence) if _is_final(event)}
    for request in evidence.requests.values():
        if (ending := request["ending"]) is None:
            continue
        outcome, final = ending["outcome"], finals.get(request["id"])
        people = {person["id"] for person in ending["by"]}
        wishes = [acts[name].wish for name in people if name in acts and acts[name].request == request["id"]]
        agreeing = sum(_ENDS.get(wish, "answered") == outcome for wish in wishes)
        quorum = evidence.jobs[label_in(_label(request)).job].quorum
        if agreeing < {"approved": quorum, "answered": 1, "rejected": 1}.get(outcome, 0):
            yield f"request {request['id']} is {outcome}, but its deciders wished {wishes}"
        elif outcome == "answered" and wishes not in (["continue"], [ending["value"]]):
            yield f"request {request['id']} has the answer {ending['value']!r}, but {wishes} was given"
        elif final is None or (final["person"] and final["person"]["id"] not in people):
            yield f"request {request['id']} is {outcome}, and no record says so"


def agents_received_the_store(evidence: Evidence) -> Breaches:
    by_label = _grouped(evidence.requests.values(), _label)
    for entry in _entries(evidence, "received"):
        told = {name: entry[name] for name in ("request", "outcome", "value", "by") if name in entry}
        stored = [_as_received(request) for request in by_label[entry["label"]]]
        if not any(told.items() <= one.items() for one in stored):
            yield f"{entry['label']} received {told}, but the store has {stored}"
    finished = {entry["job"] for entry in _entries(evidence, "finished")}
    for job in evidence.jobs:
        if job.number not in finished:
            yield f"job {job.number} never finished"
    for request in evidence.requests.values():
        if request["ending"] is None:
            yield f"request {request['id']} ({_label(request)}) is still open"


def _as_received(request: dict) -> dict:
    return {
        "request": request["id"],
        "outcome": "undelivered" if _ending(request, "undelivered") else _ending(request, "outcome"),
        "value": _ending(request, "value"),
        "by": [person["id"] for person in _ending(request, "by") or ()],
    }


def calls_ran_once(evidence: Evidence) -> Breaches:
    by_label = _grouped(evidence.requests.values(), _label)
    approvals = _grouped(
        (a for a in evidence.acts if a.wish == "approve" and not a.guest), lambda a: a.request
    )
    paid = _grouped(_entries(evidence, "paid"), lambda entry: entry["label"])
    for label, runs in paid.items():
        if len(runs) > 1:
            yield f"the guarded call of {label} ran {len(runs)} times"
        approved = [request for request in by_label[label] if _ending(request, "outcome") == "approved"]
        given = sum(act.began < runs[0]["at"] for request in approved for act in approvals[request["id"]])
        if given < evidence.jobs[label_in(label).job].quorum:
            yield f"the guarded call of {label} ran without approval"
    for request in evidence.requests.values():
        if request["use"] and request["use"]["status"] == "succeeded" and _label(request) not in paid:
            yield f"the guarded call of {_label(request)} is said to have succeeded, and never ran"
    for person in _repeated(entry["person"] for entry in _entries(evidence, "commanded")):
        yield f"the supervisor command of {person} ran more than once"


def one_card_each(evidence: Evidence) -> Breaches:
    shown = Counter((post.card.request, post.card.revision) for post in evidence.posts if post.card)
    due = {(name, n + 1) for name, request in evidence.requests.items() for n in range(request["revision"])}
    for card in sorted(due | shown.keys()):
        if shown[card] != (card in due):
            yield f"request {card[0]} has {shown[card]} cards for output {card[1]}"


def cards_match(evidence: Evidence) -> Breaches:
    for post in evidence.posts:
        request = post.card and evidence.requests.get(post.card.request)
        if not request or request["ending"] is None:
            continue
        is_latest = post.card.revision == request["revision"]
        words = _words_on_card(request) if is_latest else ["was replaced"]
        is_behind = is_latest and post.card.version != request["version"]
        if post.buttons or is_behind or not all(word in post.text for word in words):
            yield f"{post} should be at version {request['version']}, and show {words} with no buttons"


def _words_on_card(request: dict) -> list[str]:
    ending = request["ending"]
    outcomes = _SUPERVISION_WORDS if request["content"]["kind"] == "supervision" else _WORDS
    words = [_label(request), outcomes.get(ending["outcome"], "Withdrawn")]
    words += [person["name"] for person in ending["by"]]
    words += [ending["value"]] if ending["value"] and not ending["undelivered"] else []
    return words + (["succeeded"] if request["use"] and request["use"]["status"] == "succeeded" else [])


def decisions_in_threads(evidence: Evidence) -> Breaches:
    homes = {post.card.request: post.thread for post in evidence.posts if post.card}
    found = defaultdict(list)
    for thread, posts in _grouped(evidence.posts, lambda post: post.thread).items():
        records = [record for post in posts for record in post.records]
        for seq, digest in records:
            found[seq].append((thread, digest))
        if records != sorted(records):
            yield f"thread {thread} has its records out of order: {[seq for seq, _ in records]}"
    refused = set()
    for event in evidence.events:
        once = [(homes.get(event["request_id"]), event["hash"])]
        allowed = [once] if event["type"] == "HIL_DECISION" else [once, []]
        if event["kind"] == "refused":  # Only a person's first refusal is posted.
            allowed = [[]] if event["person"]["id"] in refused else allowed
            refused.add(event["person"]["id"])
        if (places := found.pop(event["seq"], [])) not in allowed:
            yield f"record {event['seq']} ({event['kind']}) belongs in {once[0][0]}, and is in {places}"
    for seq in found:
        yield f"Slack shows record {seq}, which the store does not have"
    for run, requests in _grouped(evidence.requests.values(), lambda request: request["run_id"]).items():
        if len({homes[request["id"]] for request in requests if request["id"] in homes}) > 1:
            yield f"{run} has more than one thread"


def outbox_is_empty(evidence: Evidence) -> Breaches:
    if evidence.outbox:
        yield f"{evidence.outbox} calls to Slack are still owed"


def chain_verifies(evidence: Evidence) -> Breaches:
    for command, (code, output) in evidence.verifications.items():
        if code != 0:
            yield f"`{command}` exited with {code}: {output}"


def nothing_crashed(evidence: Evidence) -> Breaches:
    yield from evidence.mishaps


def every_fault_happened(evidence: Evidence) -> Breaches:
    return (f"never injected: {fault}" for fault, count in evidence.injected.items() if not count)


RULES: dict[str, Callable[[Evidence], Breaches]] = {
    "no acknowledged decision lost": none_lost,
    "no decision doubled": none_doubled,
    "no decision that nobody made": none_invented,
    "each agent received what the store holds": agents_received_the_store,
    "no guarded call run twice or without approval": calls_ran_once,
    "one card for each request": one_card_each,
    "every card matches the store": cards_match,
    "every decision in its thread, once and in order": decisions_in_threads,
    "the outbox is empty": outbox_is_empty,
    "the chain verifies": chain_verifies,
    "no crash, traceback or stall": nothing_crashed,
    "every kind of fault happened": every_fault_happened,
}


def check(evidence: Evidence) -> dict[str, list[str]]:
    """The rules that were broken, each with its breaches."""
    return {name: breaches for name, rule in RULES.items() if (breaches := list(rule(evidence)))}


def _decisions(evidence: Evidence) -> list[dict]:
    return [event for event in evidence.events if event["type"] == "HIL_DECISION"]


def _entries(evidence: Evidence, kind: str) -> list[dict]:
    return [entry for entry in evidence.journal if entry["entry"] == kind]


def _is_final(event: dict) -> bool:
    if event["kind"] in ("continue", "stop"):  # One that was still queued at the end is recorded as failed.
        return event["data"]["status"] == "succeeded"
    return event["data"].get("final") or event["kind"] in ("timeout", "withdrawn")


def _ending(request: dict, name: str):
    return request["ending"] and request["ending"][name]


def _label(request: dict) -> str:
    return label_in(json.dumps(request["content"])).text


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def _grouped(items: Iterable, key: Callable) -> defaultdict:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
