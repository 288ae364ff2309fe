"""The HTML report: one file, with a summary, and each run's requests or its timeline."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.runtime import Context
from markupsafe import Markup, escape
from rich.progress import Progress

from ...core.audit import AuditEvent
from ...core.errors import SetupError
from ...core.masking import visible
from .. import listing, words
from ..history import EXCEPTIONS, OUTCOMES, RESULTS, History, acted_at
from ..options import erasure_warning
from ..query import Breakdown, Grouping
from ..records import Directory, Record, readable
from ..stats import HEADINGS, Days, Stats
from ..stored import Part, Search, StoredChain

_MOST_EXAMPLES = 20
_MOST_STATS_ROWS = 8
_MOST_DAYS = 92
_MOST_IN_OVERVIEW = 1000  # A longer table is no overview. The CSV is the place for it.
_NOT_PLAIN = re.compile(r"[^\n\t -~]")
_WEB_LINK = re.compile(r"https?://[!-~]+")
_TONES = {
    **dict.fromkeys(("approve", "edit", "allow", "input", "continue"), "good"),
    **dict.fromkeys(("approved", "answered", "succeeded"), "good"),
    **dict.fromkeys(("reject", "deny", "stop", "stopped", "rejected", "failed", "unreadable"), "bad"),
    **dict.fromkeys(("refused", "timeout", "timed_out", "withdrawn", "escalated", "voided"), "warn"),
    **dict.fromkeys(("unknown", "never_ran"), "warn"),
    **dict.fromkeys(("open", "running"), "asked"),
}


@dataclass(frozen=True)
class TimelineEntry:
    """A record in a timeline."""

    record: Record
    event: AuditEvent
    starts_day: bool
    shown_in: int | None  # The record above that shows the same, so that it is not printed twice.

    @property
    def tone(self) -> str:
        event = self.event
        is_no_vote = self.record.context.is_void or event.data.get("votes") == 0
        if (
            is_no_vote or self.record.is_erased or event.type == "HIL_REPORTED"
        ):  # Its kind is the agent's word.
            return "plain"
        return "asked" if event.type == "HIL_REQUEST" else _tone(event.kind)


class Summary:
    """What the report opens with: counts, the time to a decision, and the requests that deserve a look."""

    def __init__(self) -> None:
        self.requests = self.erased = 0
        self.stats, self.days = [Stats(by) for by in Breakdown], Days()
        self._outcomes: Counter[str | None] = Counter()
        self._sources: Counter[str | None] = Counter()
        self._results: Counter[str | None] = Counter()
        self.exceptions: Counter[str] = Counter()
        self.examples: dict[str, list[tuple[int, str]]] = {name: [] for name in EXCEPTIONS}

    def add(self, history: History) -> None:
        if not history.events:
            self.erased += len(history.records) * (history.outcome == "erased")
            return
        self.requests += 1
        self._outcomes["moved" if history.moved_to else history.outcome] += 1
        self._results[history.result] += history.moved_to is None
        self._sources[history.source] += history.ending is not None
        self.days.add(history)
        for stats in self.stats:
            stats.add(history)
        for name in history.exceptions:
            self.exceptions[name] += 1
            if self.exceptions[name] <= _MOST_EXAMPLES:
                self.examples[name].append(
                    (history.seq, history.action or words.request_subject(history)[:40])
                )

    def counts(self) -> dict[str, list[tuple[str, int]]]:
        tables = {
            "Outcome": [(words.title(name), self._outcomes[name]) for name in OUTCOMES]
            + [("Edited, and asked again", self._outcomes["moved"])],
            "Ended by": [(label, self._sources[name]) for name, label in words.SOURCES.items()],
            "Approved calls": [(words.title(name), self._results[name]) for name in (*RESULTS, "running")],
        }
        return {title: [row for row in rows if row[1]] for title, rows in tables.items()}


class Run(NamedTuple):
    first: int
    asker: str
    name: str
    title: str | None
    records: int
    first_at: str | None
    last_at: str | None


class Timelines:
    """Entries come by request and are read by run. A temporary database sorts them, so memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(
            """
            CREATE TABLE entries (seq, run, title, records, first_at, last_at, html);
            CREATE INDEX by_run ON entries (run, seq);
            """
        )

    def close(self) -> None:
        self._database.close()

    def add(self, records: list[Record], title: str | None, html: str) -> None:
        event = records[0].event
        times = [record.event.at for record in records if record.event]
        # As JSON, since SQLite takes no lone surrogate.
        run = json.dumps([event.asker, event.run_id] if event else ["", ""])
        period = (json.dumps(end(times)) if times else None for end in (min, max))
        row = records[0].seq, run, title and json.dumps(title), len(records), *period, html
        self._database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def runs(self) -> Iterator[Run]:
        """In the order in which they began. What is outside any run comes last."""
        self._database.execute(
            """
            CREATE TABLE IF NOT EXISTS runs AS SELECT
                min(seq) AS first, run,
                (SELECT title FROM entries WHERE run = its.run AND title IS NOT NULL ORDER BY seq DESC),
                sum(records), min(first_at), max(last_at)
            FROM entries AS its GROUP BY run ORDER BY run = '["", ""]', first
            """
        )
        for first, run, title, records, *period in self._database.execute("SELECT * FROM runs"):
            asker, name = json.loads(run)
            title, first_at, last_at = (each and json.loads(each) for each in (title, *period))
            yield Run(first, asker, name, title, records, first_at, last_at)

    def of(self, run: Run) -> Iterator[Markup]:
        key = json.dumps([run.asker, run.name])
        found = self._database.execute("SELECT html FROM entries WHERE run = ? ORDER BY seq", [key])
        return (Markup(html) for (html,) in found)


def write(stored: StoredChain, search: Search, directory: Directory, progress: Progress) -> Iterator[str]:
    try:
        with closing(Timelines()) as timelines:
            yield from _write(stored, search, directory, progress, timelines)
    except sqlite3.OperationalError as error:
        raise SetupError(
            f"The report could not be sorted in the temporary folder: {error}. Set TMPDIR to one with room."
        ) from None


def _write(
    stored: StoredChain, search: Search, directory: Directory, progress: Progress, timelines: Timelines
) -> Iterator[str]:
    summary, by_request = Summary(), search.query.by == Grouping.request
    environment = _environment()
    environment.globals.update(directory=directory, by_request=by_request)
    macros: Any = environment.get_template("requests.html.jinja").module
    for part in search.choose(progress):
        title = part.title if isinstance(part, History) else None
        if isinstance(part, History):
            summary.add(part)
        for entry in _entries(search.narrowed(part)):
            if isinstance(entry, History):
                timelines.add(entry.records, title, str(macros.in_full(entry)))
            else:
                timelines.add([entry.record], title, str(macros.alone(entry)))
    run_count = named_runs = 0
    period: list[str] = []
    for run in timelines.runs():
        run_count += 1
        named_runs += bool(run.name)  # A token's record has an asker, and no run.
        if run.first_at and run.last_at:
            period = [min([run.first_at, *period]), max([run.last_at, *period])]
    sections = ((run, timelines.of(run)) for run in timelines.runs())
    page = environment.get_template("report.html.jinja").stream(
        stored=stored,
        wanted=search.query,
        warnings=filter(
            None, [words.doubts(search.matcher.doubts), erasure_warning(stored.store, search.query)]
        ),
        summary=summary,
        stats_headings=HEADINGS,
        most_rows=_MOST_STATS_ROWS,
        days=summary.days.latest(_MOST_DAYS),
        most_examples=_MOST_EXAMPLES,
        count=len(search.kept),
        run_count=run_count,
        named_runs=named_runs,
        period=period,
        overview=search.histories() if by_request and 1 < summary.requests <= _MOST_IN_OVERVIEW else None,
        contents=timelines.runs(),
        sections=progress.track(sections, run_count, description="Writing runs"),
    )
    page.enable_buffering(100)
    yield from page


def _entries(parts: Iterable[Part]) -> Iterator[History | TimelineEntry]:
    day, printed = "", None
    for part in parts:
        if isinstance(part, History):
            day = ""
            yield part
        elif (event := part.event) is not None:
            if event.type == "HIL_DECISION" and event.kind != "refused" and not event.shown:
                # Large content is in an earlier record, which a filter may have left out.
                event = event.model_copy(update={"shown": part.context.shown})
            shown_in = printed.seq if printed and _shows_the_same(printed, event) else None
            if event.shown and shown_in is None:
                printed = event
            yield TimelineEntry(part, event, event.at[:10] != day, shown_in)
            day = event.at[:10]


def _tone(name: str | None) -> str:
    return _TONES.get(name or "", "plain")


def _web_link(link: str | None) -> str | None:
    return link if _WEB_LINK.fullmatch(link or "") else None


def _shows_the_same(one: AuditEvent, other: AuditEvent) -> bool:
    # By revision too, as Python takes an argument edited from 1 to true for the same.
    return (one.request_id, one.revision, one.shown) == (other.request_id, other.revision, other.shown)


class _PlainCalls(Context):
    """Jinja asks of each call whether it wants the context. None here does, and there are many."""

    def call(self, function: Any, /, *arguments: Any, _loop_vars: object = None, **named: Any) -> Any:
        return function(*arguments, **named)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.context_class = _PlainCalls
    environment.globals.update(words=words, listing=listing, readable=readable)
    environment.globals.update(tone=_tone, web_link=_web_link, entries_of=_entries, acted_at=acted_at)
    environment.filters["total"] = Counter.total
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
