"""Where a request stands: who may decide and by when, the votes so far, and how it ended."""

from collections.abc import Sequence

from pydantic import JsonValue

from ...core.content import Approval, Form, Question, Supervision
from ...core.protocol import Ending, Who
from ...core.request import Request
from .arguments import draw_arguments, literal
from .blocks import (
    Block,
    context,
    fit,
    leaf,
    local_time,
    mentions,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    quote,
    rich_text,
    shorten,
)

_OUTCOMES = {
    "answered": "✅ Answered",
    "approved": "✅ Approved",
    "rejected": "🚫 Rejected",
    "timed_out": "⌛ Timed out",
    "withdrawn": "➖ Withdrawn",
}
_USES = {
    "claimed": "The agent has started the call.",
    "succeeded": "The call succeeded.",
    "failed": "The call failed.",
    "unknown": "The call may have run. Its result is not known.",
}
_MOST_COMMANDS = 3


def draw_progress(request: Request) -> list[Block]:
    """The votes so far, or the commands being carried out."""
    lines = _votes(request)
    for command in request.waiting_commands[:_MOST_COMMANDS]:
        doing = "Working" if command is request.waiting_commands[0] else "Queued"
        sender = f" from {_names([command.by])}" if command.by else ""
        lines += paragraph(leaf(f"⏳ {doing}: ", "bold"), leaf(one_line(command.text, 60), "code"), sender)
    if (more := len(request.waiting_commands) - _MOST_COMMANDS) > 0:
        lines += paragraph(f"and {more} more")
    return [rich_text(lines)] if lines else []


def _votes(request: Request) -> list[Block]:
    quorum = request.quorum
    if quorum == 1:
        return []
    if isinstance(request.content, Approval):
        voters = _names([vote.by for vote in request.votes])
        return paragraph(
            leaf(f"{len(request.votes)} of {quorum} approvals", "bold"), voters and f": {voters}"
        )
    by_choice: dict[str, list[Who]] = {}
    for vote in request.votes:
        by_choice.setdefault(vote.choice or "", []).append(vote.by)
    tally = "".join(
        f"\n{one_line(choice, 40)}: {len(voters)} of {quorum} ({_names(voters)})"
        for choice, voters in sorted(by_choice.items(), key=lambda entry: -len(entry[1]))
    )
    return paragraph(leaf(f"{quorum} people must choose the same", "bold"), shorten(tally, 500))


def _names(people: Sequence[Who]) -> str:
    names = [one_line(person.name, 40) or person.id for person in people[:6]]
    if len(people) > len(names):
        names.append(f"{len(people) - len(names)} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def draw_terms(request: Request, *, can_approve: bool) -> list[Block]:
    """The small print of an open card."""
    blocks = [context(mrkdwn(f"{_who_may_decide(request)}\n{_how_to_type(request, can_approve)}"))]
    if request.deadline is not None:
        blocks.append(context(mrkdwn(f"Closes {local_time(request.deadline)}."), *_after_deadline(request)))
    return blocks


def _after_deadline(request: Request) -> list[Block]:
    content = request.content
    if isinstance(content, Approval):
        return [plain("With no decision, it is not approved.")]
    if isinstance(content, Form) or content.default is None:
        return []
    return [plain(f"The default is “{one_line(content.default, 100)}”.")]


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
    if request.requester and isinstance(request.content, Approval) and not may_approve_own:
        sentence += " The requester cannot approve."
    return sentence


def _how_to_type(request: Request, can_approve: bool) -> str:
    card = f"#{request.number}"
    match request.content:
        case Question(choices=[]):
            return f"Reply in the thread to answer: `{card} your answer`."
        case Question():
            return f"You can also reply in the thread: `{card} your choice`."
        case Approval():
            approve = f"`{card} approve` or " if can_approve else ""
            return f"You can also reply in the thread: {approve}`{card} reject: why`."
        case Form():
            return "Press Fill in to answer."
        case Supervision() as supervision:
            commands = ["continue", "continue: your text"]
            commands += ["retry agent: feedback"] if supervision.agents else []
            commands += ["store key"] if supervision.store_keys is not None else []
            commands += ["tool(arguments)"] if supervision.tools else []
            return f"You can also reply in the thread: {', '.join(f'`{c}`' for c in commands)} or `stop`."


def outcome_words(request: Request, ending: Ending) -> str:
    if isinstance(request.content, Supervision) and ending.outcome not in ("timed_out", "withdrawn"):
        last = [command.kind for command in request.commands if command.kind in ("continue", "stop")]
        return "🚫 Stopped" if ending.outcome == "rejected" or last[:1] == ["stop"] else "✅ Continued"
    return _OUTCOMES[ending.outcome]


def draw_ending(request: Request, ending: Ending, budget: int) -> list[Block]:
    people = _names(ending.by)
    lines = paragraph(leaf(outcome_words(request, ending), "bold"), people and f" by {people}")
    if isinstance(request.content, Question | Form) and ending.value is not None:
        if ending.outcome == "timed_out":
            lines += paragraph("Not delivered." if ending.undelivered else "The default was taken:")
        content = request.content
        value = content.without_secrets(ending.value) if isinstance(content, Form) else ending.value
        lines += [] if ending.undelivered else _value(value, budget)
    if isinstance(request.content, Supervision) and ending.value not in (None, request.content.output):
        lines += paragraph("The output above was replaced with:") + _value(ending.value, budget)
    if ending.comment:
        lines += fit(ending.comment, budget // 2, quote).elements
    if request.use:
        lines += paragraph(_USES[request.use.status])
    return [rich_text(lines), context(mrkdwn(f"Closed {local_time(ending.at)}."))]


def _value(value: JsonValue, budget: int) -> list[Block]:
    if isinstance(value, dict):
        return draw_arguments(value, budget).elements
    return fit(value if isinstance(value, str) else literal(value), budget, quote).elements
