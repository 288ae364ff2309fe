"""The record as the database holds it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from ..core.audit import AuditEvent
from ..store import audit_read, audit_write
from ..store.store import Store
from .dates import now
from .filters import Filter
from .record import Record, read_event
from .verify.chain import Broken, Chain, Link

_REPEATED = ("at", "type", "kind", "run_id", "person_id")


class StoredChain:
    """Every record up to the moment of opening. The bot may go on writing."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.opened_at = now()
        self.extent = store.read(audit_read.extent)
        self.fault: Broken | None = None  # The first so far.
        self.was_overtaken = False  # By an erasure, whose record is beyond `extent`.
        self._chain = Chain()
        self._last: int | None = None
        self._count = 0

    def records(self) -> Iterator[Record]:
        """Yield every record, even after a fault, since an investigation needs the rest too."""
        for row in audit_read.rows(self.store, audit_read.between(self._last, self.extent.seq)):
            record, columns = _split(row)
            self._last, self._count = record.seq, self._count + 1
            if self.fault is None:
                try:
                    self._chain.add(record)
                    _check_columns(record, columns)
                except Broken as fault:
                    self.fault = fault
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
            whole = (record.event for record, _ in map(_split, rows) if not record.is_altered)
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


def search(store: Store, wanted: Filter) -> Iterator[Record]:
    """Find matching records quickly, by trusting the filter columns and verifying nothing."""
    conditions = audit_read.matching(**wanted.model_dump(include={*Filter.model_fields, "after"}))
    return (_split(row)[0] for row in audit_read.rows(store, conditions))


def with_card_links(store: Store, found: Iterable[Record]) -> Iterator[Record]:
    """A record that has no line in Slack gets the link to its request's card."""
    remaining = iter(found)
    while batch := list(islice(remaining, audit_read.PAGE)):
        unlinked = (record for record in batch if not record.permalink and not record.is_omitted)
        lacking = [(r, r.event.request_id) for r in unlinked if r.event and r.event.request_id]
        # A request's opening is mostly close by, and a look-up in a large table is slow.
        openings = ((r.event, r.permalink) for r in batch if r.event and r.event.type == "HIL_REQUEST")
        links: dict[str, str | None] = {event.request_id or "": link for event, link in openings if link}
        if unknown := {key for _, key in lacking if key not in links}:
            links.update(store.read(partial(audit_read.card_links, request_ids=unknown)))
        for record, request_id in lacking:
            record.permalink = links.get(request_id)
        yield from batch


def _split(row: Sequence[Any]) -> tuple[Record, tuple[Any, ...]]:
    # By position, which is several times quicker. `str` is for SQLite, where any column can hold bytes.
    seq, at, type, kind, run_id, person_id, body, salt, digest, previous, hash, _, _, permalink, *_ = row
    body, permalink = str(body), permalink if isinstance(permalink, str) else None
    record = Record(seq, body, str(salt), str(digest), str(previous), str(hash), permalink, read_event(body))
    return record, (at, type, kind, run_id, person_id)


def _check_columns(record: Record, columns: tuple[Any, ...]) -> None:
    assert record.event is not None
    hashed = _repeated(record.event)
    if columns != hashed:
        name = next(name for name, one, other in zip(_REPEATED, columns, hashed, strict=True) if one != other)
        raise Broken(
            f"Record {record.seq} was changed: its `{name}` column differs from its content, "
            "which can hide it from `hilbot audit list`."
        )


def _repeated(event: AuditEvent) -> tuple[Any, ...]:
    return event.at, event.type, event.kind, event.run_id, event.person and event.person.id
