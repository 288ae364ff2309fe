"""Exports. Each reads the whole chain and filters on what was hashed, so a changed column hides nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rich.progress import Progress

from ...core.erasure import erased_by
from ...core.errors import Unavailable
from ...store import audit_read
from .. import words
from ..options import Tell, erasure_warning
from ..query import Grouping, Query
from ..records import Directory, Record
from ..stored import Search, StoredChain, span_of, with_card_links
from . import csv, html, jsonl


def export(
    stored: StoredChain, format: str, query: Query, progress: Progress, warn: Tell = lambda _: None
) -> Iterator[str]:
    """The text, in pieces. Once it has all been taken, `stored.fault` says whether the chain is whole."""

    def every() -> Iterable[Record]:
        return progress.track(stored.records(), stored.extent.rows, description="Reading records")

    if format == "jsonl" and not query.needs_histories:
        stretch = _stretch(stored, query)
        yield from _jsonl(
            stored, query, every(), lambda r: r.event is None or query.matches(r.event) or r.seq in stretch
        )
        return
    if format == "html" and query.by is None:
        query = query.model_copy(update={"by": Grouping.request})
    directory = Directory()
    for record in every():
        if record.event:
            directory.learn(record.event)
    # That reading has found each record that the columns would hide, so the search can go by them.
    search = Search(stored.store, query, stored.extent.seq, stored.doubted)
    if format == "jsonl":
        kept = search.choose_all(progress)
        stored.rewind()
        yield from _jsonl(stored, query, every(), lambda record: record.seq in kept)
    elif format == "csv":
        yield from csv.write(search, directory, progress, erasure_warning(stored.store, query))
    else:
        yield from html.write(stored, search, directory, progress)
    if warning := words.doubts(search.matcher.doubts):
        warn(warning)


def _jsonl(
    stored: StoredChain, query: Query, every: Iterable[Record], is_wanted: Callable[[Record], bool]
) -> Iterator[str]:
    common: dict[str, Any] = {
        "exported_at": stored.opened_at,
        "last_seq": stored.extent.seq,
        "last_hash": stored.extent.hash,
    }
    header: jsonl.Header | jsonl.QueryHeader
    has_erasures = stored.store.read(audit_read.has_erasures)
    if jsonl.is_plain(query):
        wanted = jsonl.Filter(**query.model_dump(include=set(jsonl.Filter.model_fields)))
        header = jsonl.Header(version=2 if has_erasures else 1, filter=wanted, **common)
    else:
        header = jsonl.QueryHeader(query=query, has_erasures=has_erasures, **common)
    marked = with_card_links(stored.store, _mark_omitted(every, is_wanted))
    return jsonl.write(header, _with_erasure_records(stored, marked))


def _mark_omitted(every: Iterable[Record], is_wanted: Callable[[Record], bool]) -> Iterator[Record]:
    for record in every:
        # Nobody can say whether a changed record once matched, so it is never left out.
        record.is_omitted = not is_wanted(record) and not record.is_altered
        yield record


def _with_erasure_records(stored: StoredChain, marked: Iterable[Record]) -> Iterator[Record]:
    """A blank record verifies only with the record of its erasure, so that is kept whatever the filter."""
    needed: set[int | None] = set()
    for record in marked:
        record.is_omitted &= record.seq not in needed
        if record.event and record.is_erased and not record.is_omitted:
            needed.add(erased_by(record.event))
        yield record
    if stored.was_overtaken:
        raise Unavailable("Records were erased during this export, so it would not verify. Export again.")


def _stretch(stored: StoredChain, query: Query) -> range:
    """Dates alone keep one unbroken stretch even if a clock once stepped back, so any gap is a removal."""
    is_by_date = query.is_only_dates and not query.keeps_all
    return span_of(stored.store, query, stored.extent.seq) if is_by_date else range(0)
