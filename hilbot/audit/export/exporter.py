"""Exports. Each reads the whole chain and filters on what was hashed, so a changed column hides nothing."""

from collections.abc import Iterable, Iterator
from functools import partial

from rich.progress import Progress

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
            exported_at=stored.opened_at,
            filter=wanted,
            last_seq=stored.extent.seq,
            last_hash=stored.extent.hash,
        )
        return jsonl.write(header, marked)
    kept = (record for record in marked if not record.is_omitted)
    return csv.write(kept) if format == "csv" else html.write(stored, wanted, kept, progress)


def _mark_omitted(every: Iterable[Record], wanted: Filter, stretch: range) -> Iterator[Record]:
    for record in every:
        is_wanted = record.event is None or wanted.matches(record.event) or record.seq in stretch
        # Nobody can say whether a changed record once matched, so it is never left out.
        record.is_omitted = not is_wanted and not record.is_altered
        yield record


def _stretch(stored: StoredChain, wanted: Filter) -> range:
    """Dates alone keep one unbroken stretch even if a clock once stepped back, so any gap is a removal."""
    if wanted.keeps_all or not wanted.is_only_dates:
        return range(0)
    conditions = audit_read.matching(**wanted.model_dump()) + audit_read.between(None, stored.extent.seq)
    return stored.store.read(partial(audit_read.span, conditions=conditions))
