"""The record as the database holds it: read whole and checked, or searched by its columns."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from rich.progress import Progress

from ..core.erasure import NumberSet
from ..store import audit_read, audit_write
from ..store.audit_read import in_pages, read_event
from ..store.audit_rows import Row
from ..store.audit_write import Columns, columns_of
from ..store.store import Store
from .history import AFTER_AN_EDIT, History, Matcher, Rejections, request_of
from .query import Grouping, Query
from .records import Broken, Chain, Link, Record, now

_NO_COLUMNS = Columns("", "", "", "", None, None, None, None)
_LONGEST_GAP = 1000  # Records that one row stands for, as a row's records are in memory together.
_MOST_ACTIONS = 500  # With more, it is no dearer to read every request.

Part = History | Record  # A record stands alone if it belongs to no request.


class StoredChain:
    """Every record up to the moment of opening. The bot may go on writing."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.opened_at = now()
        self.extent = store.read(audit_read.extent)
        self.rewind()

    def rewind(self) -> None:
        """Have `records` start again from the first, and stop where it did."""
        self.fault: Broken | None = None  # The first so far.
        # Records that a search by column might miss, with the columns that their content calls for.
        self.doubted: dict[int, Columns] = {}
        self.was_overtaken = False  # By an erasure, whose record is beyond `extent`.
        self._chain = Chain()
        self._last: int | None = None
        self._count = 0

    def records(self) -> Iterator[Record]:
        """Yield every record, even after a fault, since an investigation needs the rest too."""
        for row in audit_read.rows(self.store, audit_read.between(self._last, self.extent.seq)):
            record, columns = _record(row), row[7:]
            self._last, self._count = record.seq, self._count + 1
            hashed = columns_of(record.event) if record.event else _NO_COLUMNS
            if self.fault is None:
                try:
                    self._chain.add(record)
                    _check_columns(record, columns, hashed)
                except Broken as fault:
                    self.fault = fault
            if self.fault and (columns != hashed or record.is_altered):
                self.doubted[record.seq] = hashed
            yield record
        if self.fault is None and self._count != self.extent.rows:
            self.fault = Broken(
                f"The table has {self.extent.rows} rows for {self._count} records. Two rows share a number."
            )
        try:
            self._account_for_late_erasures()
        except Broken as fault:
            self.fault = self.fault or fault

    @property
    def erased(self) -> int:
        return self._chain.erased

    def _account_for_late_erasures(self) -> None:
        for seq in list(self._chain.unaccounted):
            is_late = self.extent.seq < seq <= self.store.read(audit_write.head)[0]
            rows = audit_read.rows(self.store, audit_read.between(seq - 1, seq)) if is_late else ()
            whole = (record.event for record in map(_record, rows) if not record.is_altered)
            self._chain.account(seq, next(whole, None))
            self.was_overtaken = True

    def links(self) -> Iterator[Link]:
        """Raises `Broken` at the first fault."""
        for record in self.records():
            if self.fault:
                break
            yield Link(record.seq, record.hash, record.event)
        if self.fault:
            raise self.fault

    def newer_links(self) -> Iterator[Link]:
        """What was written since `links` ended."""
        self.extent = self.store.read(audit_read.extent)
        return self.links()


class Search:
    """A query, put to the records up to `through`. Exhaust `choose`, and the other methods give its choice.

    The columns only say where to look, and a record is judged by its content. They are trusted, but for the
    `doubted` records of a `StoredChain`. Requests are read a page at a time, and a choice is kept as a bit.
    """

    def __init__(
        self, store: Store, query: Query, through: int, doubted: Mapping[int, Columns] | None = None
    ) -> None:
        self.query, self.matcher = query, Matcher(query)
        self.kept = NumberSet()
        self._store, self._through, self._doubted = store, through, doubted or {}
        self._starts = NumberSet()  # The first record of each kept request, and kept records of no request.
        self._rejections = Rejections()
        self._doubted_of_request: dict[str | None, list[int]] = defaultdict(list)
        for seq, columns in self._doubted.items():
            self._doubted_of_request[columns.request_id].append(seq)

    def choose(self, progress: Progress) -> Iterator[Part]:
        """Yield what the query keeps, in the order in which it began."""
        task = progress.add_task("Following requests", total=self._through)
        for part in _with_gaps_joined(self._candidates()):
            progress.update(task, completed=part.seq)
            if isinstance(part, History):
                self._rejections.note(part)
                part.repeats = self._rejections.repeated_by(part)
            if not (kept := self._kept_of(part)):
                continue
            self.kept.update(kept)
            self._starts.update([part.seq] if isinstance(part, History) and part.events else kept)
            yield part
        progress.update(task, completed=self._through)

    def choose_all(self, progress: Progress) -> NumberSet:
        deque(self.choose(progress), maxlen=0)
        return self.kept

    def records(self) -> Iterator[Record]:
        """In the chain's order, each with its `context`."""
        return (record for record, _ in self._read(self.kept))

    def quick_records(self) -> Iterator[Record]:
        """The same with no `choose` first, for a query that asks only about single records."""
        seqs = audit_read.numbers(self._store, [*_conditions(self.query), *self._span])
        return (record for record, _ in self._read(seqs))

    def histories(self) -> Iterator[History]:
        return self.histories_at(self._starts)

    def histories_at(self, seqs: Iterable[int]) -> Iterator[History]:
        """The requests that these records belong to, whatever the query."""
        parts = _with_gaps_joined(part for _, part in self._read(seqs))
        return (part for part in parts if isinstance(part, History))

    def narrowed(self, part: Part) -> Iterable[Part]:
        """What is kept of a part that `choose` gave. A filter may keep only some of an erased stretch."""
        if isinstance(part, Record) or (part.events and self.query.by == Grouping.request):
            return [part]
        kept = (record for record in part.records if record.seq in self.kept)
        if self.query.by == Grouping.request:
            return _with_gaps_joined(History([record]) for record in kept)
        return kept

    @property
    def _span(self) -> list[audit_read.Condition]:
        return audit_read.between(None, self._through)

    def _candidates(self) -> Iterator[Part]:
        """Every request of the runs and the actions that are asked for, and perhaps some more."""
        query, seen = self.query, NumberSet()
        conditions = [*audit_read.matching(runs=query.runs, askers=query.askers), *self._span]
        if query.actions and "erased" not in query.outcomes:
            actions = [a for a in self._store.read(audit_read.actions) if not a or query.names_action(a)]
            conditions += audit_read.with_action(actions) if len(actions) <= _MOST_ACTIONS else []
        seqs = heapq.merge(audit_read.numbers(self._store, conditions), self._doubted)
        for record, part in self._read(seq for seq in seqs if seq not in seen):
            if record.seq not in seen:
                seen.update(each.seq for each in _records_of(part))
                yield part

    def _kept_of(self, part: Part) -> set[int]:
        query, records = self.query, _records_of(part)
        # Nobody can say whether a changed record once matched, so it is never left out.
        changed = {record.seq for record in records if record.is_altered}
        if isinstance(part, Record):
            assert part.event is not None
            return {part.seq} if not query.asks_about_requests and query.matches(part.event) else changed
        if part.outcome == "erased":
            is_wanted = "erased" in query.outcomes or not query.asks_about_requests
            return {r.seq for r in records if is_wanted and r.event and query.matches(r.event)}
        if part.outcome == "unreadable" or (changed and query.by == Grouping.request):
            return {record.seq for record in records}
        return self.matcher.chosen(part) | changed

    def _read(self, seqs: Iterable[int]) -> Iterator[tuple[Record, Part]]:
        for page in in_pages(seqs):
            yield from self._read_page(page).values()

    def _read_page(self, seqs: Sequence[int]) -> dict[int, tuple[Record, Part]]:
        """These records, each with the whole of what it is part of."""
        asked = [_record(row) for row in self._store.read(partial(audit_read.at, seqs=seqs))]
        ids = {request for record in asked if record.event and (request := request_of(record.event))}
        doubted = {seq for id in ids for seq in self._doubted_of_request.get(id, ())}
        rows = self._store.read(partial(audit_read.of_requests, ids=ids, but=seqs))
        rows += self._store.read(partial(audit_read.at, seqs=doubted - {*seqs, *(row.seq for row in rows)}))
        others = [(_record(row), row.request_id) for row in rows if row.seq <= self._through]
        damaged = {id for record, id in others if record.event is None}

        by_request: dict[str | None, list[Record]] = defaultdict(list)
        for record in sorted([*asked, *(record for record, _ in others)], key=lambda each: each.seq):
            by_request[request_of(record.event) if record.event else None].append(record)
        histories = {id: self._history(by_request[id], is_damaged=id in damaged) for id in ids}
        self._add_older_titles(histories)

        found: dict[int, tuple[Record, Part]] = {}
        for record in asked:
            if record.event is None or record.is_erased:
                found[record.seq] = record, History([record])
            else:
                found[record.seq] = record, histories.get(request_of(record.event) or "") or record
        return found

    def _history(self, records: list[Record], *, is_damaged: bool) -> History:
        history = History(records)
        history.repeats = self._rejections.repeated_by(history)
        history.may_have_ended = history.outcome == "open" and (is_damaged or history.seq < self._last_erased)
        if opening := history.opening:
            history.title = str(opening.data.get("title") or "") or None
            for record in records:  # One that has no line in Slack gets the link to the card.
                record.permalink = record.permalink or records[0].permalink
        if history.may_have_moved and (end := history.ending):
            rows = self._store.read(
                lambda tx: audit_read.openings_after(tx, end.seq, end.run_id, AFTER_AN_EDIT)
            )
            later = (_record(row).event for row in rows if row.seq <= self._through)
            history.follow_edit(filter(None, later))
        return history

    def _add_older_titles(self, histories: Mapping[str, History]) -> None:
        """An opening that 0.1.0 wrote has no title, but its stored request does."""
        older = [id for id, h in histories.items() if h.opening and "names" not in h.opening.data]
        if older:
            for id, title in self._store.read(partial(audit_read.stored_titles, request_ids=older)).items():
                histories[id].title = histories[id].title or title

    @cached_property
    def _last_erased(self) -> int:
        return self._store.read(audit_read.last_erased)


def matching(store: Store, query: Query) -> Iterator[Record]:
    """The records whose columns meet the query, with no context and no check."""
    return (_record(row) for row in audit_read.rows(store, _conditions(query)))


def span_of(store: Store, query: Query, through: int) -> range:
    """The numbers from the first record whose columns meet the query to the last."""
    conditions = [*_conditions(query), *audit_read.between(None, through)]
    return store.read(partial(audit_read.span, conditions=conditions))


def with_card_links(store: Store, found: Iterable[Record]) -> Iterator[Record]:
    """A record that has no line in Slack gets the link to its request's card."""
    for page in in_pages(found):
        unlinked = (record for record in page if not record.permalink and not record.is_omitted)
        lacking = [(r, r.event.request_id) for r in unlinked if r.event and r.event.request_id]
        # A request's opening is mostly close by, and a look-up in a large table is slow.
        openings = ((r.event, r.permalink) for r in page if r.event and r.event.type == "HIL_REQUEST")
        links = {event.request_id: link for event, link in openings}
        if unknown := {id for _, id in lacking if id not in links}:
            links.update(store.read(partial(audit_read.card_links, request_ids=unknown)).items())
        for record, request_id in lacking:
            record.permalink = links.get(request_id)
        yield from page


def _conditions(query: Query) -> list[audit_read.Condition]:
    return audit_read.matching(**query.model_dump(exclude={"actions", "outcomes", "where", "by"}))


def _records_of(part: Part) -> list[Record]:
    return part.records if isinstance(part, History) else [part]


def _with_gaps_joined(parts: Iterable[Part]) -> Iterator[Part]:
    """Neighbours that are erased, or are unreadable, become one history."""
    gap: list[Record] = []
    state = None
    for part in parts:
        its = part.outcome if isinstance(part, History) and not part.events else None
        if gap and (its != state or part.seq != gap[-1].seq + 1 or len(gap) == _LONGEST_GAP):
            yield History(gap)
            gap = []
        if state := its:
            gap += _records_of(part)
        else:
            yield part
    if gap:
        yield History(gap)


def _record(row: Row) -> Record:
    return Record(*row[:7], read_event(row.body))


def _check_columns(record: Record, columns: tuple[Any, ...], hashed: Columns) -> None:
    if columns != hashed:
        pairs = zip(Columns._fields, columns, hashed, strict=True)
        name = next(name for name, one, other in pairs if one != other)
        raise Broken(
            f"Record {record.seq} was changed: its `{name}` column differs from its content, "
            "which can hide it from `hilbot audit list`."
        )
