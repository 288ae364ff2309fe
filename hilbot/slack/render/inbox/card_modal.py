"""A request's card in a modal, as a row of App Home opens it.

A modal has no thread. So what the card leaves to a file is written out here, and where that cannot be done,
only the controls that say no are offered.
"""

from ....core.request import Request
from ..blocks import Block, box, context, leaf, mrkdwn, one_line, paragraph, plain, rich_text, width
from ..cards import draw_card, is_cut, kind_of
from ..controls import read_click
from ..kinds import view_of
from ..tables import without_tables
from .home import place_of

READ_IN_THREAD = "Not all of this can be shown here. Read it in its thread, and decide there."

_SAFE_UNREAD = ("reject", "note", "stop", "stop_note", "show")
_MODAL_BLOCKS = ("actions", "context", "divider", "header", "rich_text", "section")
# At 4 bytes for each, with the card, this is well within a view's 100 blocks and 250 kB.
_LONGEST_WRITTEN_OUT, _PIECE = 30_000, 2500


def draw_card_modal(request: Request, notice: str | None = None) -> Block:
    card = without_tables(draw_card(request).blocks)
    rest = _rest(request, card) if request.is_open else []
    blocks = [block for block in card if block["type"] in _MODAL_BLOCKS]
    if rest is None:
        blocks = [kept for block in blocks for kept in _without_yes(block)]
        notice = notice or READ_IN_THREAD
    else:
        # Above the controls, so that the way to them leads past all of it.
        at = next((at for at, block in enumerate(blocks) if block["type"] == "actions"), len(blocks))
        blocks[at:at] = rest
    link = f" · <{request.card.permalink}|Open the thread>" if request.card.permalink else ""
    lead = [rich_text(paragraph(leaf(notice, "bold")))] if notice else []
    return {
        "type": "modal",
        "title": plain(one_line(f"{kind_of(request)} #{request.number}", 24)),
        "close": plain("Close"),
        "blocks": [*lead, context(mrkdwn(place_of(request) + link)), *blocks],
    }


def is_offered(verb: str, request: Request) -> bool:
    """Whether the modal shows enough of the request for this control."""
    return verb in _SAFE_UNREAD or _rest(request, without_tables(draw_card(request).blocks)) is not None


def _rest(request: Request, card: list[Block]) -> list[Block] | None:
    """What must be added to the card's blocks to show the request whole, or None if nothing would."""
    if request.attachments:
        return None
    if not is_cut(request) and all(block["type"] in _MODAL_BLOCKS for block in card):
        return []
    text = view_of(request).whole_text()
    if width(text) > _LONGEST_WRITTEN_OUT:
        return None
    return [
        rich_text(paragraph(leaf("In full", "bold"))),
        *(rich_text(box(piece)) for piece in _pieces(text)),
    ]


def _pieces(text: str) -> list[str]:
    """Cut between lines if possible. A piece that begins mid-line is marked, or it could pass for a line."""
    pieces, lead = [], ""
    while len(text) > _PIECE:
        end = text.rfind("\n", _PIECE // 2, _PIECE)
        pieces.append(lead + text[: end if end > 0 else _PIECE])
        text, lead = (text[end + 1 :], "") if end > 0 else (text[_PIECE:], "↪ ")
    return [*pieces, lead + text] if text else pieces


def _without_yes(block: Block) -> list[Block]:
    if block["type"] != "actions":
        return [block]
    kept = [each for each in block["elements"] if (click := read_click(each)) and click.verb in _SAFE_UNREAD]
    return [{**block, "elements": kept}] if kept else []
