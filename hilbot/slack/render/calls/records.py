"""A list of like records, as a table."""

import re

from pydantic import JsonValue

from ....core.masking import visible
from ....core.wording import literal
from ..arguments import shown_name
from ..blocks import Fitted, size
from ..tables import MOST_ROWS, table

_MOST_COLUMNS, _LONGEST_CELL = 8, 200
# Text that needs no quotes to be told from a number, a switch or nothing.
_PLAINLY_TEXT = re.compile(r'(?!(?:true|false|null|-?[\d.]+(?:[eE][-+]?\d+)?)\Z)[^\s"\[{](?:.*\S)?')


def are_like_records(value: JsonValue) -> bool:
    """Judged by the first two. `draw_records` stops at any that is unlike them."""
    return isinstance(value, list) and len(value) > 1 and len(_rows(value[:2])) == 3


def draw_records(records: list[JsonValue], budget: int) -> Fitted:
    """As many masked records as fit, or nothing if one that would fit cannot be a row."""
    rows = _rows(records[: MOST_ROWS - 1])
    first = records[0]
    assert isinstance(first, dict)
    alignments = ["right" if type(value) in (int, float) else "left" for value in first.values()]
    room = budget - size(table(rows[:1], alignments))
    for count, row in enumerate(rows[1:], 1):
        if (room := room - size(table([row], [])["rows"])) < 0:
            return Fitted([table(rows[:count], alignments)] if count > 1 else [], cut=True)
    if len(rows) - 1 < len(records):
        return Fitted([], cut=True)
    return Fitted([table(rows, alignments)], differs=True)


def _rows(records: list[JsonValue]) -> list[list[str]]:
    first = records[0]
    if not isinstance(first, dict) or not 0 < len(first) <= _MOST_COLUMNS:
        return []
    rows = [[shown_name(name) for name in first]]
    for record in records:
        if not isinstance(record, dict) or record.keys() != first.keys():
            break
        if not all(map(_fits_a_cell, record.values())):
            break
        rows.append([_cell(record[name]) for name in first])
    return rows


def _fits_a_cell(value: JsonValue) -> bool:
    return len(value) <= _LONGEST_CELL if isinstance(value, str) else not isinstance(value, list | dict)


def _cell(value: JsonValue) -> str:
    return visible(value) if isinstance(value, str) and _PLAINLY_TEXT.fullmatch(value) else literal(value)
