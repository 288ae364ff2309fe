"""What was entered in a dialog is what counts, and an edited call runs as its approvers saw it."""

from tests.chaos.checker.reading import (
    Breaches,
    decision_events,
    ending_of,
    entries_of,
    events_of,
    grouped,
    label_of,
)
from tests.chaos.evidence import Evidence


def entries_kept(evidence: Evidence) -> Breaches:
    """A form's values are its act's wish, and so are judged with all other answers."""
    acts = {(act.person, act.request): act for act in evidence.acts}
    for event in decision_events(evidence):
        act = event["person"] and acts.get((event["person"]["id"], event["request_id"]))
        if not act or event["kind"] not in ("edit", "reject"):
            continue
        data = event["data"]
        recorded = data["after"] if event["kind"] == "edit" else data.get("comment")
        if recorded != act.entered:
            yield f"record {event['seq']} has {recorded!r}, but the action was {act}"


def ran_as_approved(evidence: Evidence) -> Breaches:
    acts = {(act.person, act.request): act for act in evidence.acts}
    edits = grouped(events_of(evidence, "edit"), lambda event: event["request_id"])
    paid = grouped(entries_of(evidence, "paid"), lambda entry: entry["label"])
    for name, request in evidence.requests.items():
        if request["content"]["kind"] != "approval" or ending_of(request, "outcome") != "approved":
            continue
        arguments = dict(request["content"]["arguments"])
        for edit in edits[name]:
            arguments |= edit["data"]["after"]
        for person in request["ending"]["by"] if edits[name] else ():
            act = acts.get((person["id"], name))
            if act and act.revision + (act.wish == "edit") <= len(edits[name]):
                yield f"request {name} was edited, and counts an approval from before that: {act}"
        for entry in paid[label_of(request)] if request["use"] else ():
            if entry["arguments"] != arguments:
                yield f"request {name} approved {arguments}, and the call ran with {entry['arguments']}"
