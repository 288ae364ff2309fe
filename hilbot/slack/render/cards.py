"""A request's card, drawn from its stored state alone."""

from ...core.request import LOCAL_OWNER, CardState, Request
from ..wire_text import escape
from .blocks import (
    Block,
    Drawn,
    TextFile,
    context,
    leaf,
    mention,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    rich_text,
)
from .calls.repeats import draw_repeat
from .card_status import draw_ending, draw_later_ending, draw_terms
from .controls import card_block_id, show_button
from .files import draw_attachments
from .kinds import view_of
from .kinds.base import Body, PlannedFile
from .tables import as_blocks, without_tables

_BUDGET, _COMPACT_BUDGET = 5800, 1800


def draw_card(request: Request, *, superseded: bool = False, compact: bool = False) -> Drawn:
    """`superseded` is a supervisor's earlier output. `compact` is for when Slack refuses the full card."""
    view, body = view_of(request), _body(request, compact)
    state, name = _state(request, body, superseded), f"#{request.number} {kind_of(request)}"
    blocks = [{**draw_heading(request, name), "block_id": card_block_id(request, state)}]
    if request.repeat:
        blocks.append(draw_repeat(request.repeat))
    for warning in filter(None, (request.warning, request.doubt)):
        blocks.append(rich_text(paragraph(leaf(f"⚠️ {one_line(warning, 400)}", "bold"))))
    shown = as_blocks(body.shown.elements)
    blocks += without_tables(shown) if compact else shown
    if body.shown.cut:
        blocks.append(context(plain(_about_the_files(request, body, state))))
    blocks += draw_attachments(request)
    show_all = [show_button(request)] if body.shown.cut or body.shown.differs else []
    if state == "closed" and show_all:
        blocks.append({"type": "actions", "elements": show_all})
    text = f"{kind_of(request)} #{request.number}: {summary(request, 300)}"
    if superseded:
        blocks.append(context(plain("This output was replaced. The newer one is further down the thread.")))
        text = f"Replaced · {text}"
        if request.ending:
            blocks += draw_later_ending(request, request.ending)
            text = f"{view.outcome_words(request.ending)} · {text}"
    elif request.ending:
        blocks += draw_ending(request, request.ending, 400 if compact else 900)
        text = f"{view.outcome_words(request.ending)} · {text}"
    else:
        if progress := view.progress():
            blocks.append(rich_text(progress))
        if controls := view.controls(body, state) + show_all:
            blocks.append({"type": "actions", "elements": controls})
        blocks += draw_terms(request, state)
    return Drawn(escape(text), blocks)


def attachments(request: Request, *, compact: bool = False) -> list[TextFile]:
    """The masked content that the card cannot hold."""
    return [TextFile(name, file.write()) for name, file in _files(request, _body(request, compact)).items()]


def is_cut(request: Request) -> bool:
    return _body(request, compact=False).shown.cut


def kind_of(request: Request) -> str:
    return view_of(request).label


def summary(request: Request, limit: int) -> str:
    return view_of(request).summary(limit)


def _body(request: Request, compact: bool) -> Body:
    return view_of(request).body(_COMPACT_BUDGET if compact else _BUDGET, compact=compact)


def _state(request: Request, body: Body, superseded: bool) -> CardState:
    if superseded or not request.is_open:
        return "closed"
    if request.awaits_attachments:
        return "wait"
    is_unreadable = body.shown.cut and request.card.attached_revision != request.revision
    return "wait" if is_unreadable and request.content.must_be_read_in_full else "open"


def draw_heading(request: Request, name: str) -> Block:
    about = [one_line(request.title, 100)] if request.title else []
    about += view_of(request).heading_details()
    about.append(f"run {one_line(request.run_id, 80)}")
    if request.owner != LOCAL_OWNER:
        about.append(f"asked by {one_line(request.owner, 60)}")
    elements = [mrkdwn(f"*{name}*"), plain(" · ".join(about))]
    if request.requester:
        elements.append(mrkdwn(f"requested by {mention(request.requester)}"))
    return context(*elements)


def _files(request: Request, body: Body) -> dict[str, PlannedFile]:
    if not body.shown.cut:
        return {}
    revision = f"-revision-{request.revision}" if request.revision > 1 else ""
    stem = f"{kind_of(request).lower()}-{request.number}{revision}"
    return {
        stem + file.suffix: file for file in body.files or [PlannedFile(".txt", view_of(request).whole_text)]
    }


def _about_the_files(request: Request, body: Body, state: CardState) -> str:
    if state == "wait":
        return (
            "Too long for a card. The full arguments are on their way to the thread, and Approve comes then."
        )
    names = ", ".join(_files(request, body))
    return f"Too long for a card. The full text is attached in the thread, as {names}."
