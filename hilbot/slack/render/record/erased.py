"""What stands in Slack for something that was erased."""

from ..blocks import Block, leaf, paragraph, rich_text

ERASED = "Erased on request."
CARD_MARK = "erased-card:"


def draw_erased(block_id: str | None, label: str = "") -> Block:
    """Rich text, since Slack may refuse to replace that with anything else."""
    block = rich_text(paragraph(leaf(f"{label} · {ERASED}" if label else ERASED, "italic")))
    return block | {"block_id": block_id} if block_id else block
