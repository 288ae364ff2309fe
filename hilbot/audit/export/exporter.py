"""Exports. Each reads the whole chain and filters on what was hashed, so a changed column hides nothing."""

from collections.abc import Iterable, Iterator
from functools import partial

from rich.progress import Progress

from ...core.erasure import erased_by
from ...core.errors import Unavailable
from ...store import audit_read
from ..filters import Filter
from ..record import Record
from ..stored_chain import StoredChain, with_card_links
from . import csv, html, jsonl


def export(stored: StoredChain, format: str, wanted: Filter, progress: Progress) -> Iterator[str]:
    """The text, in pieces. Once it has all been taken, `stored.fault` says whether the chain is whole."""
    every = progress.track(stored.records(), stored.extent.rows, description="Reading records")
    stretch = _stretch(stored, wanted) if format == "jsonl" else range(0)
    marked = with_card_links(stored.store, _mark_omitted(every, wanted, stretch))
    if format == "jsonl":
        header = jsonl.Header(
            version=2 if stored.store.read(audit_read.has_erasures) else 1,
            exported_at=stored.opened_at,
            filter=wanted,
            last_seq=stored.extent.seq,
            last_hash=stored.extent.hash,
        )
        return jsonl.write(header, _with_erasure_records(stored, marked))
    kept = (record for record in marked if not record.is_omitted)
    return csv.write(kept) if format == "csv" else html.write(stored, wanted, kept, progress)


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


def _stretch(stored: StoredChain, wanted: Filter) -> range:
    """Dates alone keep one unbroken stretch even if a clock once stepped back, so any gap is a removal."""
    if wanted.keeps_all or not wanted.is_only_dates:
        return range(0)
    conditions = audit_read.matching(**wanted.model_dump()) + audit_read.between(None, stored.extent.seq)
    return stored.store.read(partial(audit_read.span, conditions=conditions))
