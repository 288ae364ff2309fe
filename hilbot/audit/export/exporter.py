"""Exports. Each reads the whole chain and filters on what was hashed, so a changed column hides nothing."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from rich.progress import Progress

from ...core.erasure import erased_by
from ...core.errors import Unavailable
from ...store import audit_read
from ..filter_options import Tell, erasure_warning
from ..filters import Filter
from ..ledger import loaded
from ..query import Query
from ..record import Record
from ..stored_chain import StoredChain, with_card_links
from . import csv, html, jsonl


def export(
    stored: StoredChain, format: str, wanted: Filter, progress: Progress, warn: Tell = lambda _: None
) -> Iterator[str]:
    """The text, in pieces. Once it has all been taken, `stored.fault` says whether the chain is whole."""
    query = Query.of(wanted)
    if format == "html" and query.by is None:
        query = query.model_copy(update={"by": "request"})
    every = progress.track(stored.records(), stored.extent.rows, description="Reading records")
    if format == "jsonl" and not query.needs_histories:
        marked = _mark_omitted(every, query, _stretch(stored, query))
        yield from _jsonl(stored, query, with_card_links(stored.store, marked))
        return
    with loaded(stored.store, with_card_links(stored.store, every), query, progress) as ledger:
        if format == "jsonl":
            yield from _jsonl(stored, query, ledger.marked())
        elif format == "csv":
            yield from csv.write(ledger, erasure_warning(stored.store, query))
        else:
            yield from html.write(stored, ledger)
        if warning := ledger.matcher.warning:
            warn(warning)


def _jsonl(stored: StoredChain, query: Query, marked: Iterable[Record]) -> Iterator[str]:
    common: dict[str, Any] = {
        "exported_at": stored.opened_at,
        "last_seq": stored.extent.seq,
        "last_hash": stored.extent.hash,
    }
    header: jsonl.Header | jsonl.QueryHeader
    has_erasures = stored.store.read(audit_read.has_erasures)
    if query.is_plain:
        header = jsonl.Header(version=2 if has_erasures else 1, filter=query.filter, **common)
    else:
        header = jsonl.QueryHeader(query=query, has_erasures=has_erasures, **common)
    return jsonl.write(header, _with_erasure_records(stored, marked))


def _mark_omitted(every: Iterable[Record], wanted: Filter, stretch: range) -> Iterator[Record]:
    for record in every:
        is_wanted = record.event is None or wanted.matches(record.event) or record.seq in stretch
        # Nobody can say whether a changed record once matched, so it is never left out.
        record.is_omitted = not is_wanted and not record.is_altered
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
    if not query.is_plain or query.keeps_all or not query.is_only_dates:
        return range(0)
    conditions = audit_read.matching(**query.filter.model_dump()) + audit_read.between(
        None, stored.extent.seq
    )
    return stored.store.read(partial(audit_read.span, conditions=conditions))
