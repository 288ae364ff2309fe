"""The CSV export, safe to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from pydantic import JsonValue

from ...core.masking import visible
from .. import wording
from ..record import Record

COLUMNS = (
    *("seq", "at", "type", "kind", "run_id", "person_id", "person_name", "subject", "outcome", "permalink"),
    *("asker", "requester", "channel", "request_id", "card", "revision", "via"),
    *("shown", "data", "policies", "hash"),
)

# Where Excel expects semicolons, it starts a cell after each one, whatever the quotes say.
_FORMULA = re.compile(r'(^|;)(?=[ "]*+[=+\-@＝＋－＠])')
_NOT_ASCII = re.compile(r"[^ -~]")
# Excel spills what is over 32,767 UTF-16 units into cells of its own, where it could be a formula.
_MOST_UNITS = 32_000
_CUT = " [cut: the JSONL export has the rest]"


def write(records: Iterable[Record]) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for row in chain([COLUMNS], map(_row, records)):
        writer.writerow(map(cell, row))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def cell(value: object) -> str:
    if not (text := "" if value is None else str(value)):
        return text
    if not (text.isascii() and text.isprintable()):
        text = visible(text).replace("\n", "\\n").replace("\t", "\\t")
    if not text[0].isalnum() or ";" in text:
        text = _FORMULA.sub(r"\1'", text)
    if len(text) * 2 > _MOST_UNITS and len(units := text.encode("utf-16-le")) > _MOST_UNITS * 2:
        return units[: _MOST_UNITS * 2].decode("utf-16-le", "ignore") + _CUT
    return text


def _row(record: Record) -> tuple[object, ...]:
    if (event := record.event) is None:
        known = {"seq": record.seq, "outcome": wording.UNREADABLE, "hash": record.hash}
        return tuple(map(known.get, COLUMNS))
    who = (event.person.id, event.person.name) if event.person else (None, None)
    return (
        *(record.seq, event.at, event.type, event.kind, event.run_id, *who),
        *(wording.subject(event), wording.outcome(event), record.permalink),
        *(
            event.asker,
            event.requester,
            event.channel,
            event.request_id,
            event.card,
            event.revision,
            event.via,
        ),
        *(event.shown and _json(event.shown), _json(event.data), _json([*event.policies]), record.hash),
    )


def _json(value: JsonValue) -> str:
    """What `cell` would alter is written with JSON's own escapes, so that the cell still parses the same."""
    text = wording.literal(value)
    if not text.isascii() or "\x7f" in text:
        text = _NOT_ASCII.sub(_escaped_if_invisible, text)
    return _FORMULA.sub(r"\\u003b", text) if ";" in text else text


def _escaped_if_invisible(found: re.Match[str]) -> str:
    return found[0] if visible(found[0]) == found[0] else json.dumps(found[0])[1:-1]
