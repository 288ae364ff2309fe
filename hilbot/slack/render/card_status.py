"""Where a request stands: who may decide and by when, and how it ended."""

from ...core.call_words import CALL_WORDS
from ...core.request import CardState, Request
from ...core.results import Ending
from .blocks import (
    Block,
    context,
    fit,
    leaf,
    local_time,
    mentions,
    mrkdwn,
    names,
    one_line,
    paragraph,
    plain,
    quote,
    rich_text,
)
from .kinds import view_of


def draw_terms(request: Request, state: CardState, typing_hint: str = "") -> list[Block]:
    """The small print of an open card."""
    view = view_of(request)
    blocks = [context(mrkdwn(f"{_who_may_decide(request)}\n{typing_hint or view.typing_hint(state)}"))]
    if request.policy_names:
        label = "Policy" if len(request.policy_names) == 1 else "Policies"
        blocks.insert(0, context(plain(one_line(f"{label}: {', '.join(request.policy_names)}", 250))))
    if request.deadline is not None:
        then = view.after_deadline()
        blocks.append(
            context(mrkdwn(f"Closes {local_time(request.deadline)}."), *([plain(then)] if then else []))
        )
    return blocks


def _who_may_decide(request: Request) -> str:
    policies = request.policies
    circles = dict.fromkeys(
        tuple(
            dict.fromkeys([*policy.approvers, *(policy.escalate_to if position in request.escalated else ())])
        )
        for position, policy in enumerate(policies)
        if policy.approvers
    )
    named = [mentions(circle, 600 // len(circles)) for circle in circles]
    if len(named) > 1:
        who = "anyone who is among " + " and also among ".join(named)
    elif named:
        who = named[0]
    else:
        who = "any full member"
        who += ", or guest" if all(policy.allow_guests for policy in policies) else ""
        who += ", or external person" if all(policy.allow_external for policy in policies) else ""
        who += " here"
    sentence = f"Who may decide: {who}."
    may_approve_own = all(policy.allow_self_approval for policy in policies)
    if request.requester and request.content.bars_requester and not may_approve_own:
        sentence += " The requester cannot approve."
    return sentence


def _why_unclaimed(request: Request) -> Block:
    if not request.unclaimed:
        return leaf("The call has not started yet.")
    later = " It can still run if the agent comes back." if request.key else ""
    never_ran = CALL_WORDS["never_ran"].sentence
    return leaf(f"⚠️ {never_ran}: the agent has not come for this approval.{later}", "bold")


def draw_later_ending(request: Request, ending: Ending) -> list[Block]:
    """For a review's first card, whose output is not the one that was decided on."""
    words, people = view_of(request).outcome_words(ending), names(ending.by)
    lines = paragraph("The review ended on a later output: ", leaf(words, "bold"), people and f" by {people}")
    return [rich_text(lines), context(mrkdwn(f"Closed {local_time(ending.at)}."))]


def draw_ending(request: Request, ending: Ending, budget: int) -> list[Block]:
    view, people = view_of(request), names(ending.by)
    lines = paragraph(leaf(view.outcome_words(ending), "bold"), people and f" by {people}")
    lines += view.result(ending, budget)
    if ending.source == "stop":
        lines += paragraph("The run was stopped.")
    if ending.comment:
        lines += fit(ending.comment, budget // 2, quote).elements
    if request.use:
        lines += paragraph(CALL_WORDS[request.use.status].sentence + ".")
    elif request.awaits_claim:
        lines += paragraph(_why_unclaimed(request))
    return [rich_text(lines), context(mrkdwn(f"Closed {local_time(ending.at)}."))]
