"""Slack's table block. A message takes one, and a modal none, so each can also be drawn as text."""

from collections.abc import Sequence

from .blocks import Block, box, leaf, paragraph, rich_text

MOST_ROWS, MOST_COLUMNS = 100, 20

Cell = str | list[Block]  # Text, or leaves of rich text.


def table(rows: Sequence[Sequence[Cell]], alignments: Sequence[str]) -> Block:
    """The first row is the heading."""
    return {
        "type": "table",
        # Slack cuts off a cell that is not wrapped.
        "column_settings": [{"align": align, "is_wrapped": True} for align in alignments],
        "rows": [[_cell(cell) for cell in row] for row in rows],
    }


def _cell(cell: Cell) -> Block:
    leaves = [leaf(cell)] if isinstance(cell, str) else cell
    if any("style" in each for each in leaves):
        return rich_text(paragraph(*leaves) or paragraph(" "))
    return {"type": "raw_text", "text": "".join(each["text"] for each in leaves) or " "}


def as_blocks(elements: list[Block]) -> list[Block]:
    """Rich text elements, among which headers and tables may stand, as a message's blocks."""
    blocks: list[Block] = []
    for element in elements:
        if element["type"] == "table" and any(block["type"] == "table" for block in blocks):
            element = _as_text(element)
        if not element["type"].startswith("rich_text_"):
            blocks.append(element)
        elif blocks and blocks[-1]["type"] == "rich_text":
            blocks[-1]["elements"].append(element)
        else:
            blocks.append(rich_text([element]))
    return blocks


def without_tables(blocks: list[Block]) -> list[Block]:
    return [rich_text([_as_text(block)]) if block["type"] == "table" else block for block in blocks]


def _as_text(block: Block) -> Block:
    lines = (" │ ".join(map(_cell_text, row)) for row in block["rows"])
    return box("\n".join(lines))[0]


def _cell_text(cell: Block) -> str:
    return str(cell["text"]) if "text" in cell else "".join(map(_cell_text, cell["elements"]))
