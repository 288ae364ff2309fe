"""The private question that asks a person what their reply meant."""

from ...core.request import HeldReply, Request
from ..wire_text import escape
from .blocks import Drawn, fit, paragraph, quote, rich_text
from .cards import kind_of, summary
from .controls import button

_BUDGET = 2500


def draw_confirmation(request: Request, held: HeldReply) -> Drawn:
    question = f"That decided nothing yet. {request.content.doubt_question()}"
    card = f"{kind_of(request)} #{request.number}: {summary(request, 200)}"
    words = fit(held.words, _BUDGET, quote).elements
    buttons = [button(request, verb) | {"value": held.id} for verb in request.content.meanings(held.words)]
    return Drawn(
        escape(question),
        [
            rich_text(paragraph(f"{question}\nYou wrote:") + words + paragraph(card)),
            {"type": "actions", "elements": buttons},
        ],
    )
