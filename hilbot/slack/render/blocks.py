"""Block Kit's pieces, and how text is made safe and made to fit.

Words from agents and people go only into rich text leaves and escaped plain text, which Slack does not
parse. Mrkdwn is for the bot's own words.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ...core.masking import mask_text, visible
from ...core.people import Who
from ..wire_text import escape

Block = dict[str, Any]

# No message holds this much, so text beyond it is neither masked nor parsed for one.
_LONGEST_DRAWN = 20_000
READ_PAST_A_CUT = 2000  # So that a secret which begins before the cut is still recognised.
# Joiners, direction marks, no-break spaces and emoji selectors, which honest prose is full of.
_PROSE_MARKS = re.compile("([\u00a0\u200c-\u200f\u202f\u2009\u3000\ufe0e\ufe0f]+)")


@dataclass(frozen=True)
class Drawn:
    """A message. `text` is escaped, and is what notifications and screen readers give."""

    text: str
    blocks: list[Block]


@dataclass(frozen=True)
class TextFile:
    filename: str
    text: str


@dataclass(frozen=True)
class Fitted:
    """Elements for a rich_text block. `cut`: something was left out. `differs`: it is not as written."""

    elements: list[Block]
    cut: bool = False
    differs: bool = False

    def __add__(self, other: "Fitted") -> "Fitted":
        return Fitted(self.elements + other.elements, self.cut or other.cut, self.differs or other.differs)


def readable(text: str) -> str:
    """Like `visible`, but for prose: it spares the marks that emoji and some scripts need."""
    pieces = _PROSE_MARKS.split(text.replace("\r\n", "\n"))
    pieces[::2] = map(visible, pieces[::2])
    return "".join(pieces)


def safe(text: str) -> str:
    return readable(mask_text(text))


def width(text: str) -> int:
    """Length at the worst that Slack may count it: escaped, and in UTF-16 units."""
    return len(escape(text).encode("utf-16-le", "replace")) // 2


def size(blocks: object) -> int:
    return width(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")))


def shorten(text: str, limit: int) -> str:
    if width(text[: limit + 1]) <= limit:
        return text
    text = text[: limit - 1]
    while (excess := width(text) - (limit - 1)) > 0:
        text = text[: -max(1, excess // 5)]
    return text.rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    """Someone's words, masked, on one line of at most `limit`."""
    read = min(limit + READ_PAST_A_CUT, _LONGEST_DRAWN)
    return shorten(" ".join(safe(text[:read]).split()) + ("…" if len(text) > read else ""), limit)


def fit(text: str, budget: int, draw: Callable[[str], list[Block]]) -> Fitted:
    """Draw as much of the masked text as takes about `budget` characters of JSON."""
    return fit_masked(safe(text[:_LONGEST_DRAWN]), budget, draw, cut=len(text) > _LONGEST_DRAWN)


def fit_masked(text: str, budget: int, draw: Callable[[str], list[Block]], *, cut: bool = False) -> Fitted:
    """The same for text that is masked already. `cut` says that it is only the start of its source."""
    length = min(len(text), max(budget, 1))
    while True:
        cut = cut or length < len(text)
        elements = draw(text[:length].rstrip() + "…" if cut else text)
        if (used := size(elements)) <= budget or length == 0:
            return Fitted(elements, cut)
        length = max(0, min(length - 1, int(length * 0.95 * budget / used)))


def leaf(text: str, *styles: str) -> Block:
    return {"type": "text", "text": text, **({"style": dict.fromkeys(styles, True)} if styles else {})}


def paragraph(*leaves: Block | str, kind: str = "section") -> list[Block]:
    """One element of rich text, or none if it would be empty, which Slack refuses."""
    elements = [leaf(each) if isinstance(each, str) else each for each in leaves]
    elements = [each for each in elements if each.get("text") != ""]
    return [{"type": f"rich_text_{kind}", "elements": elements}] if elements else []


def quote(text: str) -> list[Block]:
    return paragraph(text, kind="quote")


def box(text: str, language: str | None = None) -> list[Block]:
    highlighting = {"language": language} if language else {}
    return [element | highlighting for element in paragraph(text, kind="preformatted")]


def listing(items: Sequence[Block], style: str = "bullet") -> Block:
    return {"type": "rich_text_list", "style": style, "elements": list(items)}


def rich_text(elements: list[Block]) -> Block:
    return {"type": "rich_text", "elements": elements}


def plain(text: str) -> Block:
    # Left on, `emoji` would turn the middle of "10:100:1" into a picture.
    return {"type": "plain_text", "text": escape(text), **({"emoji": False} if text.count(":") > 1 else {})}


def mrkdwn(own_words: str) -> Block:
    return {"type": "mrkdwn", "text": own_words, "verbatim": True}


def context(*elements: Block) -> Block:
    return {"type": "context", "elements": list(elements)}


def option(label: str, value: object) -> Block:
    return {"text": plain(label), "value": str(value)}


def mention(slack_id: str) -> str:
    """Mrkdwn that pings a person or a group. Anything that is not an id stays text."""
    if re.fullmatch(r"[UW][A-Z0-9]{1,30}", slack_id):
        return f"<@{slack_id}>"
    if re.fullmatch(r"S[A-Z0-9]{1,30}", slack_id):
        return f"<!subteam^{slack_id}>"
    return escape(one_line(slack_id, 30))


def mentions(slack_ids: Sequence[str], budget: int) -> str:
    named: list[str] = []
    for slack_id in slack_ids:
        named.append(mention(slack_id))
        budget -= width(named[-1]) + 2
        if budget <= 0:
            break
    more = len(slack_ids) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")


def names(people: Sequence[Who]) -> str:
    listed = [one_line(person.name, 40) or person.id for person in people[:6]]
    if len(people) > len(listed):
        listed.append(f"{len(people) - len(listed)} more")
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def local_time(moment: float) -> str:
    """Mrkdwn that each reader sees in their own time zone."""
    fallback = datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M UTC")
    return f"<!date^{int(moment)}^{{date_short_pretty}} at {{time}}|{fallback}>"


# Slack's table block. A message takes one, and a modal none, so each can also be drawn as text.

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
