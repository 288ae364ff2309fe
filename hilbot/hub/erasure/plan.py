"""Finding what an erasure takes. A request goes whole, with all its records, if any part is selected."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from ...core.audit import digest_of
from ...core.erasure import ERASED, PRUNED
from ...core.request import Request
from ...core.selection import RUNNING_SECONDS, Selection, why_kept
from ...store import audit_write, erased_names, files, requests
from ...store.erasure import content
from ...store.erasure.tables import Scope
from ...store.store import Store
from ...store.temporary_database import temporary_database
from ...store.transaction import Tx, UnreadableRow

# Wraps the items of one stage, given their likely number and the stage's name, to show progress.
Track = Callable[[Iterable[Any], int | None, str], Iterable[Any]]

# A unit is a request's id, or "#" and the number of a record that has no request. No content is kept here.
_SCHEMA = """
CREATE TABLE parts (unit TEXT, seq INTEGER, at TEXT, type TEXT, kind TEXT, size INTEGER, is_selected INTEGER);
CREATE TABLE units (unit TEXT PRIMARY KEY, first INTEGER) WITHOUT ROWID;
CREATE TABLE spared (unit TEXT PRIMARY KEY, why TEXT) WITHOUT ROWID;
CREATE TABLE uses (sha256 TEXT, unit TEXT, PRIMARY KEY (sha256, unit)) WITHOUT ROWID;
CREATE TABLE files (owner TEXT, run_id TEXT, sha256 TEXT, is_selected INTEGER);
CREATE VIEW taken AS SELECT * FROM units WHERE unit NOT IN (SELECT unit FROM spared);
"""
_FILE_HASH = re.compile(r'"sha256": ?"([0-9a-f]{64})"')


class Part(NamedTuple):
    """An audit record, or with no `seq`, the request's own row."""

    unit: str
    seq: int | None
    at: str
    type: str
    kind: str
    size: int


@contextmanager
def planned(store: Store, selection: Selection, now: float, track: Track) -> Iterator["Plan"]:
    with temporary_database(_SCHEMA) as scratch:
        plan = Plan(store, scratch, selection, now)
        plan.find(track)
        yield plan


class Plan:
    def __init__(self, store: Store, scratch: sqlite3.Connection, selection: Selection, now: float) -> None:
        self.store, self.selection = store, selection
        self.scope = Scope(selection, self._is_gone, self.is_kept)
        self.last_ending = 0.0
        self._query, self._now = scratch.execute, now
        self.read_through = 0

    def find(self, track: Track) -> None:
        store, run_id = self.store, self.selection.run_id
        # The end is fixed first, so that every record up to it has its request among those that are read.
        self.read_through = store.read(audit_write.head)[0]
        total = None if run_id else store.read(content.count_requests)
        for row in track(content.request_rows(store, run_id), total, "Reading requests"):
            self._see_request(row)
        found = content.records(store, run_id, 0, self.read_through)
        for row in track(found, None if run_id else self.read_through, "Reading records"):
            self._see_record(row)
        self._query("CREATE INDEX by_unit ON parts (unit)")
        self._query("CREATE INDEX by_seq ON parts (seq)")
        self._find_files(track)

    def newer_parts(self, through: int) -> list[Part]:
        """Records that the requests to be erased have gained since the plan was made."""
        rows = content.records(self.store, self.selection.run_id, self.read_through, through)
        parts = (_part(row, _parsed(row.body)) for row in rows)
        return [part for part in parts if self._takes(part.unit)]

    def parts(self) -> Iterator[Part]:
        """In each request, what was selected goes last, so that a second try selects the rest again."""
        query = "SELECT unit, seq, at, type, kind, size FROM taken JOIN parts USING (unit)"
        return map(Part._make, self._query(f"{query} ORDER BY first, unit, is_selected, seq IS NULL, seq"))

    def files(self, *, selected: bool) -> Iterator[tuple[str, str, str]]:
        return self._query("SELECT owner, run_id, sha256 FROM files WHERE is_selected = ?", (selected,))

    def counts(self) -> tuple[int, int, int]:
        """Of records, requests and files."""
        records, parts = self._query(
            "SELECT count(seq), count(*) FROM taken JOIN parts USING (unit)"
        ).fetchone()
        return records, parts - records, self._query("SELECT count(*) FROM files").fetchone()[0]

    def kept(self) -> Iterator[str]:
        """What is selected and must stay, in words."""
        return (
            why for (why,) in self._query("SELECT why FROM spared JOIN units USING (unit) WHERE why > ''")
        )

    def is_kept(self, unit: str) -> bool:
        return self._any("spared WHERE unit = ?", unit)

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
        if (thread_id := self.store.read(partial(content.thread_at, channel=channel, root=root))) is None:
            return None
        if request_id := self.store.read(
            partial(content.request_on_card, thread_id=thread_id, number=number)
        ):
            return self.fate_of_request(request_id)
        name = erased_names.of_row(thread_id, number)
        return self.store.read(partial(erased_names.was_erased_on_request, hash=name)) or None

    def _sharing_card(self, first_id: str) -> list[str]:
        first = self._request(first_id)
        return [first_id, *(first.card.shared.request_ids if first and first.card.shared else ())]

    def _request(self, request_id: str) -> Request | None:
        return next(iter(self.store.read(partial(requests.among, ids=[request_id]))), None)

    def fate_of_record(self, seq: int) -> bool | None:
        for (unit,) in self._query("SELECT unit FROM parts WHERE seq = ?", (seq,)).fetchall():
            return False if self.is_kept(unit) else self._takes(unit) or None
        return self.store.read(partial(content.was_erased_on_request, seq=seq)) or None

    def _see_request(self, row: Any) -> None:
        is_selected = self.selection.takes(
            row.run_id, row.closed or self._now, row.state, f"request {row.id}"
        )
        self._add(Part(row.id, None, "", "", "", len(row.state)), row.state, is_selected)
        if row.closed is None or row.due_at or row.closed > self._now - 2 * RUNNING_SECONDS:
            self._check_request(row.id)

    def _check_request(self, request_id: str) -> None:
        try:
            request = self.store.read(partial(requests.get, request_id=request_id))
        except UnreadableRow:
            self._spare(request_id, f"Request {request_id} cannot be read by this version of hilbot.")
            return
        if request and (why := self._why_kept(request)):
            self._spare(request.id, f"Request {request.id} {why}.")
            others = self._sharing_card(request.card.batch_id) if request.card.batch_id else []
            for other in self.store.read(partial(requests.among, ids=others)):
                if not self._why_kept(other):  # The card is drawn from all of them.
                    self._spare(other.id, f"Request {other.id} shares a card that is in use.")
        elif request and request.ending:
            self.last_ending = max(self.last_ending, request.ending.at)

    def _why_kept(self, request: Request) -> str | None:
        if why := why_kept(request, self._now):
            return why
        is_uploading = self.store.read(partial(content.has_upload_under_way, request=request))
        return "has a file that Slack has yet to show" if is_uploading else None

    def _see_record(self, row: Any) -> None:
        event, selection = _parsed(row.body), self.selection
        part = _part(row, event)
        if (row.type, row.kind) in (("HIL_NOTE", ERASED), ("HIL_NOTE", PRUNED)):
            if selection.holds(str(event.get("data", {}).get("reason")), row.run_id):
                self._select(part)
                self._spare(part.unit, f"Record {row.seq} is of an earlier erasure, and the chain needs it.")
            return
        at = _seconds(row.at) if selection.before else 0
        is_selected = selection.takes(row.run_id, at, row.body, f"record {row.seq}")
        self._add(part, row.body, is_selected)
        if digest_of(row.salt, row.body) != row.digest:
            self._spare(part.unit, f"Record {row.seq} was tampered with, and erasing it would hide that.")
        elif selection.before and not (is_selected and row.run_id):
            # The last of its request's records sets its age. Changes of control have no run, and stay.
            self._spare(part.unit, "")

    def _find_files(self, track: Track) -> None:
        selection = self.selection
        for row in track(content.file_rows(self.store, selection.run_id), None, "Reading files"):
            is_selected = row.stored_at < selection.before if selection.before else selection.text is None
            if selection.text:
                read = partial(files.get, owner=row.owner, run_id=row.run_id, sha256=row.sha256)
                is_selected = selection.holds(row.run_id, row.owner)
                if selection.is_in_file(self.store.read(read) or b"", row.run_id, "a stored file"):
                    is_selected = True
                    users = "SELECT unit, 0 FROM uses WHERE sha256 = ?"
                    self._query(f"INSERT OR IGNORE INTO units {users}", (row.sha256,))
            self._query(
                "INSERT INTO files VALUES (?, ?, ?, ?)", (row.owner, row.run_id, row.sha256, is_selected)
            )
        used = "sha256 IN (SELECT sha256 FROM uses WHERE unit {})"
        needed = "IN (SELECT unit FROM spared)"
        self._query(f"DELETE FROM files WHERE {used.format(needed)}")
        by_taken, by_others = (used.format(f"{no} IN (SELECT unit FROM units)") for no in ("", "NOT"))
        self._query(f"DELETE FROM files WHERE NOT is_selected AND (NOT {by_taken} OR {by_others})")

    def _add(self, part: Part, stored: str, is_selected: bool) -> None:
        self._query("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", (*part, is_selected))
        if is_selected:
            self._select(part)
        for sha256 in _FILE_HASH.findall(stored):
            self._query("INSERT OR IGNORE INTO uses VALUES (?, ?)", (sha256, part.unit))

    def _select(self, part: Part) -> None:
        keep_first = "ON CONFLICT (unit) DO UPDATE SET first = coalesce(first, excluded.first)"
        self._query(f"INSERT INTO units VALUES (?, ?) {keep_first}", (part.unit, part.seq))

    def _spare(self, unit: str, why: str) -> None:
        self._query("INSERT OR IGNORE INTO spared VALUES (?, ?)", (unit, why))

    def _takes(self, unit: str) -> bool:
        return self._any("taken WHERE unit = ?", unit)

    def _is_gone(self, tx: Tx, request_id: str) -> bool:
        return self._takes(request_id) or erased_names.has(tx, erased_names.of_id(request_id))

    def _any(self, source: str, value: str) -> bool:
        return self._query(f"SELECT 1 FROM {source} LIMIT 1", (value,)).fetchone() is not None


def _parsed(body: str) -> dict[str, Any]:
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}


def _part(row: Any, event: dict[str, Any]) -> Part:
    kind = ERASED if row.type == "HIL_REPORTED" else row.kind
    unit = event.get("request_id") or (row.type == "HIL_NOTE" and _request_named(event)) or f"#{row.seq}"
    return Part(str(unit), row.seq, row.at, row.type, kind, len(row.body))


def _request_named(note: dict[str, Any]) -> object:
    """A cancellation, a reassignment and a grant tell of one request, and name it in their data."""
    data = note.get("data")
    return isinstance(data, dict) and (data.get("request") or data.get("given_with"))


def _seconds(at: str) -> float:
    return datetime.fromisoformat(at).timestamp()
