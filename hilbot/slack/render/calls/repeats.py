"""The warning on a card whose call was rejected before."""

from ....core.repeats import Repeat
from ..blocks import Block, leaf, names, one_line, paragraph, quote, rich_text

_MOST_SHOWN = 2


def draw_repeat(repeat: Repeat) -> Block:
    what = "This same call" if repeat.is_certain else "A call that looked the same"
    times = "" if repeat.count == 1 else f" {repeat.count} times"
    elements = paragraph(leaf(f"⚠️ {what} was rejected{times} in this run.", "bold"))
    if not repeat.is_certain:
        elements += paragraph("Its hidden values may have differed.")
    # Each reason once, and before any rejection that gave none.
    cards: dict[tuple[str, str], int] = {}
    for rejection in sorted(repeat.latest, key=lambda each: not each.comment):
        cards.setdefault((names(rejection.by), one_line(rejection.comment or "", 200)), rejection.card)
    for (who, why), card in list(cards.items())[:_MOST_SHOWN]:
        elements += paragraph(f"By {who}, on card #{card}" + (":" if why else ", with no reason given."))
        elements += quote(why)
    return rich_text(elements)
