"""The one choice of who or what decides a request.

call ─▶ stopped? ─▶ deny rule? ─▶ policy that names it? ─no─▶ allow rule? ─▶ grant? ─▶ a person
                                         └─yes──────────────────────────────────▲
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from .access import as_in_force, without_deputies
from .actions import EditReview
from .change import Change
from .policy import Policy
from .request import Request
from .rules import Matches
from .team import places_to_ask, policies_in_force


@dataclass(frozen=True)
class Ruling:
    """A decision that is made as a request opens, with no card and no person."""

    outcome: Literal["approved", "rejected", "withdrawn"]
    source: Literal["rule", "grant", "stop"]
    rule: str | None = None  # A rule's name, or a grant's.
    comment: str | None = None
    evidence: dict[str, Any] = field(default_factory=dict)  # For the audit record alone.


def choose(
    matches: Matches,
    caller: Policy | None = None,
    *,
    stop: Ruling | None = None,
    grant: Ruling | None = None,
    needs_person: bool = False,
) -> Ruling | None:
    """None sends the request to a person.

    Args:
        matches: What the operator's rules make of the call.
        caller: The policy that came with the call.
        stop: What becomes of the call if its run is stopped.
        grant: A grant that covers the call. It is used only if it is what this returns.
        needs_person: It is a person's edit, or an earlier attempt at it may have run.
    """
    if stop is not None:
        return stop
    if (deny := matches.deny) is not None:
        return Ruling("rejected", "rule", deny.name, deny.message or f"The rule “{deny.name}” forbids it.")
    if matches.doubtful_denies or needs_person:
        return None
    if (
        matches.allow
        and not insists_on_people(caller)
        and not any(rule.names_calls for rule in matches.policies)
    ):
        return Ruling("approved", "rule", matches.allow.name)
    return grant


def insists_on_people(caller: Policy | None) -> bool:
    return caller is not None and (caller.quorum > 1 or caller.confirm)


def decide(change: Change, ruling: Ruling, *, repeat: bool = False) -> None:
    """End a new request. Only a rule's first denial in a run is posted: the tally counts the rest."""
    kind = {"approved": "allow", "rejected": "deny", "withdrawn": "withdrawn"}[ruling.outcome]
    posted = (ruling.outcome, ruling.source, repeat) == ("rejected", "rule", False)
    details = {"source": ruling.source, "rule": ruling.rule, "comment": ruling.comment}
    recorded = details | ruling.evidence
    change.record("HIL_DECISION", kind, None, None, posted=posted, **recorded, final=True, repeat=repeat)
    change.end(ruling.outcome, slack_time=None, **details)


# Judging an edit again, so that it cannot carry a call past the rules that would have met it.


def review_edit(request: Request, matches: Matches) -> EditReview:
    if (deny := matches.deny) is not None:
        return EditReview(f"The rule “{deny.name}” forbids the call as edited. {deny.message or ''}".strip())
    for rule in matches.policies:
        if rule.require_requester and request.requester is None:
            return EditReview(f"As edited, it falls under “{rule.name}”, which needs a run with a requester.")
    added = [rule for rule in matches.policies if rule.name not in request.policy_names]
    if (places := places_to_ask(added)) and request.channel not in places:
        name = next(rule.name for rule in added if rule.ask_in)
        return EditReview(
            f"As edited, it falls under “{name}”, which is asked in another channel. Reject it with a note "
            "instead, so that the agent asks there."
        )
    callers = request.policies[len(request.policy_names) :]
    person = request.requester if request.personal else None
    settled = policies_in_force(
        matches.policies, [without_deputies(each, request) for each in callers], person
    )
    operators = [as_in_force(policy, request) for policy in settled[: len(matches.policies)]]
    if all(policy in request.policies for policy in operators):
        return EditReview(doubt=matches.warning)
    # The policies that the call would have had if it had been made like this. The caller's stays.
    policies = [*operators, *callers, *settled[len(operators) + len(callers) :]]
    return EditReview(None, policies, [rule.name for rule in matches.policies], matches.warning)
