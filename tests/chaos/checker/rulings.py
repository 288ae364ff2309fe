"""Rules and grants decide only what they may, and an approval holds only as long as its policy says."""

import math
from collections import defaultdict

from tests.chaos.checker.reading import (
    Breaches,
    ending_of,
    entries_of,
    events_of,
    final_events,
    grouped,
    label_of,
    owed_steering,
    time_of,
)
from tests.chaos.evidence import Act, Evidence
from tests.chaos.jobs import BUDGET_USES, BUDGETED, USE_WITHIN, label_in

_ROUNDING = 1e-5  # Records have their time to the microsecond.


def rules_obeyed(evidence: Evidence) -> Breaches:
    finals = final_events(evidence)
    used = grouped((request for request in evidence.requests.values() if request["use"]), label_of)
    charged = grouped(filter(_is_charged, evidence.requests.values()), lambda request: request["run_id"])
    for name, request in evidence.requests.items():
        final = finals.get(name)
        source = final and final["data"].get("source")
        if source == "stop" and not request["number"]:  # A stop comes before any rule.
            continue
        due, made = _due(request), final["kind"] if source == "rule" else "ask"
        if due == "allow" and _ran_before(request, used[label_of(request)]):
            due = "ask"
        if _is_budgeted(request) and made == "ask":
            before = sum(other["opened_seq"] < request["opened_seq"] for other in charged[request["run_id"]])
            due = "ask" if before >= BUDGET_USES else due
        if made != due:
            yield f"the rules say {due} of {label_of(request)}, and it got {made}"


def _due(request: dict) -> str:
    """What rules.toml says."""
    content = request["content"]
    amount = content["arguments"]["amount"] if content.get("action") == "refund" else None
    if not isinstance(amount, int) or amount == 13:
        return "ask"
    return "deny" if amount > 1000 else "allow" if amount <= 50 else "ask"


def _ran_before(request: dict, same: list[dict]) -> bool:
    """Whether an earlier request under its key was claimed. Either may have passed the key on since."""
    had_key = label_in(label_of(request)).life is None
    return had_key and any(other["opened_seq"] < request["opened_seq"] for other in same)


def _is_budgeted(request: dict) -> bool:
    return request["content"].get("arguments", {}).get("amount") == BUDGETED


def _is_charged(request: dict) -> bool:
    """Whether a rule allowed it, even if the approval has lapsed since."""
    was_stopped_at_once = ending_of(request, "source") == "stop" and request["version"] == 1
    return _is_budgeted(request) and not request["number"] and not was_stopped_at_once


def budgets_kept_to(evidence: Evidence) -> Breaches:
    """A call counts from when it is allowed, except while its approval is known to be unused."""
    counted: defaultdict[str, set[str]] = defaultdict(set)
    for event in evidence.events:
        request = evidence.requests.get(event["request_id"])
        if request is None or not _is_charged(request):
            continue
        calls = counted[request["run_id"]]
        if event["kind"] in ("unclaimed", "lapsed", "voided"):
            calls.discard(request["id"])
        elif event["kind"] in ("allow", "claimed"):
            calls.add(request["id"])
            if len(calls) > BUDGET_USES:
                yield f"the budget fits {BUDGET_USES} calls, and {label_of(request)} made {len(calls)}"


def grants_kept_to(evidence: Evidence) -> Breaches:
    """A grant is judged by what its giver chose, and not by what the bot stored."""
    offered = {(act.person, act.request): act.terms for act in evidence.acts if act.terms}
    given = {event["data"]["grant"]: event for event in events_of(evidence, "granted")}
    by_grant = [event for event in events_of(evidence, "allow") if event["data"]["source"] == "grant"]
    uses = grouped(by_grant, lambda event: event["data"]["rule"])
    asked = grouped(entries_of(evidence, "asked"), lambda entry: entry["label"])
    ends = {event["data"]["grant"]: event for event in reversed(events_of(evidence, "grant_ended"))}
    claims = grouped(events_of(evidence, "claimed"), lambda event: event["request_id"])
    revocations = grouped((a for a in owed_steering(evidence) if a.wish == "revoke"), lambda a: a.request)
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
            if min(entry["at"] for entry in asked[label_of(request)]) > time_of(grant) + terms.seconds:
                yield f"the grant {name} allowed {label_of(request)} after its time"
        its_claims = [claim for use in uses[name] for claim in claims[use["request_id"]]]
        its_revocations = revocations[grant["data"]["given_with"]]
        yield from _ended_for_good(name, ends.get(name), its_revocations, uses[name], its_claims)


def _scope(request: dict) -> tuple:
    pinned = request["content"]["arguments"] | {"invoice": None}
    return request["run_id"], request["content"]["action"], pinned


def _ended_for_good(
    name: str, end: dict | None, revocations: list[Act], uses: list[dict], claims: list[dict]
) -> Breaches:
    for act in revocations:
        if end is None or time_of(end) > act.acknowledged:
            yield f"the grant {name} outlived {act}"
    if end is None:
        return
    # What a grant allowed before it was used up may still be claimed.
    for event in uses if "used up" in end["data"]["why"] else uses + claims:
        if event["seq"] > end["seq"]:
            yield f"record {event['seq']} ({event['kind']}) rests on the grant {name}, which had ended"


def approvals_used_in_time(evidence: Evidence) -> Breaches:
    finals = final_events(evidence)
    for event in events_of(evidence, "claimed") + events_of(evidence, "lapsed"):
        name = event["request_id"]
        if name not in finals or finals[name]["kind"] == "allow":  # A grant's use lapses with the grant.
            continue
        if ending_of(evidence.requests[name], "already_ran"):
            continue
        has_limit = evidence.jobs[label_in(label_of(evidence.requests[name])).job].kind == "late"
        over = time_of(event) - time_of(finals[name]) - (USE_WITHIN if has_limit else math.inf)
        if abs(over) > _ROUNDING and (over > 0) != (event["kind"] == "lapsed"):
            yield f"request {name} was {event['kind']} when its approval had {-over:.3f} s left"
