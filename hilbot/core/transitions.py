"""What a person's action does to a request."""

from pydantic import JsonValue

from . import supervising
from .actions import Action, Answer, Approve, Attempt, Begin, Choose, Order, Reject
from .change import Step
from .content import Approval, Form, Question, Supervision
from .policy.access import refusal
from .request import Request, Vote

STALE = "The request has changed since you saw it, so that counted for nothing. Read the card again."
NOT_OFFERED = "This card does not offer that. Use the buttons that it shows now."

_MODAL_KINDS = {"note": "approval", "edit": "approval", "fill": "form", "retry": "supervision"}


def apply(step: Step, attempt: Attempt) -> None:
    request, action = step.request, attempt.action
    if not request.is_open:
        step.notice = already_ended(request)
    elif request.deadline is not None and _time_of(attempt, step.now) > request.deadline:
        step.notice = f"Card #{request.number} has already timed out, so that changed nothing."
    elif not _is_offered(request, action):
        step.notice = NOT_OFFERED
    elif reason := refusal(request, attempt.person, approving=_approves(action)):
        step.refuse(attempt, _name(action), reason)
    elif isinstance(action, Order):
        supervising.take(step, attempt, action.text)
    elif attempt.revision != request.revision and not _is_typed_rejection(attempt):
        step.refuse(attempt, _name(action), STALE)
    elif isinstance(action, Reject):
        _reject(step, attempt, action)
    elif isinstance(action, Approve):
        _approve(step, attempt, action)
    elif isinstance(action, Answer):
        _answer(step, attempt, action.value)
    elif isinstance(action, Choose) and isinstance(request.content, Question):
        _answer(step, attempt, request.content.choices[action.index])


def already_ended(request: Request) -> str:
    assert request.ending is not None
    outcome = request.ending.outcome
    if request.content.kind == "supervision":
        word = {"answered": "continued", "rejected": "stopped"}.get(outcome, outcome)
    else:
        word = outcome
    how = "has already timed out" if outcome == "timed_out" else f"was already {word}"
    people = " and ".join(person.name for person in request.ending.by)
    return f"Card #{request.number} {how}{f' by {people}' if people else ''}, so that changed nothing."


def _time_of(attempt: Attempt, now: float) -> float:
    # A reply typed in time counts even if it is read back later.
    return min(attempt.at, now) if attempt.via == "reply" else now


def _is_typed_rejection(attempt: Attempt) -> bool:
    # An edit must not overtake a "no" that was typed just before it.
    return attempt.via == "reply" and isinstance(attempt.action, Reject)


def _approves(action: Action) -> bool:
    return isinstance(action, Approve) or action == Begin("edit")


def _name(action: Action) -> str:
    match action:
        case Order(text):
            return text
        case Begin(verb):
            return {"note": "reject", "fill": "input"}.get(verb, verb)
        case Approve(patch=patch):
            return "edit" if patch else "approve"
        case Reject():
            return "reject"
    return "input"


def _is_offered(request: Request, action: Action) -> bool:
    match request.content, action:
        case Question(choices=choices), Choose(index):
            return 0 <= index < len(choices)
        case Question(choices=choices), Answer(value):
            return value in choices if choices else isinstance(value, str)
        case Approval(editable=editable, locked=locked), Approve(patch=patch):
            return not patch or (editable and patch.keys() <= request.arguments.keys() - set(locked))
        case Approval(editable=False), Begin("edit"):
            return False
        case (Approval(), Reject()) | (Form(), Answer(dict())) | (Supervision(), Order()):
            return True
        case content, Begin(verb):
            return _MODAL_KINDS.get(verb) == content.kind
    return False


def _reject(step: Step, attempt: Attempt, action: Reject) -> None:
    who = attempt.person.who
    step.record("HIL_DECISION", "reject", who, attempt.via, comment=action.comment, final=True)
    step.end("rejected", slack_time=attempt.at, comment=action.comment, by=[who])


def _approve(step: Step, attempt: Attempt, action: Approve) -> None:
    request = step.request
    kind, details = "approve", dict[str, JsonValue](comment=action.comment)
    if action.patch:
        kind, details = "edit", {"before": {name: request.arguments[name] for name in action.patch}}
        details["after"] = action.patch
        request.patch = {**request.patch, **action.patch}
        request.edited_by = attempt.person.who
        request.votes = []
        request.revision += 1
        request.revision_shown = None
    if (agreeing := _vote(step, attempt, None, kind, details)) is not None:
        step.end("approved", slack_time=attempt.at, comment=action.comment, by=[v.by for v in agreeing])


def _answer(step: Step, attempt: Attempt, value: JsonValue) -> None:
    content = step.request.content
    choice = str(value) if isinstance(content, Question) and content.choices else None
    if (agreeing := _vote(step, attempt, choice, "input", {"value": value})) is not None:
        step.end("answered", slack_time=attempt.at, value=value, by=[vote.by for vote in agreeing])


def _vote(
    step: Step, attempt: Attempt, choice: str | None, kind: str, details: dict[str, JsonValue]
) -> list[Vote] | None:
    """Count one vote a person, and return the agreeing votes once they make the quorum."""
    request, who = step.request, attempt.person.who
    if any(vote.by.id == who.id and vote.choice == choice for vote in request.votes):
        step.notice = f"Your vote is already counted. It takes {request.quorum} different people."
        return None
    request.votes = [*(vote for vote in request.votes if vote.by.id != who.id), Vote(by=who, choice=choice)]
    agreeing = [vote for vote in request.votes if vote.choice == choice]
    final = len(agreeing) >= request.quorum
    tally = {"votes": len(agreeing), "quorum": request.quorum, "final": final}
    step.record("HIL_DECISION", kind, who, attempt.via, posted=True, **details, **tally)
    step.changed = True
    return agreeing if final else None
