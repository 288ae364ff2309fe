"""The HTML report: one file, with a timeline for each run."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from rich.progress import Progress

from ...core.audit import AuditEvent
from ...core.masking import visible
from .. import wording
from ..dates import readable, stamp
from ..filters import Filter
from ..record import Record, read_event
from ..stored_chain import StoredChain
from ..temporary_database import temporary_database

# Runs interleave in the chain, so records are sorted into them on disk.
_SCHEMA = """
CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT UNIQUE, first_at TEXT, last_at TEXT, count INTEGER);
CREATE TABLE records (run INTEGER, seq INTEGER, body TEXT, hash TEXT, permalink TEXT, altered INTEGER);
CREATE INDEX records_by_run ON records (run, seq);
"""
_NOT_PLAIN = re.compile(r"[^\n\t -~]")
_WEB_LINK = re.compile(r"https?://[!-~]+")
_TONES = {
    **dict.fromkeys(("approve", "edit", "input", "continue", "succeeded"), "good"),
    **dict.fromkeys(("reject", "stop", "failed"), "bad"),
    **dict.fromkeys(("refused", "timeout", "withdrawn", "unknown", "escalated"), "warn"),
}


@dataclass(frozen=True)
class Run:
    id: int
    asker: str
    name: str
    first_at: str
    last_at: str
    count: int


@dataclass(frozen=True)
class Entry:
    event: AuditEvent
    hash: str
    link: str | None
    is_altered: bool
    starts_day: bool
    shown_in: int | None  # The record above that shows the same, so that it is not printed twice.

    @property
    def tone(self) -> str:
        if self.event.type == "HIL_REPORTED":  # Its kind is the agent's own word.
            return "plain"
        return "asked" if self.event.type == "HIL_REQUEST" else _TONES.get(self.event.kind, "plain")

    @property
    def deadline(self) -> str | None:
        seconds = self.event.data.get("deadline")
        return readable(stamp(datetime.fromtimestamp(seconds, UTC))) if isinstance(seconds, float) else None


def write(
    stored: StoredChain, wanted: Filter, records: Iterable[Record], progress: Progress
) -> Iterator[str]:
    with temporary_database(_SCHEMA) as database:
        count = sum(_file(database, record) for record in records)
        runs, first_at, last_at = database.execute(
            "SELECT count(*), min(first_at), max(last_at) FROM runs"
        ).fetchone()
        timelines = ((run, _entries(database, run)) for run in _runs(database))
        page = (
            _environment()
            .get_template("report.html.jinja")
            .stream(
                stored=stored,
                wanted=wanted,
                count=count,
                run_count=runs,
                first_at=first_at,
                last_at=last_at,
                contents=_runs(database),
                timelines=progress.track(timelines, runs, description="Writing runs"),
            )
        )
        page.enable_buffering(500)
        yield from page


def _file(database: sqlite3.Connection, record: Record) -> bool:
    if (event := record.event) is None:
        return False
    name, at = json.dumps([event.asker, event.run_id]), visible(event.at)
    (run,) = database.execute(
        "INSERT INTO runs VALUES (NULL, ?, ?, ?, 1) "
        "ON CONFLICT (name) DO UPDATE SET last_at = excluded.last_at, count = count + 1 RETURNING id",
        (name, at, at),
    ).fetchone()
    link = record.permalink if _WEB_LINK.fullmatch(record.permalink or "") else None
    row = (run, record.seq, record.body, record.hash, link, record.is_altered)
    database.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", row)
    return True


def _runs(database: sqlite3.Connection) -> Iterator[Run]:
    for id, names, first_at, last_at, count in database.execute("SELECT * FROM runs ORDER BY id"):
        asker, name = json.loads(names)
        yield Run(id, asker, name, first_at, last_at, count)


def _entries(database: sqlite3.Connection, run: Run) -> Iterator[Entry]:
    day, printed = "", None
    query = "SELECT body, hash, permalink, altered FROM records WHERE run = ? ORDER BY seq"
    for body, hash, link, is_altered in database.execute(query, (run.id,)):
        event = read_event(body)
        assert event is not None
        shown_in = printed.seq if printed and _shows_the_same(printed, event) else None
        if event.shown and shown_in is None:
            printed = event
        yield Entry(event, hash, link, is_altered, event.at[:10] != day, shown_in)
        day = event.at[:10]


def _shows_the_same(one: AuditEvent, other: AuditEvent) -> bool:
    # By revision too, as Python takes an argument edited from 1 to true for the same.
    return (one.request_id, one.revision, one.shown) == (other.request_id, other.revision, other.shown)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, readable=readable)
    return environment


def _as_text(value: object) -> object:
    """Every value on the page passes through here, so none can hide a character."""
    if isinstance(value, Markup | int):
        return value
    text = str(value)
    if text.isascii() and text.isprintable():
        return text
    return Markup(_NOT_PLAIN.sub(_marked, escape(text)))


def _marked(found: re.Match[str]) -> str:
    shown = visible(found[0])
    return shown if shown == found[0] else f"<mark>{shown}</mark>"
