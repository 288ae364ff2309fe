"""Erasure's queries, which cut across the tables."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, Literal

from sqlalchemy import Select, Table, bindparam, delete, func, select, tuple_, update

from ..core.erasure import NO_SALT, PRUNED, Selection
from ..core.request import Request
from . import audit_channel, audit_read, audit_write, erased_names, schema
from .audit_rows import HAS_CONTENT, Row, rest_of
from .requests import HIGHEST_ERASED_CHANGE, is_apart, last_change, remove_content, whole_state
from .runs import alias_of, hide_id, is_alias, read_deciders
from .schema import audit, facts, files, left_roots, outbox, requests, runs, threads
from .store import Store
from .threads import roots_left
from .transaction import Tx

# Reading a whole table a page at a time.

PAGE = 200


def pages(store: Store, table: Table, query: "Select[Any]") -> Iterator[Sequence[Any]]:
    """`query` must include the primary key. Rows may be changed or deleted between pages."""
    key = list(table.primary_key)
    following = first = query.order_by(*key).limit(PAGE)
    while page := store.read(partial(_all, query=following)):
        yield page
        following = first.where(tuple_(*key) > tuple(getattr(page[-1], column.name) for column in key))


def _all(tx: Tx, query: "Select[Any]") -> Sequence[Any]:
    return tx.run(query).all()


# Finding and removing the bulk of the content: audit records, requests and files.

_DAY = 86_400
_BLANK = (
    update(audit)
    .where(audit.c.seq == bindparam("number"))
    .values(salt=None, run_id="", person_id=None, request_id=None, action=None, asker=None)
)
_OUTLINE = select(
    *(audit.c.request_id, audit.c.seq, audit.c.at, audit.c.type, audit.c.kind),
    func.length(audit.c.rest).label("size"),
).where(HAS_CONTENT)
_UPLOADS = select(outbox.c.id).where(outbox.c.tag > "", outbox.c.kind == "file")


def records(store: Store, run_id: str | None, after: int, through: int) -> Iterator[Row]:
    """Those that have content."""
    of_run = [] if run_id is None else [audit.c.run_id == run_id]
    # With two lower bounds, SQLite would start every page from the first.
    span = audit_read.between(after or None, through)
    return audit_read.rows(store, [*span, HAS_CONTENT, *of_run])


def outlines(tx: Tx, seqs: Collection[int]) -> list[Any]:
    """These records and the rest of their requests', in order. Each has a `size` in place of its body."""
    found = tx.run(_OUTLINE.where(audit.c.seq.in_(seqs))).all()
    ids = {row.request_id for row in found} - {None}
    rest = tx.run(_OUTLINE.where(audit.c.request_id.in_(ids), audit.c.seq.not_in(seqs))).all()
    return sorted([*found, *rest], key=lambda row: row.seq)


def numbers_of(tx: Tx, request_ids: Collection[str]) -> dict[int, str]:
    """The request of each record that belongs to one of these."""
    query = select(audit.c.seq, audit.c.request_id).where(audit.c.request_id.in_(request_ids))
    return {row.seq: row.request_id for row in tx.run(query)}


def request_sizes(tx: Tx, ids: Collection[str]) -> dict[str, int]:
    query = select(requests.c.id, func.length(requests.c.state).label("size")).where(requests.c.id.in_(ids))
    return {row.id: row.size for row in tx.run(query)}


def with_content(tx: Tx, seqs: Collection[int]) -> set[int]:
    return set(tx.run(select(audit.c.seq).where(audit.c.seq.in_(seqs), HAS_CONTENT)).scalars())


def blank_records(tx: Tx, blanks: Sequence[Mapping[str, Any]], erasure: int) -> None:
    """Each is the event that takes a record's place."""
    if blanks:
        changes = [{"number": each["seq"], "kind": each["kind"], "rest": rest_of(each)} for each in blanks]
        tx.connection.execute(_BLANK, changes)
        _set_fact(tx, audit_read.LAST_ERASURE, erasure)


def was_erased_on_request(tx: Tx, seq: int) -> bool:
    if (row := audit_write.row_at(tx, seq)) is None or row.salt != NO_SALT:
        return False
    erasure = json.loads(row.body)["data"]["erased_by"]
    kind = tx.run(select(audit.c.kind).where(audit.c.seq == erasure)).scalar()
    return kind != PRUNED


def request_rows(store: Store, run_id: str | None) -> Iterator[Any]:
    query = select(requests.c.id, requests.c.run_id, requests.c.closed, requests.c.due_at, requests.c.state)
    for page in pages(store, requests, query if run_id is None else query.where(requests.c.run_id == run_id)):
        for row in page:
            if is_apart(row.state):
                whole = store.read(partial(whole_state, request_id=row.id, state=row.state))
                row = SimpleNamespace(**{**row._asdict(), "state": whole})
            yield row


def count_requests(tx: Tx) -> int:
    return int(tx.run(select(func.count()).select_from(requests)).scalar_one())


def remove_requests(tx: Tx, ids: Collection[str], *, pruned: bool) -> int:
    """Their lines stay in the outbox, since Slack must still get those hashes."""
    # Waiters keep a cursor on `change`, so it must not fall when the row with the highest goes.
    _set_fact(tx, HIGHEST_ERASED_CHANGE, last_change(tx))
    names = requests.c.id, requests.c.asker, requests.c.run_id, requests.c.key
    card = requests.c.thread_id, requests.c.number
    ended = delete(requests).where(requests.c.id.in_(ids), func.coalesce(requests.c.closed, -1) != -1)
    gone = tx.run(ended.returning(*names, *card)).all()
    remove_content(tx, [row.id for row in gone])
    hashes = [erased_names.of_id(row.id) for row in gone]
    hashes += [erased_names.of_key(row.asker, row.run_id, row.key) for row in gone if row.key is not None]
    hashes += [erased_names.of_row(row.thread_id, row.number) for row in gone if row.number > 0]
    erased_names.add(tx, hashes, pruned=pruned)
    tx.run(delete(outbox).where(outbox.c.request_id.in_([row.id for row in gone]), outbox.c.kind != "line"))
    return len(gone)


def hand_over_card(tx: Tx, lead: Request, heir_id: str) -> None:
    """A shared card that is still to be posted or redrawn now goes by another of its calls."""
    its = outbox.c.thread_id == lead.thread_id, outbox.c.request_id == lead.id
    tx.run(update(outbox).where(*its, outbox.c.kind.in_(["batch", "rebatch"])).values(request_id=heir_id))


def file_rows(store: Store, run_id: str | None) -> Iterator[Any]:
    """Without their bytes."""
    query = select(files.c.run_id, files.c.asker, files.c.sha256, files.c.stored_at)
    for page in pages(store, files, query if run_id is None else query.where(files.c.run_id == run_id)):
        yield from page


def remove_file(tx: Tx, asker: str, run_id: str, sha256: str) -> int:
    """Unless an open request has come to use it."""
    uses = select(requests.c.id).where(requests.c.closed.is_(None), requests.c.asker == asker)
    if tx.run(uses.where(requests.c.run_id == run_id, requests.c.state.contains(sha256)).limit(1)).first():
        return 0
    this = files.c.run_id == run_id, files.c.asker == asker, files.c.sha256 == sha256
    return tx.run(delete(files).where(*this)).rowcount


def claims_held(tx: Tx) -> set[str]:
    """Of the senders that have a call to Slack under way."""
    held = threads.c.claim.is_not(None), threads.c.busy_until > time.time()
    return set(tx.run(select(threads.c.claim).where(*held)).scalars())


def channels(tx: Tx) -> list[str]:
    return list(tx.run(select(threads.c.channel).distinct()).scalars())


def threads_of_run(tx: Tx, run_id: str) -> list[tuple[str, str, bool]]:
    """The channel and root of each, now or before a move, and whether another run shares it."""
    other, names = runs.alias(), [run_id, alias_of(run_id)]
    shared = select(other.c.id).where(other.c.thread_id == threads.c.id, other.c.id.not_in(names)).exists()
    query = select(threads.c.id, threads.c.channel, threads.c.ts, shared.label("shared"))
    found = tx.run(query.where(threads.c.id.in_(select(runs.c.thread_id).where(runs.c.id.in_(names))))).all()
    return [(row.channel, ts, row.shared) for row in found for ts in {row.ts, *roots_left(tx, row.id)} if ts]


def thread_at(tx: Tx, channel: str, root: str) -> str | None:
    """The id of the thread that is under this root, or was before a move."""
    here = select(threads.c.id).where(threads.c.channel == channel)
    moved = here.join(left_roots, left_roots.c.thread_id == threads.c.id).where(left_roots.c.ts == root)
    return tx.run(here.where(threads.c.ts == root)).scalar() or tx.run(moved).scalar()


def request_on_card(tx: Tx, thread_id: str, number: int) -> str | None:
    its = requests.c.thread_id == thread_id, requests.c.number == number
    return tx.run(select(requests.c.id).where(*its)).scalar()


def guarding_ids(tx: Tx) -> set[str]:
    """The people and groups that runs name as their requesters, or as approvers of their erased calls."""
    named = set(tx.run(select(runs.c.requester).distinct()).scalars())
    for stored in tx.run(select(runs.c.deciders).distinct()).scalars():
        policies = (policy for each in read_deciders(stored) for policy in each.policies)
        named.update(name for policy in policies for name in (*policy.approvers, *policy.escalate_to))
    return named - {None}


def has_upload_under_way(tx: Tx, request: Request) -> bool:
    """Slack may have taken the file, and will then show it whatever becomes of its row."""
    if not tx.direct(_UPLOADS).fetchall():  # As is usual. This is asked of every recent request.
        return False
    is_listed = outbox.c.payload.contains(json.dumps(request.id), autoescape=True)
    return tx.run(_UPLOADS.where((outbox.c.request_id == request.id) | is_listed)).first() is not None


def channels_with_copies(tx: Tx, run_id: str) -> dict[str, float]:
    """Where a shared tally or the audit channel may show the run, and from when on."""
    found = tx.run(select(runs.c.channel, runs.c.started_at).where(runs.c.id == run_id)).all()
    is_audit_channel = threads.c.id.startswith(audit_channel.PREFIX)
    audit_channels = tx.run(select(threads.c.channel).where(is_audit_channel)).scalars().all()
    # The day's shared tally may have been posted before the run began.
    since = max(min((row.started_at for row in found), default=0) - _DAY, 0)
    return dict.fromkeys([*(row.channel for row in found), *audit_channels], since) if found else {}


def runless_roots(tx: Tx, channel: str, since: float) -> list[str]:
    """Of the threads that are no run's own, as a daily tally's is. They may list any run's calls."""
    has_run = select(runs.c.id).where(runs.c.thread_id == threads.c.id).exists()
    query = select(threads.c.id, threads.c.ts).where(
        threads.c.channel == channel, threads.c.active_at >= since
    )
    found = tx.run(query.where(~has_run, ~threads.c.id.startswith(audit_channel.PREFIX))).all()
    return [ts for row in found for ts in {row.ts, *roots_left(tx, row.id)} if ts]


def _set_fact(tx: Tx, name: str, value: int) -> None:
    statement = tx.upsert(facts).values(name=name, value=str(value))
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": str(value)}))


# What erasure does with each table. A test fails when a table is missing here.

# `content` erases these, before the sweeps.
CONTENT = [schema.audit, schema.requests, schema.contents, schema.files]
# Only ids, hashes, times and counts, or what the operator configured.
NO_CONTENT = [
    *(schema.facts, schema.threads, schema.leases, schema.paces, schema.turns),
    *(schema.tokens, schema.erased_names, schema.cursors),
    *(schema.left_roots, schema.cut_offs, schema.home_viewers, schema.servers),
    schema.unlisted,  # A list is drawn from the requests that are left.
    schema.inbox,  # It keeps old replies from being applied again.
    *(schema.charges, schema.budget_totals),  # An erasure must free no budget.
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
    if "calls" in (payload := json.loads(row.payload)):  # Only the ids of a list.
        return None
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
    is_taken = row.run_id == selection.run_id or selection.holds(json.loads(row.text), row.run_id, row.asker)
    return "delete" if is_taken else None


def _stop(tx: Tx, scope: Scope, row: Any) -> Fate:
    """A stop goes on stopping, and a lifted one on voiding, without its words."""
    selection, stop = scope.selection, json.loads(row.state)
    if not selection.takes(row.run_id, stop["at"], row.state) or (selection.before and not stop["lifted"]):
        return None
    bare = stop | {"reason": None, "by": {"person": None, "via": None, "operator": ERASED_TEXT}}
    if bare != stop:
        return {"state": json.dumps(bare)}
    return "hide run" if _hides_id(tx, scope, row.asker, row.run_id) else None


def _tally(tx: Tx, scope: Scope, row: Any) -> Fate:
    """Unless all of it is selected, it goes on counting the other calls."""
    selection, tally = scope.selection, json.loads(row.state)
    if selection.text is None and selection.takes(tally["run_id"], tally["updated_at"], row.state):
        return "delete"
    if selection.holds(tally["run_id"], tally["asker"]):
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
    return "hide run" if _hides_id(tx, scope, row.asker, row.id) else None


def _hides_id(tx: Tx, scope: Scope, asker: str, run_id: str) -> bool:
    """Not while the run has a request, which a stop must find by that id."""
    if is_alias(run_id) or not scope.selection.holds(run_id, run_id=run_id, place="the run's name"):
        return False
    requests = schema.requests
    its = select(requests.c.id).where(requests.c.asker == asker, requests.c.run_id == run_id)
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
                hide_id(tx, row.asker, row.id if table is schema.runs else row.run_id)
        count += is_changed
    return count
