"""The HTML report: one file, with a summary, and each run's requests or its timeline."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from rich.progress import Progress

from ...core.errors import SetupError
from .. import words
from ..history import EXCEPTIONS, OUTCOMES, RESULTS, History
from ..options import erasure_warning
from ..query import Breakdown, Grouping
from ..records import Directory, Record, readable
from ..stats import HEADINGS, Days, Stats
from ..stored import Search, StoredChain
from . import entries

_MOST_EXAMPLES = 20
_MOST_STATS_ROWS = 8
_MOST_DAYS = 92
_MOST_IN_OVERVIEW = 1000  # A longer table is no overview. The CSV is the place for it.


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
            PRAGMA page_size = 32768;  -- An entry takes a few kB.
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
        period = (json.dumps(min(times)), json.dumps(max(times))) if times else (None, None)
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
    for part in search.choose(progress):
        title, kept = None, [*search.narrowed(part)]
        if isinstance(part, History):
            title = part.title
            summary.add(part)
        for history in (each for each in kept if isinstance(each, History)):
            timelines.add(history.records, title, entries.request(history, directory))
        for record, entry in entries.timeline((each for each in kept if isinstance(each, Record)), directory):
            timelines.add([record], title, entry)
    run_count = named_runs = 0
    period: list[str] = []
    for run in timelines.runs():
        run_count += 1
        named_runs += bool(run.name)  # A token's record has an asker, and no run.
        if run.first_at and run.last_at:
            period = [min([run.first_at, *period]), max([run.last_at, *period])]
    sections = ((run, timelines.of(run)) for run in timelines.runs())
    page = (
        _environment()
        .get_template("report.html.jinja")
        .stream(
            stored=stored,
            by_request=by_request,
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
    )
    page.enable_buffering(100)
    yield from page


def _period(first: str, last: str) -> str:
    if first[:19] == last[:19]:
        return readable(first)
    return f"{readable(first)[:-4]} to {readable(last)[11 if first[:10] == last[:10] else 0 :]}"


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=entries.as_markup,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, readable=readable, between=_period, row=entries.overview_row)
    environment.filters["total"] = Counter.total
    return environment
