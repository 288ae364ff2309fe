"""What erasure does with each table. A test fails when a table is missing here."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Table, bindparam, delete, select, update

from ...core.selection import Selection
from .. import schema
from ..transaction import Tx

# `content` erases these, before the sweeps.
CONTENT = [schema.audit, schema.requests, schema.contents, schema.files]
# Only ids, hashes, times and counts, or what the operator configured.
NO_CONTENT = [
    *(schema.facts, schema.threads, schema.leases, schema.paces, schema.turns),
    *(schema.tokens, schema.erased_names),
]

ERASED_TEXT = "(erased)"
Fate = Literal["delete"] | dict[str, Any] | None  # A dict has the row's new values.


@dataclass(frozen=True)
class Scope:
    selection: Selection
    is_gone: Callable[[Tx, str], bool]  # Whether the request with this id is erased, or is about to be.
    is_kept: Callable[[str], bool]  # Whether it is one that must not be touched.
    has_kept: Callable[[str], bool]  # Whether the run with this id has such a request.


def _outbox(tx: Tx, scope: Scope, row: Any) -> Fate:
    if row.kind in ("line", "tally", "retally", "summary", "delete") or scope.is_kept(row.request_id or ""):
        return None
    if row.request_id:
        return "delete" if scope.is_gone(tx, row.request_id) else None
    payload = json.loads(row.payload)
    run_id = payload.get("stored", payload).get("run_id")
    if run_id is None and scope.selection.run_id is not None:  # A long remark's file names no run.
        in_thread = select(schema.runs.c.id).where(schema.runs.c.thread_id == row.thread_id)
        run_id = (
            scope.selection.run_id if scope.selection.run_id in tx.run(in_thread).scalars().all() else None
        )
    return "delete" if scope.selection.takes(run_id, row.rank, row.payload) else None


def _note(tx: Tx, scope: Scope, row: Any) -> Fate:
    selection = scope.selection
    if selection.before is not None:
        salt = tx.run(select(schema.audit.c.salt).where(schema.audit.c.seq == row.seq)).scalar()
        return None if salt else "delete"
    is_taken = row.run_id == selection.run_id or selection.holds(row.text, row.run_id, row.owner)
    return "delete" if is_taken else None


def _stop(tx: Tx, scope: Scope, row: Any) -> Fate:
    """A stop goes on stopping, and a lifted one on voiding, without its words."""
    selection, stop = scope.selection, json.loads(row.state)
    if not selection.takes(row.run_id, stop["at"], row.state) or (selection.before and not stop["lifted"]):
        return None
    if stop["lifted"] and selection.holds(row.run_id) and not scope.has_kept(row.run_id):
        return "delete"
    bare = stop | {"reason": None, "by": {"person": None, "via": None, "operator": ERASED_TEXT}}
    return None if bare == stop else {"state": json.dumps(bare)}


def _tally(tx: Tx, scope: Scope, row: Any) -> Fate:
    selection, tally = scope.selection, json.loads(row.state)
    if selection.takes(tally["run_id"], tally["updated_at"], row.state):
        return "delete"
    if tally["latest"] and scope.is_gone(tx, tally["latest"]):
        return {"state": json.dumps(tally | {"latest": None})}
    return None


def _run(tx: Tx, scope: Scope, row: Any) -> Fate:
    """Its requester stays, as that person must still not approve. So does its thread, to be found again."""
    selection = scope.selection
    if selection.holds(row.id, row.owner, row.requester) and not scope.has_kept(row.id):
        return "delete"
    if row.title is None:
        return None
    is_taken = row.id == selection.run_id or selection.holds(row.title)
    return {"title": None} if is_taken or _is_idle(tx, selection, row.thread_id) else None


def _post(tx: Tx, scope: Scope, row: Any) -> Fate:
    before = scope.selection.before
    return "delete" if before is not None and float(row.ts) < before else None


def _inbox(tx: Tx, scope: Scope, row: Any) -> Fate:
    """Files' names, and ids that agents chose. The rest keeps old replies from being applied again."""
    if row.source == "file" and row.id.startswith("card "):
        return "delete" if scope.is_gone(tx, row.id.split()[1]) else None
    is_chosen = row.source.startswith("agent:")
    is_taken = is_chosen and scope.selection.text and scope.selection.text.is_in_row(json.dumps({"": row.id}))
    return "delete" if is_taken else None


def _of_a_request(tx: Tx, scope: Scope, row: Any) -> Fate:
    return "delete" if scope.is_gone(tx, row.request_id) else None


def _grant(tx: Tx, scope: Scope, row: Any) -> Fate:
    """One that is in force ends with its row, so people are asked again."""
    if scope.is_kept(row.request_id):
        return None
    is_named = scope.selection.text is not None and scope.selection.text.is_in_row(row.state)
    return "delete" if is_named or scope.is_gone(tx, row.request_id) else None


def _webhook_message(tx: Tx, scope: Scope, row: Any) -> Fate:
    is_gone = row.payload and scope.is_gone(tx, json.loads(row.payload)["data"]["request_id"])
    return "delete" if is_gone else None


def _webhook(tx: Tx, scope: Scope, row: Any) -> Fate:
    return {"last_error": ERASED_TEXT} if scope.selection.holds(row.last_error) else None


def _is_idle(tx: Tx, selection: Selection, thread_id: str) -> bool:
    if selection.before is None:
        return False
    threads, requests = schema.threads, schema.requests
    in_use = select(requests.c.id).where(requests.c.thread_id == thread_id).exists()
    idle = select(threads.c.id).where(threads.c.id == thread_id, threads.c.active_at < selection.before)
    return tx.run(idle.where(~in_use)).first() is not None


SWEEPS: dict[Table, Callable[[Tx, Scope, Any], Fate]] = {
    schema.outbox: _outbox,
    schema.notes: _note,
    schema.stops: _stop,
    schema.tallies: _tally,
    schema.rejections: _of_a_request,
    schema.grants: _grant,
    schema.webhook_outbox: _webhook_message,
    schema.webhooks: _webhook,
    schema.inbox: _inbox,
    schema.posts: _post,
    schema.runs: _run,
}


def sweep(tx: Tx, table: Table, scope: Scope, seen: Sequence[Any]) -> int:
    """Read these rows again, as the bot may have changed them, and change or delete them."""
    key = list(table.primary_key)
    this = [column == bindparam(f"its_{column.name}") for column in key]
    read, remove, change = (each.where(*this) for each in (select(table), delete(table), update(table)))
    count = 0
    for earlier in seen:
        its = {f"its_{column.name}": getattr(earlier, column.name) for column in key}
        row = tx.run(read, **its).first()
        if row is not None and (fate := SWEEPS[table](tx, scope, row)) is not None:
            count += (tx.run(remove, **its) if fate == "delete" else tx.run(change, **its, **fate)).rowcount
    return count
