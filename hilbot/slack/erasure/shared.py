"""Taking some calls out of a message that shows several: a shared card, or a tally.

The message is edited and not drawn anew, since Slack has the only copy of a call that was pruned.
"""

import re
from collections.abc import Callable, Collection, Iterator
from copy import deepcopy
from typing import NamedTuple

from ...core.batches import numbered
from ..render.blocks import Block, leaf, paragraph
from ..render.record.erased import ERASED
from ..render.record.tally import LATEST_LABEL, LATEST_MARK

_LABEL = re.compile(r"\s*#(\d+)")
_WHICH = re.compile(r": (#\d+(?:(?:–|, )#\d+)*)")  # In a line of the summary.


class _Row(NamedTuple):
    number: int
    parts: list[Block]  # Its label and its text, or its cells.


def rows_of(blocks: list[Block]) -> list[int]:
    """The numbers of the calls that a shared card shows."""
    return [row.number for row in _last_rows(blocks)[1]]


def card_without(blocks: list[Block], numbers: Collection[int]) -> list[Block]:
    blocks = deepcopy(blocks)
    holder, rows = _last_rows(blocks)
    kept = [row.parts for row in rows if row.number not in numbers]
    if holder["type"] == "table":
        holder["rows"][1:] = kept
    elif holder["type"] == "rich_text_preformatted":
        heading = _text(holder).partition("\n")[0]
        holder["elements"] = [leaf("\n".join([heading, *(line["text"] for (line,) in kept)]))]
    else:
        holder["elements"] = [part for parts in kept for part in parts]
        holder["elements"][0]["text"] = holder["elements"][0]["text"].lstrip()
    position = next(n for n, block in enumerate(blocks) if any(each is holder for each in _elements([block])))
    summary = next(block for block in blocks[position + 1 :] if block["type"] == "rich_text")
    summary["elements"] = [line for each in summary["elements"] for line in _account_without(each, numbers)]
    summary["elements"] += paragraph(leaf(f"{numbered(numbers)} · {ERASED}", "italic"))
    return blocks


def _elements(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from block["elements"] if block["type"] == "rich_text" else [block]


def _last_rows(blocks: list[Block]) -> tuple[Block, list[_Row]]:
    """The last, as the arguments above them may look like rows. An open card may have no summary to edit."""
    ending = max((n for n, block in enumerate(blocks) if block["type"] == "rich_text"), default=0)
    found = [(element, rows) for element in _elements(blocks[:ending]) if (rows := _rows(element))]
    return found[-1] if found else ({}, [])


def _rows(element: Block) -> list[_Row]:
    groups: list[list[Block]] = []
    if element["type"] == "table":
        groups = element["rows"][1:]
    elif element["type"] == "rich_text_preformatted":  # A second table, which is drawn as text.
        groups = [[leaf(line)] for line in _text(element).split("\n")[1:]]
    elif element["type"] == "rich_text_section":
        for part in element["elements"]:
            if part.get("style", {}).get("bold"):
                groups.append([part])
            elif groups:
                groups[-1].append(part)
    labels = ((_LABEL.match(_text(parts[0])), parts) for parts in groups)
    return [_Row(int(label[1]), parts) for label, parts in labels if label]


def _account_without(line: Block, numbers: Collection[int]) -> list[Block]:
    """A line that says who decided some calls, and why. It goes with the last of them."""
    outcome, *rest = line["elements"]
    text = "".join(map(_text, rest))
    if (which := _WHICH.search(text)) is None:
        return [line]
    spans = [[int(end) for end in re.findall(r"\d+", span)] for span in which[1].split(",")]
    left = [number for ends in spans for number in range(ends[0], ends[-1] + 1) if number not in numbers]
    return paragraph(outcome, text[: which.start(1)] + numbered(left) + text[which.end() :]) if left else []


def tally_without(
    blocks: list[Block], selects: Callable[[str], bool], *, is_latest_erased: bool
) -> list[Block]:
    """The counts stay. The latest call goes with its Stop button, which would find no request."""
    heading, counts, *rest = deepcopy(blocks)
    last = _text(counts["elements"][-1])
    if last.startswith(LATEST_LABEL) and (is_latest_erased or selects(last)):
        counts["elements"].pop()
        if str(counts.get("block_id")).startswith(LATEST_MARK):
            del counts["block_id"]
        rest = [block for block in rest if block["type"] != "actions"]
    for row in counts["elements"][1]["elements"]:
        for name in (part for part in row["elements"] if part.get("style")):
            # A name that is cut short may show some of the text.
            if selects(name["text"]) or (is_latest_erased and name["text"].endswith("…")):
                name["text"] = "(erased)"
    return [heading, counts, *rest]


def _text(part: Block) -> str:
    return str(part["text"]) if "text" in part else "".join(map(_text, part.get("elements", ())))
