"""The read-only modal behind Show all: text as it was given, masked, with no styling."""

from collections.abc import Iterable, Iterator

from ...core.kinds.supervision import MOST_SHOWN
from .blocks import Block, Fitted, box, context, leaf, paragraph, plain, rich_text, safe, size

_PART = 6500


def draw_exact(texts: Iterable[tuple[str, str]], room: int = MOST_SHOWN) -> Fitted:
    """Masked texts under their labels. `texts` is read no further than there is room.

    At three bytes a character, the usual room is well under Slack's 250 kB for a view.
    """
    elements: list[Block] = []
    for label, text in texts:
        elements += (heading := paragraph(leaf(label, "bold")))
        room -= size(heading)
        for part in parts_of(text, _PART):
            if (room := room - size(box(part))) < 0:
                return Fitted(elements, cut=True)
            elements += box(part)
        if room < 0:
            return Fitted(elements, cut=True)
    return Fitted(elements)


def draw_exact_prose(texts: Iterable[tuple[str, str]], room: int = MOST_SHOWN) -> Fitted:
    """The same for texts that are not yet masked."""
    ending = Fitted([])

    def masked() -> Iterator[tuple[str, str]]:
        nonlocal ending
        for label, text in texts:
            ending += Fitted([], cut=len(text) > MOST_SHOWN)
            yield label, safe(text[:MOST_SHOWN])

    return draw_exact(masked(), room) + ending


def draw_exact_modal(shown: Fitted) -> Block:
    blocks: list[Block] = []
    room = 0
    for element in shown.elements or paragraph(leaf("(empty)", "italic")):
        if (room := room - size(element)) < 0:
            blocks.append(rich_text([]))
            room = _PART - size(element)
        blocks[-1]["elements"].append(element)
    if shown.cut:
        notice = "This is only the start. The full text is attached in the thread."
        blocks = [context(plain(notice)), *blocks, context(plain(notice))]
    return {"type": "modal", "title": plain("Exact text"), "close": plain("Close"), "blocks": blocks}


def parts_of(text: str, budget: int) -> Iterator[str]:
    """Pieces of at most `budget` characters of JSON, which end with a line where they can."""
    start = 0
    while start < len(text):
        part = text[start : start + budget]
        while (used := size(part)) > budget:
            part = part[: int(len(part) * 0.98 * budget / used)]
        if start + len(part) < len(text) and (line_end := part.rfind("\n", len(part) // 2)) > 0:
            part = part[: line_end + 1]
        yield part
        start += len(part)
