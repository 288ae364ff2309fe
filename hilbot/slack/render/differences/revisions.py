"""What a retry changed in a review's output."""

import re

from ....core.kinds.supervision import MOST_COMPARED
from ....core.masking import mask_text
from ..blocks import Fitted, leaf, paragraph, readable
from .diffs import diff
from .unseen_changes import caution

_CODE_LINE = re.compile(r"^(?:```|\t|  +[^\s*\d-])", re.MULTILINE)
_LEAST_KEPT = 0.3  # Of the new text. Below it, marks would only be in the way.


def draw_changes(old: str, new: str, budget: int) -> Fitted:
    """The output itself follows, so changes that do not fit are no cut."""
    title = leaf("What changed", "bold")
    if len(old) + len(new) > MOST_COMPARED:
        about = f": too long to compare (over {MOST_COMPARED:,} characters). Both texts are in the thread."
        return Fitted(paragraph(title, about))
    if old == new:
        return Fitted(paragraph(title, ": nothing. The agent gave the same output."))
    old, new = mask_text(old), mask_text(new)
    compared = diff(readable(old), readable(new), prose=len(_CODE_LINE.findall(new)) * 4 <= new.count("\n"))
    kept = sum(len(now) for changed, _, now in compared.spans if not changed)
    if kept < _LEAST_KEPT * sum(len(now) for _, _, now in compared.spans):
        return Fitted(paragraph(title, f": it was rewritten ({compared.tally})"))
    drawn = compared.draw(budget - 250)
    return Fitted(
        paragraph(title, f": {compared.tally}{caution(old, new)}") + drawn.elements, differs=drawn.cut
    )
