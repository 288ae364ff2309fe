"""The private question that asks a person what their reply meant."""

from ...core.confirming import is_for_all
from ...core.request import HeldReply, Request
from ..wire_text import escape
from .blocks import Drawn, fit, paragraph, quote, rich_text
from .cards import kind_of, summary
from .controls import button, stop_offer_button
from .messages import draw_plain

_BUDGET = 2500
_FOR_ALL = {"meant_approve": "Approve all as shown", "meant_reject": "Reject all with my note"}
_STOPPED_NOTHING = "That stopped nothing. To stop the whole run, press Stop run, or type just `stop run`."


def draw_confirmation(request: Request, held: HeldReply) -> Drawn:
    question = f"That decided nothing yet. {request.content.doubt_question(held.words)}"
    card = f"{kind_of(request)} #{request.number}: {summary(request, 200)}"
    labels = _FOR_ALL if is_for_all(request, held) else {}
    if labels:
        card = f"This is for every call that waits on the card that has #{request.number}."
    elif request.card.batch_id:
        card += "\nThis is for that one call. The card's other calls stay open."
    words = fit(held.words, _BUDGET, quote).elements
    buttons = [
        button(request, verb, label=labels.get(verb, "")) | {"value": held.id}
        for verb in request.content.meanings(held.words)
    ]
    return Drawn(
        escape(question),
        [
            rich_text(paragraph(f"{question}\nYou wrote:") + words + paragraph(card)),
            {"type": "actions", "elements": buttons},
        ],
    )


def draw_stop_offer(thread_id: str, words: str, notice: str | None) -> Drawn:
    """`words` become the stop's reason. `notice` is whatever else their writer is to be told."""
    drawn = draw_plain("\n".join(filter(None, [notice, _STOPPED_NOTHING])))
    offer = {"type": "actions", "elements": [stop_offer_button(thread_id, words)]}
    return Drawn(drawn.text, [*drawn.blocks, offer])
