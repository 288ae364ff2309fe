"""Erasing and pruning: a plan is made with no lock held, and carried out in small transactions."""

import hashlib
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Table, select

from ..core import erasure
from ..core.access import deciders_of
from ..core.admin_events import Actor
from ..core.audit import digest_of
from ..core.erasure import ERASED, PRUNED, RUNNING_SECONDS, NumberSet, Selection, why_kept
from ..core.request import Request
from ..core.timings import timings
from ..store import audit_write, erased_names, files, requests, runs, vacuum
from ..store.audit_read import in_pages, read_event
from ..store.audit_write import Columns, columns_of
from ..store.dialects import Sqlite
from ..store.erasure import (
    SWEEPS,
    Scope,
    blank_records,
    claims_held,
    count_requests,
    file_rows,
    has_upload_under_way,
    numbers_of,
    outlines,
    pages,
    records,
    remove_file,
    remove_requests,
    request_on_card,
    request_rows,
    request_sizes,
    sweep,
    thread_at,
    was_erased_on_request,
    with_content,
)
from ..store.requests import among
from ..store.store import Store
from ..store.transaction import Tx, UnreadableRow
from . import batches, commit

T = TypeVar("T")


# Finding what an erasure takes. A request goes whole, with all its records, if any part is selected.
#
# A unit is a request's id, or "#" and the number of a record that has no request. The plan holds no content.
# It marks records with a bit each, and finds the rest of a unit through the index of `request_id`.

# Wraps the items of one stage, given their likely number and the stage's name, to show progress.
Track = Callable[[Iterable[Any], int | None, str], Iterable[Any]]

_FILE_HASH = re.compile(r'"sha256": ?"([0-9a-f]{64})"')


class Piece(NamedTuple):
    """An audit record, or with no `seq`, the request's own row."""

    unit: str
    seq: int | None
    at: str
    type: str
    kind: str
    size: int


class Plan:
    def __init__(self, store: Store, selection: Selection, now: float, track: Track) -> None:
        self.store, self.selection, self._now = store, selection, now
        self.scope = Scope(selection, self._is_gone, self.is_kept)
        self.last_ending = 0.0
        self._record_count = self._request_count = 0
        self.left: list[str] = []  # What is selected and must stay, in words.
        self._spared: dict[str, str] = {}  # Units that must stay if they are selected, and why.
        self._users: dict[str, set[str]] = defaultdict(set)  # The units that name each file's hash.
        self._files: list[tuple[tuple[str, str, str], bool]] = []  # With whether it is itself selected.
        self._bare: set[str] = set()  # Selected requests none of whose records were read.
        self._read = NumberSet()  # Records that were looked at. No other is erased.
        self._selected = NumberSet()  # Records that are selected for what they themselves hold.
        self._wanted = NumberSet()  # A record or more of each selected unit.
        self._young = NumberSet()  # Records that keep their unit from being pruned.
        self._taken = NumberSet()
        self._kept = NumberSet()  # The records of the spared units.

        # The end is fixed first, so that every record up to it has its request among those that are read.
        self.read_through, run_id = store.read(audit_write.head)[0], selection.run_id
        total = None if run_id else store.read(count_requests)
        rows = track(request_rows(store, run_id), total, "Reading requests")
        self._want(row.id for row in rows if self._see_request(row))
        found = records(store, run_id, 0, self.read_through)
        for row in track(found, None if run_id else self.read_through, "Reading records"):
            self._see_record(row)
        for row in track(file_rows(store, run_id), None, "Reading files"):
            self._see_file(row)
        self._settle(track)

    def newer_parts(self, through: int) -> list[Piece]:
        """Records that the requests to be erased have gained since the plan was made."""
        rows = records(self.store, self.selection.run_id, self.read_through, through)
        return [
            _part(row, len(row.body))
            for row in rows
            if row.request_id and self.store.read(partial(self._is_gone, request_id=row.request_id))
        ]

    def parts(self) -> Iterator[Piece]:
        """In each request, what was selected goes last, so that a second try selects the rest again."""
        for _, parts in self._units(self._taken):
            yield from sorted(parts, key=lambda part: (part.seq is None, (part.seq or 0) in self._selected))
        yield from (Piece(id, None, "", "", "", 0) for id in self._bare)

    def files(self, *, selected: bool) -> list[tuple[str, str, str]]:
        return [file for file, is_selected in self._files if is_selected == selected]

    def counts(self) -> tuple[int, int, int]:
        """Of records, requests and files."""
        return self._record_count, self._request_count, len(self._files)

    def is_kept(self, unit: str) -> bool:
        return unit in self._spared

    def fate_of_request(self, request_id: str) -> bool | None:
        """True if this or an earlier erasure takes it, False if it must stay, and None if either will do."""
        erased = partial(erased_names.was_erased_on_request, hash=erased_names.of_id(request_id))
        if self.store.read(erased):
            return True
        request = self._request(request_id)
        if self.is_kept(request_id) or (request and request.is_open):
            return False
        return self._takes(request_id) or None

    def fate_of_row(self, channel: str, root: str, number: int) -> bool | None:
        """Of the call with this number on a shared card in that thread."""
        if (thread_id := self.store.read(partial(thread_at, channel=channel, root=root))) is None:
            return None
        if request_id := self.store.read(partial(request_on_card, thread_id=thread_id, number=number)):
            return self.fate_of_request(request_id)
        name = erased_names.of_row(thread_id, number)
        return self.store.read(partial(erased_names.was_erased_on_request, hash=name)) or None

    def _sharing_card(self, first_id: str) -> list[str]:
        first = self._request(first_id)
        return [first_id, *(first.card.shared.request_ids if first and first.card.shared else ())]

    def _request(self, request_id: str) -> Request | None:
        return next(iter(self.store.read(partial(requests.among, ids=[request_id]))), None)

    def fate_of_record(self, seq: int) -> bool | None:
        if seq in self._taken:
            return True
        if seq not in self._read:
            return self.store.read(partial(was_erased_on_request, seq=seq)) or None
        return False if seq in self._kept else None

    def _see_request(self, row: Any) -> bool:
        self._note_files(row.id, row.state)
        if row.closed is None or row.due_at or row.closed > self._now - 2 * RUNNING_SECONDS:
            self._check_request(row.id)
        return self.selection.takes(row.run_id, row.closed or self._now, row.state, f"request {row.id}")

    def _check_request(self, request_id: str) -> None:
        try:
            request = self.store.read(partial(requests.get, request_id=request_id))
        except UnreadableRow:
            self._spared.setdefault(
                request_id, f"Request {request_id} cannot be read by this version of hilbot."
            )
            return
        if request and (why := self._why_kept(request)):
            self._spared.setdefault(request.id, f"Request {request.id} {why}.")
            others = self._sharing_card(request.card.batch_id) if request.card.batch_id else []
            for other in self.store.read(partial(requests.among, ids=others)):
                if not self._why_kept(other):  # The card is drawn from all of them.
                    self._spared.setdefault(other.id, f"Request {other.id} shares a card that is in use.")
        elif request and request.ending:
            self.last_ending = max(self.last_ending, request.ending.at)

    def _why_kept(self, request: Request) -> str | None:
        if why := why_kept(request, self._now):
            return why
        is_uploading = self.store.read(partial(has_upload_under_way, request=request))
        return "has a file that Slack has yet to show" if is_uploading else None

    def _see_record(self, row: Any) -> None:
        event, selection, unit = read_event(row.body), self.selection, _unit(row)
        if (row.type, row.kind) in (("HIL_NOTE", ERASED), ("HIL_NOTE", PRUNED)):
            if selection.holds(str(event.data.get("reason")) if event else None, row.run_id):
                self.left.append(f"Record {row.seq} is of an earlier erasure, and the chain needs it.")
            return
        self._read.add(row.seq)
        self._note_files(unit, row.body)
        at = _seconds(row.at) if selection.before else 0
        if is_selected := selection.takes(row.run_id, at, row.body, f"record {row.seq}"):
            self._selected.add(row.seq)
            self._wanted.add(row.seq)
        hashed = event and columns_of(event)
        if digest_of(row.salt, row.body) != row.digest or hashed != row[-len(Columns._fields) :]:
            why = f"Record {row.seq} was tampered with, and erasing it would hide that."
            for its in (unit, (hashed and hashed.request_id) or unit):
                self._spared.setdefault(its, why)
        elif selection.before and not (is_selected and row.run_id):
            # The last of its request's records sets its age. Changes of control have no run, and stay.
            self._young.add(row.seq)

    def _see_file(self, row: Any) -> None:
        selection = self.selection
        is_selected = row.stored_at < selection.before if selection.before else selection.text is None
        if selection.text:
            read = partial(files.get, asker=row.asker, run_id=row.run_id, sha256=row.sha256)
            is_selected = selection.holds(row.run_id, row.asker)
            if selection.is_in_file(self.store.read(read) or b"", row.run_id, "a stored file"):
                is_selected = True
                self._want(self._users.get(row.sha256, ()))
        if is_selected or row.sha256 in self._users:
            self._files.append(((row.asker, row.run_id, row.sha256), is_selected))

    def _note_files(self, unit: str, stored: str) -> None:
        for sha256 in _FILE_HASH.findall(stored):
            self._users[sha256].add(unit)

    def _want(self, units: Iterable[str]) -> None:
        self._bare |= self._mark(units, self._wanted)

    def _mark(self, units: Iterable[str], marks: NumberSet) -> set[str]:
        """Add the units' records to `marks`. Returns the requests that have none."""
        bare: set[str] = set()
        for page in in_pages(units):
            marks.update(int(unit[1:]) for unit in page if unit.startswith("#"))
            ids = {unit for unit in page if not unit.startswith("#")}
            records = self.store.read(partial(numbers_of, request_ids=ids))
            marks.update(records)
            bare |= ids.difference(records.values())
        return bare

    def _settle(self, track: Track) -> None:
        """Decide each selected unit, now that all that could spare it has been seen."""
        self._mark(self._spared, self._kept)
        for unit, parts in track(self._units(self._wanted), None, "Planning"):
            seqs = [part.seq for part in parts if part.seq is not None]
            if unit in self._spared:
                self.left.append(self._spared[unit])
            elif not seqs:  # It opened while the plan was being made, so its records come as newer parts.
                self._bare.update(part.unit for part in parts)
            elif not any(seq in self._young for seq in seqs):
                self._taken.update(seqs)
                self._record_count += len(seqs)
                self._request_count += len(parts) - len(seqs)
        self.left += [self._spared[id] for id in self._bare if id in self._spared]
        self._bare.difference_update(self._spared)
        self._request_count += len(self._bare)
        self._files = [
            (file, is_selected) for file, is_selected in self._files if self._goes(file[2], is_selected)
        ]

    def _goes(self, sha256: str, is_selected: bool) -> bool:
        """A file goes with its last user. An erasure that selects it waits only for those it spares."""
        users = self._users.get(sha256, ())
        if is_selected and self.selection.before is None:
            return not any(map(self.is_kept, users))
        return all(map(self._takes, users))

    def _units(self, seqs: NumberSet) -> Iterator[tuple[str, list[Piece]]]:
        """The units of these records, each once, with all that is left of them."""
        done = NumberSet()
        for page in in_pages(seq for seq in seqs if seq not in done):
            units: dict[str, list[Piece]] = {}
            for row in self.store.read(partial(outlines, seqs=page)):
                done.add(row.seq)
                parts = units.setdefault(_unit(row), [])
                parts += [_part(row, row.size)] if row.seq in self._read else []
            for id, size in self.store.read(partial(request_sizes, ids=list(units))).items():
                units[id].append(Piece(id, None, "", "", "", size))
            yield from units.items()

    def _takes(self, unit: str) -> bool:
        """Until it has been erased. From then on, its name is among the erased ones."""
        if unit.startswith("#"):
            return int(unit[1:]) in self._taken
        seqs = self.store.read(partial(numbers_of, request_ids=[unit]))
        return unit in self._bare or any(seq in self._taken for seq in seqs)

    def _is_gone(self, tx: Tx, request_id: str) -> bool:
        return self._takes(request_id) or erased_names.has(tx, erased_names.of_id(request_id))


def _unit(row: Any) -> str:
    return str(row.request_id or f"#{row.seq}")


def _part(row: Any, size: int) -> Piece:
    kind = ERASED if row.type == "HIL_REPORTED" else row.kind
    return Piece(_unit(row), row.seq, row.at, row.type, kind, size)


def _seconds(at: str) -> float:
    return datetime.fromisoformat(at).timestamp()


# Carrying out a plan in small transactions. Each leaves a chain that verifies.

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
        held = self._store.read(claims_held)
        while held:
            time.sleep(0.05)
            held &= self._store.read(claims_held)

    def scrub(self) -> list[str]:
        """Remove the copies that the database itself keeps. Returns those that are left."""
        if isinstance(self._store.dialect, Sqlite):
            return vacuum.scrub(self._store, self._write)
        return [_POSTGRES]

    def empty_log(self) -> None:
        if isinstance(self._store.dialect, Sqlite):
            vacuum.empty_log(self._store)

    def _erase_parts(self, batch: list[Piece]) -> None:
        plan, ids = self.plan, [part.unit for part in batch if part.seq is None]

        def work(tx: Tx) -> tuple[int | None, int, int, int]:
            head = audit_write.head(tx)[0]
            parts = [part for part in [*batch, *late, *plan.newer_parts(head)] if part.seq is not None]
            left = with_content(tx, [part.seq or 0 for part in parts])  # Another may be erasing too.
            records = sorted({part for part in parts if part.seq in left}, key=lambda part: part.seq or 0)
            _leave_behind(tx, ids)
            removed = remove_requests(tx, ids, pruned=self._selection.kind == erasure.PRUNED)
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

    def _record(self, tx: Tx, records: Sequence[Piece], requests: int) -> int:
        """Blank these records, and append the one that accounts for them."""
        number, selection = audit_write.head(tx)[0] + 1, self._selection
        ranges: list[list[int]] = []
        blanks, remains = [], hashlib.sha256()
        for part in records:
            assert part.seq is not None
            erasure.extend(ranges, part.seq)
            remains.update(erasure.remains(part.seq, part.at, part.type, part.kind))
            blanks.append(erasure.blank(part.seq, part.at, part.type, part.kind, number))
        blank_records(tx, blanks, number)
        return commit.record_admin_event(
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
        for asker, run_id, sha256 in files:
            self.ensure_recorded()
            remove = partial(remove_file, asker=asker, run_id=run_id, sha256=sha256)
            self.done["files"] += self._write(remove)

    def _other_rows(self, track: Track) -> Iterator[tuple[Table, list[Any]]]:
        """The rows to change in the remaining tables, a page at a time."""

        def selected(tx: Tx, table: Table, page: Sequence[Any]) -> list[Any]:
            return [row for row in page if SWEEPS[table](tx, self.plan.scope, row)]

        every = ((table, page) for table in SWEEPS for page in pages(self._store, table, select(table)))
        for table, page in track(every, None, "Going through the other tables"):
            if rows := self._store.read(partial(selected, table=table, page=page)):
                yield table, rows

    def _sweep(self, tx: Tx, table: Table, rows: list[Any]) -> int:
        return sweep(tx, table, self.plan.scope, rows)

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
        by_run.setdefault((request.asker, request.run_id), []).append(request)
        batches.hand_over(tx, request, ids)
    for run, its in by_run.items():
        runs.save_erased_deciders(tx, *run, deciders_of(its, runs.erased_deciders(tx, *run)))


def _batches(parts: Iterable[Piece]) -> Iterator[list[Piece]]:
    """A request is split over transactions only if it is too large for one."""
    batch: list[Piece] = []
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


# Pruning by age, as the bot and the command both do it.


def pruning(store: Store, keep: float, by: Actor, clock: Callable[[], float], track: Track) -> Eraser:
    now = clock()
    plan = Plan(store, Selection(before=now - keep), now, track)
    return Eraser(plan, by, f"Older than {keep / 86_400:g} days", clock)
