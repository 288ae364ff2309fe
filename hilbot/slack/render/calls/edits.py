"""Who changed what in an approval's arguments."""

from ....core.kinds import Approval
from ....core.request import Request
from ..arguments import changes_text
from ..blocks import Fitted, box, fit_masked, leaf, one_line, paragraph

_MOST_DRAWN = 8


def draw_edits(request: Request, approval: Approval, budget: int) -> Fitted:
    """The latest edits, as many as `budget` has room for. The rest are in the card's file."""
    edits = describe_edits(request, approval)
    latest = edits[-max(min(_MOST_DRAWN, budget // 400), 1) :]
    drawn = Fitted([], len(latest) < len(edits))
    for heading, changes in latest:
        drawn += Fitted(paragraph(leaf(heading, "italic"))) + fit_masked(changes, budget // len(latest), box)
    return drawn


def describe_edits(request: Request, approval: Approval) -> list[tuple[str, str]]:
    """Each edit's heading and changes, oldest first, against the values that its maker saw."""
    described, arguments = [], approval.arguments
    for edit in request.edits:
        heading = f"Edited by {one_line(edit.by.name, 60)}" if edit.by else "Edited"
        described.append((heading, changes_text(arguments, edit.patch, approval.revealed)))
        arguments = arguments | edit.patch
    return described
