"""Each webhook is sent all that it is owed and nothing else, signed, and the audit feed in order."""

from tests.chaos.checker.reading import Breaches, ending_of, final_events, grouped, was_taken_back
from tests.chaos.evidence import Delivery, Evidence


def signed_and_named(evidence: Evidence) -> Breaches:
    """A receiver drops repeats by their id, so a message has one id, and an id one message."""
    for delivery in evidence.deliveries:
        if not delivery.signed:
            yield f"{_subject(delivery)} came with no valid signature: {delivery}"
    for subject, tries in grouped(evidence.deliveries, _subject).items():
        if len(ids := {delivery.id for delivery in tries}) > 1:
            yield f"{subject} was sent under several ids: {sorted(ids)}"
    for name, tries in grouped(evidence.deliveries, lambda delivery: delivery.id).items():
        if len(subjects := set(map(_subject, tries))) > 1:
            yield f"the id {name} was given to {sorted(subjects)}"


def decisions_announced(evidence: Evidence) -> Breaches:
    sent, finals = _of(evidence, "decided"), final_events(evidence)
    for delivery in sent:
        request = evidence.requests.get(delivery.facts["request_id"])
        if request is None or not request["number"] or request["id"] not in finals:
            yield f"{_subject(delivery)} was never decided on a card, and was announced: {delivery}"
            continue
        outcome = "approved" if was_taken_back(request, finals) else ending_of(request, "outcome")
        if (delivery.facts["outcome"], delivery.facts["run_id"]) != (outcome, request["run_id"]):
            yield f"{_subject(delivery)} was {outcome}, and was announced as {delivery}"
    taken = {delivery.facts["request_id"] for delivery in sent if delivery.taken}
    for name, request in evidence.requests.items():
        # An approval is taken back only when its agent comes for it, who then needs no waking.
        is_excused = request.get("erased") or was_taken_back(request, finals)
        if request["number"] and request["ending"] and not is_excused and name not in taken:
            yield f"the end of request {name} was never announced"


def audit_feed_is_whole(evidence: Evidence) -> Breaches:
    """A record may come again at any time, and never before the last was taken."""
    events, reached = {event["seq"]: event for event in evidence.events}, 0
    for delivery in _of(evidence, "audit"):
        seq = delivery.facts["seq"]
        if seq > reached + 1:
            yield f"record {seq} was sent when the feed had taken only {reached}: {delivery}"
        if seq not in events or delivery.facts["hash"] != events[seq]["hash"]:
            yield f"record {seq} is not in the store as it was sent: {delivery}"
        elif delivery.facts["blank"] and not events[seq].get("erased"):
            yield f"record {seq} was sent blank, and was never erased"
        reached = max(reached, seq) if delivery.taken else reached
    if reached < max(events, default=0):
        yield f"the feed ends at record {reached}, and the store at {max(events)}"


def _of(evidence: Evidence, feed: str) -> list[Delivery]:
    return [delivery for delivery in evidence.deliveries if delivery.feed == feed]


def _subject(delivery: Delivery) -> str:
    facts = delivery.facts
    return f"record {facts['seq']}" if delivery.feed == "audit" else f"request {facts['request_id']}"
