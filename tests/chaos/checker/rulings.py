"""Rules and grants decide only what they may."""

from tests.chaos.checker.reading import (
    Breaches,
    entries_of,
    events_of,
    final_events,
    grouped,
    is_owed,
    label_of,
    time_of,
)
from tests.chaos.evidence import Evidence


def rules_obeyed(evidence: Evidence) -> Breaches:
    finals = final_events(evidence)
    for name, request in evidence.requests.items():
        final = finals.get(name)
        source = final and final["data"].get("source")
        if source == "stop" and not request["number"]:  # A stop comes before any rule.
            continue
        due, made = _due(request), final["kind"] if source == "rule" else "ask"
        if due == "allow" and _ran_before(request, evidence):
            due = "ask"
        if made != due:
            yield f"the rules say {due} of {label_of(request)}, and it got {made}"


def _due(request: dict) -> str:
    """What rules.toml says."""
    content = request["content"]
    amount = content["arguments"]["amount"] if content.get("action") == "refund" else None
    if not isinstance(amount, int) or amount == 13:
        return "ask"
    return "deny" if amount > 1000 else "allow" if amount <= 50 else "ask"


def _ran_before(request: dict, evidence: Evidence) -> bool:
    """Whether an earlier request for the same call was claimed. That one has given up its key."""
    same = (
        r
        for r in evidence.requests.values()
        if r["use"] and r["content"].get("arguments") == request["content"]["arguments"]
    )
    return bool(request["key"]) and any(other["opened_seq"] < request["opened_seq"] for other in same)


def grants_kept_to(evidence: Evidence) -> Breaches:
    """A grant is judged by what its giver chose, and not by what the bot stored."""
    offered = {(act.person, act.request): act.terms for act in evidence.acts if act.terms}
    given = {event["data"]["grant"]: event for event in events_of(evidence, "granted")}
    by_grant = [event for event in events_of(evidence, "allow") if event["data"]["source"] == "grant"]
    uses = grouped(by_grant, lambda event: event["data"]["rule"])
    for name in sorted(given.keys() | uses.keys()):
        grant = given.get(name)
        terms = grant and offered.get((grant["person"]["id"], grant["data"]["given_with"]))
        if not terms:
            yield f"nobody gave the grant {name}"
            continue
        if terms.uses is not None and len(uses[name]) > terms.uses:
            yield f"the grant {name} has a limit of {terms.uses}, and was used {len(uses[name])} times"
        for use in uses[name]:
            request = evidence.requests[use["request_id"]]
            if _scope(request) != _scope(evidence.requests[grant["data"]["given_with"]]):
                yield f"the grant {name} does not cover {label_of(request)}, and allowed it"
            # The agent's clock, since a bot may be frozen between looking at its own and recording.
            asked = [e["at"] for e in entries_of(evidence, "asked") if e["label"] == label_of(request)]
            if min(asked) > time_of(grant) + terms.seconds:
                yield f"the grant {name} allowed {label_of(request)} after its time"
        yield from _ended_for_good(evidence, grant, uses[name])


def _scope(request: dict) -> tuple:
    pinned = request["content"]["arguments"] | {"invoice": None}
    return request["run_id"], request["content"]["action"], pinned


def _ended_for_good(evidence: Evidence, grant: dict, uses: list[dict]) -> Breaches:
    name = grant["data"]["grant"]
    end = next((e for e in events_of(evidence, "grant_ended") if e["data"]["grant"] == name), None)
    for act in evidence.steering:
        is_revocation = (act.wish, act.request) == ("revoke", grant["data"]["given_with"])
        if is_revocation and is_owed(act, evidence) and (end is None or time_of(end) > act.acknowledged):
            yield f"the grant {name} outlived {act}"
    if end is None:
        return
    allowed = {use["request_id"] for use in uses}
    claims = [event for event in events_of(evidence, "claimed") if event["request_id"] in allowed]
    # What a grant allowed before it was used up may still be claimed.
    for event in uses if "used up" in end["data"]["why"] else uses + claims:
        if event["seq"] > end["seq"]:
            yield f"record {event['seq']} ({event['kind']}) rests on the grant {name}, which had ended"
