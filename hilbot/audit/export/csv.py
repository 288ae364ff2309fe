"""The CSV export, safe to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from pydantic import JsonValue
from rich.progress import Progress

from ...core.masking import visible
from .. import listing, words
from ..history import History, acted_at, giver
from ..query import Grouping
from ..records import Directory, Record
from ..stored import Part, Search

COLUMNS = (
    *("seq", "at", "type", "kind", "run_id", "person_id", "person_name", "subject", "outcome", "permalink"),
    *("asker", "requester", "channel", "request_id", "card", "revision", "via"),
    *("shown", "data", "policies", "hash"),
    *("action", "result", "acted_at"),
)
REQUEST_COLUMNS = (
    *(
        "seq",
        "asked_at",
        "run_id",
        "run_title",
        "kind",
        "action",
        "subject",
        "outcome",
        "source",
        "decided_by",
    ),
    *("person_ids", "rule", "decided_at", "stored_at", "seconds_to_decide", "answer", "comment", "edits"),
    *(
        "result",
        "result_detail",
        "exceptions",
        "asker",
        "requester",
        "requester_name",
        "channel",
        "channel_name",
    ),
    *("card", "request_id", "last_seq", "permalink", "arguments", "asked", "policies"),
)
_OF_THE_FIRST_EVENT = ("run_id", "asker", "requester", "channel", "card", "request_id")
_MOST_ARGUMENTS = 200  # Columns. Their names are the agents' to choose, so there could be no end of them.
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")

# Where Excel expects semicolons, it starts a cell after each one, whatever the quotes say.
_FORMULA = re.compile(r'(^|;)(?=[ "]*+[=+\-@＝＋－＠])')
_NOT_ASCII = re.compile(r"[^ -~]")
# Excel spills what is over 32,767 UTF-16 units into cells of its own, where it could be a formula.
_MOST_UNITS = 32_000
_CUT = " [cut: the JSONL export has the rest]"


class _Number(str):
    """Text that is known to be a plain number, and so no formula even if it is negative."""


def write(search: Search, directory: Directory, progress: Progress, left_out: str | None) -> Iterator[str]:
    """Warnings of what may be left out end the table, since the file travels without the command's own."""
    names = _argument_names(search.choose(progress))
    headings = [f"args.{name}" for name in names]
    rows: Iterator[Iterable[object]]
    columns: tuple[str, ...]
    if search.query.by == Grouping.request:
        histories = progress.track(search.histories(), description="Writing")
        rows = ((*_request_row(h, directory), *_arguments(h.shown, names)) for h in histories)
        columns = (*REQUEST_COLUMNS, *headings)
    else:
        records = progress.track(search.records(), len(search.kept), description="Writing")
        rows = ((*_row(record), *_arguments(_shown(record), names)) for record in records)
        columns = (*COLUMNS, *headings)
    warnings = filter(None, [words.doubts(search.matcher.doubts), left_out])
    last = [map({"subject": warning, "outcome": "left_out"}.get, columns) for warning in warnings]
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows, last):
        writer.writerow(map(cell, row))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def cell(value: object) -> str:
    if not (text := "" if value is None else str(value)) or (
        isinstance(value, _Number) and len(text) < _MOST_UNITS
    ):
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
        known = {"seq": record.seq, "outcome": words.UNREADABLE, "hash": record.hash}
        return tuple(map(known.get, COLUMNS))
    who = (event.person.id, event.person.name) if event.person else (None, None)
    return (
        *(record.seq, event.at, event.type, event.kind, event.run_id, *who),
        *(listing.subject(record), listing.outcome(record), record.permalink),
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
        *(_shown(record).get("action"), record.context.result, event.person and acted_at(event)),
    )


def _request_row(history: History, directory: Directory) -> Iterable[object]:
    ending, seconds = history.ending, history.seconds_to_decide
    people = (event.person.id if event.person else giver(event).get("id") for event in history.deciders)
    cells = {
        "seq": history.seq,
        "asked_at": words.asked_at(history),
        "run_title": history.title,
        "kind": history.shown.get("kind"),
        "action": history.action,
        "subject": words.request_subject(history),
        "outcome": history.outcome,
        "source": history.source,
        "decided_by": words.decided_by(history),
        "person_ids": " ".join(str(id) for id in people if id),
        "rule": ending and ending.data.get("rule"),
        "decided_at": history.decided_at,
        "stored_at": ending and ending.at,
        "seconds_to_decide": None if seconds is None else f"{seconds:.3f}",
        "answer": words.answer(history),
        "comment": "; ".join(filter(None, map(words.remark, history.deciders))),
        "edits": words.edits(history),
        "result": history.result,
        "result_detail": words.ran(history),
        "exceptions": " ".join(history.exceptions),
        "policies": "; ".join(history.policy_names),
        "last_seq": history.records[-1].seq,
        "permalink": history.link,
        "arguments": history.action and _json(history.arguments),
    }
    for first in history.events[:1]:
        cells |= {name: getattr(first, name) for name in _OF_THE_FIRST_EVENT}
        cells["requester_name"] = directory.name(first.requester, first)
        cells["channel_name"] = directory.name(first.channel, first)
        if first.card is not None:
            cells["asked"] = "; ".join(map(directory.labeller(first), history.asked)) or words.ANY_MEMBER
    return map(cells.get, REQUEST_COLUMNS)


def _shown(record: Record) -> dict[str, Any]:
    return (record.event and record.event.shown) or record.context.shown or {}


def _argument_names(parts: Iterable[Part]) -> list[str]:
    names: dict[str, Any] = {}
    for part in parts:
        arguments = part.arguments if isinstance(part, History) else _shown(part).get("arguments")
        if isinstance(arguments, dict) and len(names) < _MOST_ARGUMENTS:
            names |= dict.fromkeys(arguments)
    return sorted(islice(names, _MOST_ARGUMENTS))


def _arguments(shown: dict[str, Any], names: Iterable[str]) -> Iterator[str | None]:
    arguments = shown["arguments"] if isinstance(shown.get("arguments"), dict) else {}
    for name in names:
        if name not in arguments:
            yield None
            continue
        value = arguments[name]
        text = value if isinstance(value, str) else _json(value)
        formats = shown.get("formats")
        is_number = not isinstance(value, str) or (
            isinstance(formats, dict) and formats.get(name) == "decimal"
        )
        yield _Number(text) if is_number and _NUMBER.fullmatch(text) else text


def _json(value: JsonValue) -> str:
    """What `cell` would alter is written with JSON's own escapes, so that the cell still parses the same."""
    text = words.literal(value)
    if not text.isascii() or "\x7f" in text:
        text = _NOT_ASCII.sub(_escaped_if_invisible, text)
    return _FORMULA.sub(r"\\u003b", text) if ";" in text else text


def _escaped_if_invisible(found: re.Match[str]) -> str:
    return found[0] if visible(found[0]) == found[0] else json.dumps(found[0])[1:-1]
