"""Carrying out a plan in small transactions. Each leaves a chain that verifies."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Table, select

from ...core import erasure
from ...core.admin_events import Actor
from ...core.audit import canonical
from ...core.policy.run_access import deciders_of
from ...core.request import Request
from ...core.timings import timings
from ...store import audit_write, runs
from ...store.dialects import Sqlite
from ...store.erasure import content, sqlite_file, tables
from ...store.erasure.pages import pages
from ...store.requests import among
from ...store.transaction import Tx
from .. import admin_events, batches
from .plan import Part, Plan, Track

T = TypeVar("T")

# In one transaction. Each part changes pages all over the indexes, and a click waits while they are synced.
_MOST_PARTS, _MOST_BYTES = 150, 2**20
_POSTGRES = (
    "PostgreSQL's dead rows, until it has vacuumed and reused them, and its write-ahead log and replicas."
)


class Eraser:
    def __init__(self, plan: Plan, by: Actor, reason: str, clock: Callable[[], float] = time.time) -> None:
        self.plan, self._store, self._selection = plan, plan.store, plan.selection
        self._by, self._reason, self._clock = by, reason, clock
        self.done: Counter[str] = Counter()  # Of records, requests, files and other rows.
        self.erasure_records: list[int] = []

    def erase(self, track: Track) -> None:
        """What led to a request being selected goes after it, so that a second try finds the rest."""
        plan = self.plan
        records, requests, _ = plan.counts()
        if requests and self._selection.before is None:
            time.sleep(min(max(plan.last_ending + timings.collecting - self._clock(), 0), 1))
        self._remove_files(track(plan.files(selected=False), None, "Erasing files"))
        for batch in _batches(track(plan.parts(), records + requests, "Erasing")):
            self._erase_parts(batch)
        self._remove_files(track(plan.files(selected=True), None, "Erasing files"))
        for table, rows in self._other_rows(track):
            self.ensure_recorded()
            self.done["rows"] += self._write(partial(self._sweep, table=table, rows=rows))

    def count_other_rows(self, track: Track) -> int:
        return sum(len(rows) for _, rows in self._other_rows(track))

    def ensure_recorded(self) -> None:
        """Before something is erased that has no audit record of its own, such as an agent's remark."""
        if not self.erasure_records:
            self.erasure_records.append(self._write(lambda tx: self._record(tx, [], 0)))

    def wait_for_senders(self) -> None:
        """A call to Slack that is under way may still carry what was just erased."""
        held = self._store.read(content.claims_held)
        while held:
            time.sleep(0.05)
            held &= self._store.read(content.claims_held)

    def scrub(self) -> list[str]:
        """Remove the copies that the database itself keeps. Returns those that are left."""
        if isinstance(self._store.dialect, Sqlite):
            return sqlite_file.scrub(self._store, self._write)
        return [_POSTGRES]

    def empty_log(self) -> None:
        if isinstance(self._store.dialect, Sqlite):
            sqlite_file.empty_log(self._store)

    def _erase_parts(self, batch: list[Part]) -> None:
        plan, ids = self.plan, [part.unit for part in batch if part.seq is None]

        def work(tx: Tx) -> tuple[int | None, int, int, int]:
            head = audit_write.head(tx)[0]
            parts = [part for part in [*batch, *late, *plan.newer_parts(head)] if part.seq is not None]
            left = content.with_content(tx, [part.seq or 0 for part in parts])  # Another may be erasing too.
            records = sorted({part for part in parts if part.seq in left}, key=lambda part: part.seq or 0)
            _leave_behind(tx, ids)
            removed = content.remove_requests(tx, ids, pruned=self._selection.kind == erasure.PRUNED)
            return (
                self._record(tx, records, removed) if records or removed else None,
                len(records),
                removed,
                head,
            )

        # Most of the catching up is done before the lock is taken.
        through = self._store.read(audit_write.head)[0]
        late, plan.read_through = plan.newer_parts(through), through
        seq, records, requests, plan.read_through = self._write(work)
        self.done.update(records=records, requests=requests)
        self.erasure_records += [seq] if seq else []

    def _record(self, tx: Tx, records: Sequence[Part], requests: int) -> int:
        """Blank these records, and append the one that accounts for them."""
        number, selection = audit_write.head(tx)[0] + 1, self._selection
        ranges: list[list[int]] = []
        blanks, remains = [], hashlib.sha256()
        for part in records:
            assert part.seq is not None
            erasure.extend(ranges, part.seq)
            remains.update(erasure.remains(part.seq, part.at, part.type, part.kind))
            body = canonical(erasure.blank(part.seq, part.at, part.type, part.kind, number))
            blanks.append({"number": part.seq, "body": body, "kind": part.kind})
        content.blank_records(tx, blanks, number)
        return admin_events.record(
            *(tx, self._clock(), selection.kind, self._by),
            run_id=selection.run_id or "",
            reason=self._reason,
            selected_by="run" if selection.run_id else "text" if selection.text else "age",
            record_count=len(records),
            request_count=requests,
            records=ranges,
            sha256=remains.hexdigest(),
        ).seq

    def _remove_files(self, files: Iterable[tuple[str, str, str]]) -> None:
        for owner, run_id, sha256 in files:
            self.ensure_recorded()
            remove = partial(content.remove_file, owner=owner, run_id=run_id, sha256=sha256)
            self.done["files"] += self._write(remove)

    def _other_rows(self, track: Track) -> Iterator[tuple[Table, list[Any]]]:
        """The rows to change in the remaining tables, a page at a time."""

        def selected(tx: Tx, table: Table, page: Sequence[Any]) -> list[Any]:
            return [row for row in page if tables.SWEEPS[table](tx, self.plan.scope, row)]

        every = (
            (table, page) for table in tables.SWEEPS for page in pages(self._store, table, select(table))
        )
        for table, page in track(every, None, "Going through the other tables"):
            if rows := self._store.read(partial(selected, table=table, page=page)):
                yield table, rows

    def _sweep(self, tx: Tx, table: Table, rows: list[Any]) -> int:
        return tables.sweep(tx, table, self.plan.scope, rows)

    def _write(self, work: Callable[[Tx], T]) -> T:
        began = time.monotonic()
        result = self._store.write(work)
        # SQLite has no queue. A waiting writer tries again after up to half its wait so far, or 0.1 s.
        time.sleep(min(0.005 + (time.monotonic() - began) / 2, 0.11))
        return result


def _leave_behind(tx: Tx, ids: list[str]) -> None:
    """What others need of these requests: a shared card, and who may stop, resume or tell their runs."""
    by_run: dict[tuple[str, str], list[Request]] = {}
    for request in among(tx, ids):
        by_run.setdefault((request.owner, request.run_id), []).append(request)
        batches.hand_over(tx, request, ids)
    for run, its in by_run.items():
        runs.save_erased_deciders(tx, *run, deciders_of(its, runs.erased_deciders(tx, *run)))


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """A request is split over transactions only if it is too large for one."""
    batch: list[Part] = []
    size = 0
    for part in parts:
        fullness = max(len(batch) / _MOST_PARTS, size / _MOST_BYTES)
        is_same = bool(batch) and part.unit == batch[-1].unit
        is_its_row = is_same and part.seq is None  # It goes with the last record, by which it is found.
        if batch and not is_its_row and fullness >= (2 if is_same else 1):
            yield batch
            batch, size = [], 0
        batch.append(part)
        size += part.size
    if batch:
        yield batch
