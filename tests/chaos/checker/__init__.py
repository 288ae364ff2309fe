"""The promises, as rules over the evidence. They use none of the bot's code."""

from collections import Counter
from collections.abc import Callable

from tests.chaos.checker import decisions, dialogs, erasures, rulings, stops, threads, webhooks
from tests.chaos.checker.reading import Breaches, decision_events, events_of
from tests.chaos.evidence import Evidence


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
    "no acknowledged decision lost": decisions.none_lost,
    "no decision doubled": decisions.none_doubled,
    "no decision that nobody made": decisions.none_invented,
    "each agent received what the store holds": decisions.agents_received_the_store,
    "no guarded call run twice or without approval": decisions.calls_ran_once,
    "no call allowed or denied against the rules": rulings.rules_obeyed,
    "no grant used beyond its limit, scope or end": rulings.grants_kept_to,
    "each press decided the calls that it showed": decisions.presses_exact,
    "no acknowledged stop lost, and none invented": stops.none_lost_or_invented,
    "no call allowed or claimed after a stop": stops.nothing_goes_on,
    "one card for each request": threads.one_card_each,
    "every card matches the store": threads.cards_match,
    "every decision in its thread, once and in order": threads.decisions_in_threads,
    "the outbox is empty": outbox_is_empty,
    "the chain verifies": chain_verifies,
    "no crash, traceback or stall": nothing_crashed,
    "every kind of fault happened": every_fault_happened,
    "each note and edit recorded as it was entered": dialogs.entries_kept,
    "each call ran as its approvers saw it": dialogs.ran_as_approved,
    "no approval claimed late, or lapsed early": rulings.approvals_used_in_time,
    "no resume lost, and none invented": stops.resumed_as_asked,
    "each note for an agent given once": stops.notes_given_once,
    "each webhook message signed, under one id": webhooks.signed_and_named,
    "each decision announced, and no other": webhooks.decisions_announced,
    "the audit feed whole and in order": webhooks.audit_feed_is_whole,
    "nothing left of what was erased": erasures.nothing_left,
    "nothing else erased": erasures.nothing_else_taken,
    "no erased key usable again": erasures.keys_stay_spent,
    "no guard erased": erasures.guards_stay,
    "no budget overspent": rulings.budgets_kept_to,
    "every automatic call listed as it ended": threads.automatic_calls_listed,
}


def check(evidence: Evidence) -> dict[str, list[str]]:
    """The rules that were broken, each with its breaches."""
    return {name: breaches for name, rule in RULES.items() if (breaches := list(rule(evidence)))}


def happenings(evidence: Evidence) -> dict[str, int]:
    """How much the rules for the less common paths had to judge."""
    sources = Counter((event["kind"], event["data"].get("source")) for event in decision_events(evidence))
    return {
        "allowed by a rule": sources["allow", "rule"],
        "denied by a rule": sources["deny", "rule"],
        "over a budget": sum("over_budget" in event["data"] for event in events_of(evidence, "opened")),
        "grants": len(events_of(evidence, "granted")),
        "allowed by a grant": sources["allow", "grant"],
        "decided together": sum(event["data"].get("batch", 1) > 1 for event in decision_events(evidence)),
        "stops": len(events_of(evidence, "stopped")),
        "denied by a stop": sources["deny", "stop"],
        "revocations": sum("revoked" in event["data"]["why"] for event in events_of(evidence, "grant_ended")),
        "resumes": len(events_of(evidence, "resumed")),
        "notes": len(events_of(evidence, "told")),
        "lapses": len(events_of(evidence, "lapsed")),
        "edits": len(events_of(evidence, "edit")),
        "submitted in a dialog": sum(event.get("via") == "modal" for event in decision_events(evidence)),
        "erased requests": sum("erased" in request for request in evidence.requests.values()),
    }
