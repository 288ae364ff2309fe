"""The record, sorted into requests and runs on disk, where those that interleave cost no memory."""

import hashlib
import json
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from rich.progress import Progress

from ..store import audit_read
from ..store.store import Store
from ..store.temporary_database import temporary_database
from .directory import Directory
from .history import History, request_of
from .query import Matcher, Query
from .record import Context, Record, read_event

# `place` is a record's position, since the numbers of a broken chain can repeat.
_SCHEMA = """
CREATE TABLE records (place INTEGER PRIMARY KEY, part TEXT, run TEXT, title TEXT,
    seq INTEGER, body TEXT, salt TEXT, digest TEXT, previous TEXT, hash TEXT, permalink TEXT);
CREATE TABLE chosen (place INTEGER PRIMARY KEY, first INTEGER, run TEXT, title TEXT, at TEXT,
    repeats INTEGER, shown_in INTEGER, result TEXT, is_void INTEGER);
CREATE TABLE rejections (call BLOB PRIMARY KEY, opened INTEGER, rejected INTEGER) WITHOUT ROWID;
"""
_PARTS = """
CREATE INDEX records_by_part ON records (part);
CREATE TABLE parts (first INTEGER PRIMARY KEY, part TEXT);
INSERT INTO parts SELECT min(place), part FROM records GROUP BY part ORDER BY 1;
"""
_RECORD = "r.seq, r.body, r.salt, r.digest, r.previous, r.hash, r.permalink"
_WITH_CONTEXT = f"""
SELECT c.first, c.title, c.repeats, c.result, c.is_void, s.body, {_RECORD}
FROM {{}} LEFT JOIN records s ON s.place = c.shown_in
"""
_CHOSEN = _WITH_CONTEXT.format("chosen c CROSS JOIN records r ON r.place = c.place")
_EVERY = _WITH_CONTEXT.format("records r LEFT JOIN chosen c ON r.place = c.place")
NO_RUN = json.dumps(["", ""])  # As an asker and a run id.
_LONGEST_GAP = 1000  # Records that one row stands for, as a row's records are in memory together.

Part = History | Record  # A record stands alone if it belongs to no request.


@dataclass(frozen=True)
class Run:
    id: int
    key: str
    asker: str
    name: str
    title: str | None
    first_at: str | None
    last_at: str | None
    records: int


class Ledger:
    """`load` it, and exhaust `choose`. The other methods then give what was chosen, as often as needed."""

    def __init__(self, database: sqlite3.Connection, query: Query, progress: Progress) -> None:
        self.database = database
        self.query = query
        self.progress = progress
        self.directory = Directory()
        self.matcher = Matcher(query)
        self.loaded = 0
        self._last_gap = 0  # The last place that is erased or unreadable.
        self._has_rejections = False

    def load(self, store: Store, records: Iterable[Record]) -> None:
        remaining, gap = iter(records), ("", 0)
        while batch := list(islice(remaining, audit_read.PAGE)):
            titles, rows = _titles(store, batch), []
            for place, record in enumerate(batch, self.loaded + 1):
                if (event := record.event) is None or record.is_erased:
                    state = "erased" if record.is_erased else "unreadable"
                    goes_on = (gap[0], self._last_gap) == (state, place - 1) and place - gap[1] < _LONGEST_GAP
                    gap, self._last_gap = gap if goes_on else (state, place), place
                    part, run, title = str(gap[1]), NO_RUN, None
                else:
                    self.directory.learn(event)
                    part = ascii(request) if (request := request_of(event)) else str(place)
                    run, title = json.dumps([event.asker, event.run_id]), titles.get(record.seq)
                hashed = (record.seq, record.body, record.salt, record.digest, record.previous, record.hash)
                rows.append((place, part, run, title and json.dumps(title), *hashed, record.permalink))
            self.database.executemany("INSERT INTO records VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)
            self.loaded += len(batch)
        self.database.executescript(_PARTS)

    def choose(self) -> Iterator[Part]:
        """Yield what the query keeps, in the order in which it began."""
        rows = self.database.execute(
            f"SELECT p.first, r.place, r.run, r.title, {_RECORD} "
            "FROM parts p CROSS JOIN records r ON r.part = p.part ORDER BY p.first, r.place"
        )
        tracked = self.progress.track(rows, self.loaded, description="Following requests")
        for first, found in groupby(tracked, itemgetter(0)):
            group = list(found)
            part = self._part([_record(row[4:]) for row in group], group[0][3], first)
            if isinstance(part, History):
                part.repeats = self._rejected_before(part)
            if kept := self._kept(part):
                self.database.executemany(
                    "INSERT INTO chosen VALUES (?,?,?,?,?,?,?,?,?)", _marks(part, group, kept)
                )
                yield part

    def marked(self) -> Iterator[Record]:
        """Choose, and give every record in the chain's order. Those not chosen are `is_omitted`."""
        deque(self.choose(), maxlen=0)
        return map(_with_context, self._tracked(f"{_EVERY} ORDER BY r.place", self.loaded))

    def records(self) -> Iterator[Record]:
        """In the chain's order, each with its `context`."""
        return map(_with_context, self._tracked(f"{_CHOSEN} ORDER BY c.place", self.count))

    def histories(self) -> Iterator[History]:
        self.database.execute("CREATE INDEX IF NOT EXISTS chosen_by_first ON chosen (first)")
        parts = self._parts(self._tracked(f"{_CHOSEN} ORDER BY c.first, c.place", self.count))
        return (part for part in parts if isinstance(part, History))

    def runs(self) -> Iterator[Run]:
        self.database.execute("CREATE INDEX IF NOT EXISTS chosen_by_run ON chosen (run, first)")
        for id, key, title, *rest in self.database.execute(
            "SELECT min(place), run, max(title), min(at), max(at), count(*) "
            "FROM chosen GROUP BY run ORDER BY run = ?, 1",
            (NO_RUN,),
        ):
            asker, name = json.loads(key)
            yield Run(id, key, asker, name, title and json.loads(title), *rest)

    def parts_of(self, run: Run) -> Iterator[Part]:
        if self.query.by == "request":
            query = f"{_CHOSEN} WHERE c.run = ? ORDER BY c.first, c.place"
            return self._parts(self.database.execute(query, (run.key,)))
        query = f"{_CHOSEN} WHERE c.run = ? ORDER BY +c.place"
        return map(_with_context, self.database.execute(query, (run.key,)))

    @property
    def count(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM chosen").fetchone()[0])

    def _tracked(self, query: str, total: int) -> Iterable[Any]:
        return self.progress.track(self.database.execute(query), total, description="Writing")

    def _parts(self, rows: Iterable[Any]) -> Iterator[Part]:
        for first, found in groupby(rows, itemgetter(0)):
            group = list(found)
            yield self._part([*map(_with_context, group)], group[0][1], first, group[0][2])

    def _part(self, records: list[Record], title: str | None, first: int, repeats: int | None = None) -> Part:
        if (event := records[0].event) is not None and not (request_of(event) or records[0].is_erased):
            return records[0]
        history = History(records, title and json.loads(title), repeats)
        history.may_have_ended = history.outcome == "open" and first < self._last_gap
        return history

    def _kept(self, part: Part) -> set[int]:
        query, records = self.query, part.records if isinstance(part, History) else [part]
        # Nobody can say whether a changed record once matched, so it is never left out.
        changed = {record.seq for record in records if record.is_altered}
        if isinstance(part, Record):
            assert part.event is not None
            return {part.seq} if not query.asks_about_requests and query.matches(part.event) else changed
        if part.outcome == "erased":
            is_wanted = "erased" in query.outcomes or not query.asks_about_requests
            return {r.seq for r in records if is_wanted and r.event and query.matches(r.event)}
        if part.outcome == "unreadable" or (changed and query.by == "request"):
            return {record.seq for record in records}
        return self.matcher.chosen(part) | changed

    def _rejected_before(self, history: History) -> int | None:
        """Worked out here as well, since the records of 0.1.0 do not say."""
        opening, ending = history.opening, history.ending
        is_rejection = (history.outcome, history.source) == ("rejected", "person")
        if opening is None or history.action is None or not (is_rejection or self._has_rejections):
            return None
        asked = (opening.shown or {}).get("arguments")
        same = json.dumps([opening.asker, opening.run_id, history.action, asked], sort_keys=True)
        call = hashlib.sha256(same.encode()).digest()
        earlier = self.database.execute(
            "SELECT opened FROM rejections WHERE call = ? AND rejected < ?", (call, opening.seq)
        ).fetchone()
        if is_rejection and ending and not history.edits:
            self._has_rejections = True
            row = (call, opening.seq, ending.seq)
            self.database.execute("INSERT OR IGNORE INTO rejections VALUES (?,?,?)", row)
        return earlier[0] if earlier else None


@contextmanager
def loaded(store: Store, records: Iterable[Record], query: Query, progress: Progress) -> Iterator[Ledger]:
    with temporary_database(_SCHEMA) as database:
        ledger = Ledger(database, query, progress)
        ledger.load(store, records)
        yield ledger


def _titles(store: Store, batch: Sequence[Record]) -> dict[int, str | None]:
    """By record. An opening that 0.1.0 wrote has no title, but its stored request does."""
    openings = [record.event for record in batch if record.event and record.event.type == "HIL_REQUEST"]
    older = {event.request_id for event in openings if event.request_id and "names" not in event.data}
    states = store.read(partial(audit_read.request_states, request_ids=older)) if older else {}
    found = {e.seq: e.data.get("title") or states.get(e.request_id or "", {}).get("title") for e in openings}
    return {seq: str(title) for seq, title in found.items() if title}


def _marks(part: Part, rows: Sequence[Any], kept: set[int]) -> Iterator[tuple[Any, ...]]:
    history = part if isinstance(part, History) else History([part])
    first, _, run, title, *_ = rows[0]
    void, result, shown_in = {vote.seq for vote in history.void_votes}, history.result, None
    for record, (_, place, *_) in zip(history.records, rows, strict=True):
        event = record.event
        shows = bool(event and event.shown)
        shown_in = place if shows else shown_in
        if record.seq in kept:
            at = event and ascii(event.at)[1:-1]
            context = (None if shows else shown_in, result, record.seq in void)
            yield place, first, run, title, at, history.repeats, *context


def _record(row: Sequence[Any]) -> Record:
    seq, body, salt, digest, previous, hash, permalink = row
    return Record(seq, body, salt, digest, previous, hash, permalink, read_event(body))


def _with_context(row: Sequence[Any]) -> Record:
    first, _, _, result, is_void, showing = row[:6]
    record, earlier = _record(row[6:]), showing and read_event(showing)
    record.is_omitted = first is None
    record.context = Context(earlier.shown if earlier else None, result, bool(is_void))
    return record
