"""What erasure does with each table. A test fails when a table is missing here."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Table, bindparam, delete, select, update

from ...core.selection import Selection
from .. import runs, schema
from ..transaction import Tx

# `content` erases these, before the sweeps.
CONTENT = [schema.audit, schema.requests, schema.contents, schema.files]
# Only ids, hashes, times and counts, or what the operator configured.
NO_CONTENT = [
    *(schema.facts, schema.threads, schema.leases, schema.paces, schema.turns),
    *(schema.tokens, schema.erased_names, schema.cursors, schema.audit_copies),
    *(schema.left_roots, schema.cut_offs, schema.home_viewers, schema.servers),
    schema.inbox,  # It keeps old replies from being applied again.
    schema.rejections,  # They go on keeping grants from the calls that people rejected.
]

ERASED_TEXT = "(erased)"
Fate = Literal["delete", "hide run"] | dict[str, Any] | None  # A dict has the row's new values.


@dataclass(frozen=True)
class Scope:
    selection: Selection
    is_gone: Callable[[Tx, str], bool]  # Whether the request with this id is erased, or is about to be.
    is_kept: Callable[[str], bool]  # Whether it is one that must not be touched.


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
    return (
        "delete" if scope.selection.takes(run_id, row.queued_at, row.payload, "an unsent message") else None
    )


def _note(tx: Tx, scope: Scope, row: Any) -> Fate:
    selection = scope.selection
    if selection.before is not None:
        salt = tx.run(select(schema.audit.c.salt).where(schema.audit.c.seq == row.seq)).scalar()
        return None if salt else "delete"
    is_taken = row.run_id == selection.run_id or selection.holds(json.loads(row.text), row.run_id, row.owner)
    return "delete" if is_taken else None


def _stop(tx: Tx, scope: Scope, row: Any) -> Fate:
    """A stop goes on stopping, and a lifted one on voiding, without its words."""
    selection, stop = scope.selection, json.loads(row.state)
    if not selection.takes(row.run_id, stop["at"], row.state) or (selection.before and not stop["lifted"]):
        return None
    bare = stop | {"reason": None, "by": {"person": None, "via": None, "operator": ERASED_TEXT}}
    if bare != stop:
        return {"state": json.dumps(bare)}
    return "hide run" if _hides_id(tx, scope, row.owner, row.run_id) else None


def _tally(tx: Tx, scope: Scope, row: Any) -> Fate:
    """Unless all of it is selected, it goes on counting the other calls."""
    selection, tally = scope.selection, json.loads(row.state)
    if selection.text is None and selection.takes(tally["run_id"], tally["updated_at"], row.state):
        return "delete"
    if selection.holds(tally["run_id"], tally["owner"]):
        return "delete"
    counts = [
        count
        | {"actions": {name: calls for name, calls in count["actions"].items() if not selection.holds(name)}}
        | ({"rule": ERASED_TEXT} if selection.holds(count["rule"]) else {})
        for count in tally["counts"]
    ]
    latest = None if tally["latest"] and scope.is_gone(tx, tally["latest"]) else tally["latest"]
    rest = tally | {"counts": counts, "latest": latest}
    return None if rest == tally else {"state": json.dumps(rest)}


def _run(tx: Tx, scope: Scope, row: Any) -> Fate:
    """The row stays: its requester must still not approve, and `stop run` in its thread must reach it."""
    selection = scope.selection
    if row.title is not None:
        is_named = selection.holds(row.title, row.id, run_id=row.id, place="the run's name")
        if is_named or row.id == selection.run_id or _is_idle(tx, selection, row.thread_id):
            return {"title": None}
    return "hide run" if _hides_id(tx, scope, row.owner, row.id) else None


def _hides_id(tx: Tx, scope: Scope, owner: str, run_id: str) -> bool:
    """Not while the run has a request, which a stop must find by that id."""
    if runs.is_alias(run_id) or not scope.selection.holds(run_id, run_id=run_id, place="the run's name"):
        return False
    requests = schema.requests
    its = select(requests.c.id).where(requests.c.owner == owner, requests.c.run_id == run_id)
    return all(scope.is_gone(tx, request_id) for request_id in tx.run(its).scalars().all())


def _post(tx: Tx, scope: Scope, row: Any) -> Fate:
    before = scope.selection.before
    return "delete" if before is not None and float(row.ts) < before else None


def _queued_file(tx: Tx, scope: Scope, row: Any) -> Fate:
    """A card's file is named after its action and arguments."""
    return "delete" if row.name.startswith("card ") and scope.is_gone(tx, row.name.split()[1]) else None


def _agent_post(tx: Tx, scope: Scope, row: Any) -> Fate:
    return "delete" if _is_in_row(scope, json.dumps({"": row.id})) else None


def _grant(tx: Tx, scope: Scope, row: Any) -> Fate:
    """One that is in force ends with its row, so people are asked again."""
    if scope.is_kept(row.request_id):
        return None
    return "delete" if _is_in_row(scope, row.state) or scope.is_gone(tx, row.request_id) else None


def _webhook_message(tx: Tx, scope: Scope, row: Any) -> Fate:
    is_gone = row.payload and scope.is_gone(tx, json.loads(row.payload)["data"]["request_id"])
    return "delete" if is_gone else None


def _webhook(tx: Tx, scope: Scope, row: Any) -> Fate:
    return {"last_error": ERASED_TEXT} if scope.selection.holds(row.last_error) else None


def _is_in_row(scope: Scope, stored: str) -> bool:
    return scope.selection.text is not None and scope.selection.takes(None, 0, stored)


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
    schema.grants: _grant,
    schema.webhook_outbox: _webhook_message,
    schema.webhooks: _webhook,
    schema.queued_files: _queued_file,
    schema.agent_posts: _agent_post,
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
        is_changed = False
        # A row that has lost its words may still have a run's id to hide.
        while (row := tx.run(read, **its).first()) and (fate := SWEEPS[table](tx, scope, row)):
            is_changed = True
            if isinstance(fate, dict):
                tx.run(change, **its, **fate)
                if table not in (schema.stops, schema.runs):
                    break
            elif fate == "delete":
                tx.run(remove, **its)
            else:
                runs.hide_id(tx, row.owner, row.id if table is schema.runs else row.run_id)
        count += is_changed
    return count
