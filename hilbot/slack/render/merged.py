"""Several posts as one message. Each part begins with a marked block, so that erasure can take it alone."""

from collections.abc import Sequence

from ...core.request import Request
from ..wire_text import escape
from .blocks import Block, Drawn, context, plain, quote, rich_text
from .cards import draw_ending, draw_heading, kind_of, summary
from .controls import card_block_id

MERGED_MARK = "pile"
PART_MARK = "part:"  # A reminder, or the label above an agent's remarks.
REMARK_MARK = "said:"
_MOST_TEXT = 3000


def joined(parts: Sequence[Drawn]) -> Drawn:
    """Audit lines need no more than this, as each has a mark and says what it is."""
    texts, room = [], _MOST_TEXT
    for part in parts:
        if (room := room - len(part.text) - 1) >= 0:
            texts.append(part.text)
    return Drawn("\n".join(texts), [block for part in parts for block in part.blocks])


def draw_merged(parts: Sequence[Drawn]) -> Drawn:
    heading = {**context(plain("These waited their turn, and are posted together.")), "block_id": MERGED_MARK}
    body = joined(parts)
    # The divider takes the post's tag, which would otherwise replace a part's mark.
    return Drawn(body.text, [heading, *body.blocks, {"type": "divider"}])


def as_plain_text(drawn: Drawn) -> Drawn:
    """For when Slack refuses its blocks."""
    return Drawn(
        drawn.text, [{"type": "section", "text": {"type": "plain_text", "text": drawn.text[:_MOST_TEXT]}}]
    )


def draw_unseen_card(request: Request) -> Drawn:
    """A request that ended before it was shown. The audit record has all of it."""
    assert request.ending is not None
    heading = draw_heading(request, f"#{request.number} {kind_of(request)}")
    asked, ending = summary(request, 300), draw_ending(request, request.ending, 400)[0]
    return Drawn(
        escape(f"Ended before it was shown · {kind_of(request)} #{request.number}: {asked}"),
        [
            {**heading, "block_id": card_block_id(request, "closed")},
            rich_text(quote(asked) + ending["elements"]),
        ],
    )


def as_reminder(reminder: Drawn, number: int) -> Drawn:
    return Drawn(reminder.text, _marked(reminder.blocks, f"{PART_MARK}{number}"))


def as_remark(remark: Drawn, number: int, *, labelled: bool) -> Drawn:
    """Remarks that follow one another in a run share the first one's label."""
    label, *said = remark.blocks
    blocks = _marked([label], f"{PART_MARK}{number}") if labelled else []
    return Drawn(remark.text, blocks + _marked(said, f"{REMARK_MARK}{number}"))


def _marked(blocks: Sequence[Block], block_id: str) -> list[Block]:
    return [{**blocks[0], "block_id": block_id}, *blocks[1:]]
