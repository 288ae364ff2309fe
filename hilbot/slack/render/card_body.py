"""What a card asks, and its controls.

This depends only on the request's revision, never on votes or the outcome. So whether a card needs a
file cannot change under the people who are reading it.
"""

from dataclasses import dataclass

from ...core.content import Approval, Form, Question, Supervision
from ...core.masking import mask_text, visible
from ...core.request import Request
from .arguments import arguments_text, changes_text, draw_arguments
from .blocks import Block, Fitted, box, fit, leaf, listing, one_line, paragraph, readable, safe, size
from .choices import Labels, in_full, label_choices
from .controls import button, menu
from .markdown import draw_markdown

_BUDGET, _COMPACT_BUDGET, _LEAST_BUDGET = 5800, 1800, 700
_MOST_BUTTONS, _LONGEST_COMPACT_MENU = 10, 25


@dataclass(frozen=True)
class Body:
    shown: Fitted
    controls: list[Block]


def draw_body(request: Request, *, compact: bool) -> Body:
    budget = _COMPACT_BUDGET if compact else _BUDGET
    match request.content:
        case Question() as question:
            return _question(request, question, budget, compact)
        case Approval() as approval:
            return _approval(request, approval, budget - 800)
        case Form() as form:
            labels = one_line(", ".join(field.label for field in form.fields), 300)
            shown = _prompt(form.prompt, budget - 600) + Fitted(paragraph(leaf("Asks for: ", "bold"), labels))
            return Body(shown, [button(request, "fill", "Fill in", style="primary")])
        case Supervision() as supervision:
            return _supervision(request, supervision, budget - 600)


def _prompt(text: str, budget: int) -> Fitted:
    # Without the bar, a prompt could be laid out as an audit line or as this card's outcome.
    drawn = draw_markdown(text, budget, quoted=True)
    return drawn if drawn.elements else Fitted(paragraph(leaf("(empty)", "italic")), drawn.cut)


def _question(request: Request, question: Question, budget: int, compact: bool) -> Body:
    if not question.choices:
        return Body(_prompt(question.prompt, budget), [])
    labels = label_choices(question.choices, 400 if compact else 1400)
    if len(labels.texts) <= _MOST_BUTTONS:
        controls = [button(request, "choose", text, index=index) for index, text in enumerate(labels.texts)]
    elif compact and len(labels.texts) > _LONGEST_COMPACT_MENU:
        return Body(Fitted(_prompt(question.prompt, budget).elements, cut=True), [])
    else:
        controls = [menu(request, labels.texts)]
    budget = max(budget - size(controls), _LEAST_BUDGET)
    if labels.complete:
        return Body(_prompt(question.prompt, budget), controls)
    items = [item for choice in question.choices for item in paragraph(readable(in_full(choice, labels)))]
    listed = [listing(items, "ordered" if labels.numbered else "bullet") | {"border": 1}]
    prompt = _prompt(question.prompt, max(budget - size(listed), budget // 2))
    if size(prompt.elements) + size(listed) <= budget:
        return Body(prompt + Fitted(listed), controls)
    return Body(_prompt(question.prompt, budget) + Fitted([], cut=True), controls)


def _approval(request: Request, approval: Approval, budget: int) -> Body:
    # What will run has the first call on the room, and the agent's case for it has the last.
    shown = Fitted(paragraph(leaf(visible(mask_text(approval.action)), "bold", "code")))
    if request.arguments:
        shown += draw_arguments(request.arguments, budget - size(shown.elements) - 300)
    else:
        shown += Fitted(paragraph(leaf("No arguments", "italic")))
    if request.patch:
        editor = f" by {one_line(request.edited_by.name, 60)}" if request.edited_by else ""
        shown += Fitted(paragraph(leaf(f"Edited{editor}", "italic")))
        shown += fit(changes_text(approval.arguments, request.patch), _left(budget, shown), box)
    if approval.reason and approval.reason.strip():
        shown += Fitted(paragraph(leaf("The agent's reason", "italic")))
        shown += draw_markdown(approval.reason, _left(budget, shown), quoted=True)
    controls = [
        button(request, "reject", "Reject", style="danger"),
        button(request, "note", "Reject with note"),
    ]
    return Body(shown, controls)


def _left(budget: int, shown: Fitted) -> int:
    return max(budget - size(shown.elements), 300)


def _supervision(request: Request, supervision: Supervision, budget: int) -> Body:
    within_reach = Fitted([])
    for label, names in _within_reach(supervision).items():
        within_reach += _labelled(label, names, budget // 7)
    output = draw_markdown(supervision.output, budget - size(within_reach.elements), quoted=True)
    if not output.elements:
        output += Fitted(paragraph(leaf("The output is empty.", "italic")))
    controls = [
        button(request, "continue", "Continue", style="primary"),
        *([button(request, "retry", "Retry")] if supervision.agents else []),
        button(request, "stop", "Stop", style="danger"),
    ]
    return Body(output + within_reach, controls)


def _labelled(label: str, text: str, budget: int) -> Fitted:
    return fit(text, max(budget, 250), lambda shown: paragraph(leaf(f"{label}: ", "bold"), shown))


def _within_reach(supervision: Supervision) -> dict[str, str]:
    lists = {
        "Agents": supervision.agents,
        "Tools": [name + (shape or "()") for name, shape in supervision.tools.items()],
        "Store keys": supervision.store_keys or [],
    }
    return {label: ", ".join(names).replace("\n", "\\n") for label, names in lists.items() if names}


def whole_text(request: Request) -> str:
    """Everything that the card would show if it had the room, masked."""
    match request.content:
        case Question() as question:
            labels = Labels([], numbered=True, complete=False)
            listed = [f"{n}. {in_full(choice, labels)}" for n, choice in enumerate(question.choices, 1)]
            return safe(question.prompt) + _part("Choices", "\n".join(listed))
        case Approval() as approval:
            return (
                f"Action: {visible(mask_text(approval.action))}"
                + _part("Arguments", arguments_text(request.arguments, indent=2))
                + _part("Edited", changes_text(approval.arguments, request.patch))
                + _part("The agent's reason", _set_off(safe(approval.reason or "")))
            )
        case Form() as form:
            return safe(form.prompt)
        case Supervision() as supervision:
            parts = (_part(label, safe(names)) for label, names in _within_reach(supervision).items())
            return safe(supervision.output) + "".join(parts)


def _part(heading: str, text: str) -> str:
    return f"\n\n{heading}:\n{text}" if text else ""


def _set_off(text: str) -> str:
    """Otherwise a reason could end with an "Arguments:" part of its own."""
    return text and "> " + text.replace("\n", "\n> ")
