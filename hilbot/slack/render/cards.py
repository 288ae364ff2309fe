"""A request's card, drawn from its stored state alone."""

from ...core.content import Approval, Form, Question, Supervision
from ...core.forms.fields import edit_fields
from ...core.request import LOCAL_OWNER, Request
from ..wire_text import escape
from .blocks import (
    Attachment,
    Block,
    Drawn,
    context,
    leaf,
    mention,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    rich_text,
)
from .card_body import Body, draw_body, whole_text
from .card_status import draw_ending, draw_progress, draw_terms, outcome_words
from .controls import CardState, button, card_block_id
from .markdown import plain_words

__all__ = ["Attachment", "Drawn", "attachment", "draw_card", "kind_of", "summary"]

_KINDS = {"question": "Question", "approval": "Approval", "form": "Form", "supervision": "Review"}


def draw_card(request: Request, *, superseded: bool = False, compact: bool = False) -> Drawn:
    """`superseded` is a supervisor's earlier output. `compact` is for when Slack refuses the full card."""
    body = draw_body(request, compact=compact)
    state = _state(request, body, superseded)
    blocks = [{**_heading(request), "block_id": card_block_id(request, state)}]
    if request.warning:
        blocks.append(rich_text(paragraph(leaf(f"⚠️ {one_line(request.warning, 400)}", "bold"))))
    blocks.append(rich_text(body.shown.elements))
    if body.shown.cut:
        blocks.append(context(plain(_about_the_file(request, state))))
    text = f"{kind_of(request)} #{request.number}: {summary(request, 300)}"
    if superseded:
        blocks.append(context(plain("This output was replaced. The newer one is further down the thread.")))
        text = f"Replaced · {text}"
    elif request.ending:
        blocks += draw_ending(request, request.ending, 400 if compact else 900)
        text = f"{outcome_words(request, request.ending)} · {text}"
    else:
        blocks += draw_progress(request)
        if controls := _controls(request, body, state):
            blocks.append({"type": "actions", "elements": controls})
        blocks += draw_terms(request, can_approve=state == "open")
    return Drawn(escape(text), blocks)


def attachment(request: Request, *, compact: bool = False) -> Attachment | None:
    """The whole masked content, if the card cannot hold it."""
    if not draw_body(request, compact=compact).shown.cut:
        return None
    return Attachment(_filename(request), whole_text(request))


def kind_of(request: Request) -> str:
    return _KINDS[request.content.kind]


def summary(request: Request, limit: int) -> str:
    """What is asked, masked and in plain words on one line. It is not escaped."""
    match request.content:
        case Question(prompt=text) | Form(prompt=text) | Supervision(output=text):
            return plain_words(text, limit) or "(empty)"
        case Approval(action=action, reason=reason):
            why = plain_words(reason or "", limit)
            return one_line(f"{action} · {why}" if why else action, limit)


def _state(request: Request, body: Body, superseded: bool) -> CardState:
    if superseded or not request.is_open:
        return "closed"
    is_unreadable = body.shown.cut and request.attached_revision != request.revision
    return "wait" if is_unreadable and isinstance(request.content, Approval) else "open"


def _heading(request: Request) -> Block:
    about = [one_line(request.title, 100)] if request.title else []
    if isinstance(request.content, Supervision) and request.content.name != "supervisor":
        about.append(one_line(request.content.name, 60))
    about.append(f"run {one_line(request.run_id, 80)}")
    if request.owner != LOCAL_OWNER:
        about.append(f"asked by {one_line(request.owner, 60)}")
    elements = [mrkdwn(f"*#{request.number} {kind_of(request)}*"), plain(" · ".join(about))]
    if request.requester:
        elements.append(mrkdwn(f"requested by {mention(request.requester)}"))
    return context(*elements)


def _controls(request: Request, body: Body, state: CardState) -> list[Block]:
    if not isinstance(request.content, Approval) or state == "wait":
        return body.controls
    edit = [button(request, "edit", "Edit")] if edit_fields(request) else []
    return [button(request, "approve", "Approve", style="primary"), *body.controls, *edit]


def _filename(request: Request) -> str:
    revision = f"-revision-{request.revision}" if request.revision > 1 else ""
    return f"{kind_of(request).lower()}-{request.number}{revision}.txt"


def _about_the_file(request: Request, state: CardState) -> str:
    if state == "wait":
        return (
            "Too long for a card. The full arguments are on their way to the thread, and Approve comes then."
        )
    return f"Too long for a card. The full text is attached in the thread, as {_filename(request)}."
