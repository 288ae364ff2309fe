"""Ways to read the evidence, which the rules share."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from tests.chaos.evidence import OPERATOR, Act, Evidence, turns_away
from tests.chaos.jobs import label_in

Breaches = Iterator[str]


def decision_events(evidence: Evidence) -> list[dict]:
    return [event for event in evidence.events if event["type"] == "HIL_DECISION"]


def entries_of(evidence: Evidence, kind: str) -> list[dict]:
    return [entry for entry in evidence.journal if entry["entry"] == kind]


def events_of(evidence: Evidence, kind: str) -> list[dict]:
    return [event for event in evidence.events if event["kind"] == kind]


def owed_steering(evidence: Evidence) -> list[Act]:
    """What was done to runs that reached a bot, or waits in the thread, and was not turned away."""
    refused = {event["person"]["id"] for event in events_of(evidence, "control_refused")}
    reached = (act for act in evidence.steering if act.typed or act.acknowledged is not None)
    return [act for act in reached if act.person not in refused and not any(map(turns_away, act.notices))]


def author_of(event: dict) -> str:
    return event["person"]["id"] if event["person"] else OPERATOR


def time_of(event: dict) -> float:
    return datetime.fromisoformat(event["at"]).timestamp()


def final_events(evidence: Evidence) -> dict[str, dict]:
    """The record that decided each request."""
    return {event["request_id"]: event for event in decision_events(evidence) if is_final(event)}


def is_final(event: dict) -> bool:
    if event["kind"] in ("continue", "stop"):  # One that was still queued at the end is recorded as failed.
        return event["data"]["status"] == "succeeded"
    return event["data"].get("final") or event["kind"] in ("timeout", "withdrawn")


def ending_of(request: dict, name: str):
    return request["ending"] and request["ending"].get(name)


def was_taken_back(request: dict, finals: dict[str, dict]) -> bool:
    """Whether it was approved, and a stop or a lapse then replaced that ending."""
    final = finals.get(request["id"])
    is_replaced = ending_of(request, "source") == "stop" or ending_of(request, "lapsed")
    return bool(is_replaced and final and final["kind"] in ("approve", "edit", "allow"))


def label_of(request: dict) -> str:
    return label_in(json.dumps(request["content"])).text


def repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def grouped(items: Iterable, key: Callable) -> defaultdict:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
