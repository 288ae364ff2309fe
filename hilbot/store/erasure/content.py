"""Finding and removing the bulk of the content: audit records, requests and files."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from sqlalchemy import bindparam, delete, func, select, update

from ...core.erasure import NO_SALT, PRUNED
from ...core.request import Request
from .. import audit_channel, audit_read, contents, erased_names
from ..requests import HIGHEST_ERASED_CHANGE, last_change
from ..runs import alias_of, read_deciders
from ..schema import audit, facts, files, left_roots, outbox, requests, runs, threads
from ..store import Store
from ..threads import roots_left
from ..transaction import Tx
from .pages import pages

_DAY = 86_400
_BLANK = (
    update(audit)
    .where(audit.c.seq == bindparam("number"))
    .values(salt=NO_SALT, run_id="", person_id=None, request_id=None, action=None, asker=None)
)
_OUTLINE = select(
    *(audit.c.request_id, audit.c.seq, audit.c.at, audit.c.type, audit.c.kind),
    func.length(audit.c.body).label("size"),
).where(audit.c.salt != NO_SALT)


def records(store: Store, run_id: str | None, after: int, through: int) -> Iterator[Any]:
    """Those that have content."""
    of_run = [] if run_id is None else [audit.c.run_id == run_id]
    # With two lower bounds, SQLite would start every page from the first.
    span = audit_read.between(after or None, through)
    return audit_read.rows(store, [*span, audit.c.salt != NO_SALT, *of_run])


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
    return set(tx.run(select(audit.c.seq).where(audit.c.seq.in_(seqs), audit.c.salt != NO_SALT)).scalars())


def blank_records(tx: Tx, blanks: Sequence[Mapping[str, Any]], erasure: int) -> None:
    """Each has the record's `number`, and its new `body` and `kind`."""
    if blanks:
        tx.connection.execute(_BLANK, blanks)
        _set_fact(tx, audit_read.LAST_ERASURE, erasure)


def was_erased_on_request(tx: Tx, seq: int) -> bool:
    body = tx.run(select(audit.c.body).where(audit.c.seq == seq, audit.c.salt == NO_SALT)).scalar()
    if body is None:
        return False
    kind = tx.run(select(audit.c.kind).where(audit.c.seq == json.loads(body)["data"]["erased_by"])).scalar()
    return kind != PRUNED


def request_rows(store: Store, run_id: str | None) -> Iterator[Any]:
    query = select(requests.c.id, requests.c.run_id, requests.c.closed, requests.c.due_at, requests.c.state)
    for page in pages(store, requests, query if run_id is None else query.where(requests.c.run_id == run_id)):
        for row in page:
            if contents.is_apart(row.state):
                whole = store.read(partial(contents.whole_state, request_id=row.id, state=row.state))
                row = SimpleNamespace(**{**row._asdict(), "state": whole})
            yield row


def count_requests(tx: Tx) -> int:
    return int(tx.run(select(func.count()).select_from(requests)).scalar_one())


def remove_requests(tx: Tx, ids: Collection[str], *, pruned: bool) -> int:
    """Their lines stay in the outbox, since Slack must still get those hashes."""
    # Waiters keep a cursor on `change`, so it must not fall when the row with the highest goes.
    _set_fact(tx, HIGHEST_ERASED_CHANGE, last_change(tx))
    names = requests.c.id, requests.c.owner, requests.c.run_id, requests.c.key
    card = requests.c.thread_id, requests.c.number
    ended = delete(requests).where(requests.c.id.in_(ids), func.coalesce(requests.c.closed, -1) != -1)
    gone = tx.run(ended.returning(*names, *card)).all()
    contents.remove(tx, [row.id for row in gone])
    hashes = [erased_names.of_id(row.id) for row in gone]
    hashes += [erased_names.of_key(row.owner, row.run_id, row.key) for row in gone if row.key is not None]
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
    query = select(files.c.run_id, files.c.owner, files.c.sha256, files.c.stored_at)
    for page in pages(store, files, query if run_id is None else query.where(files.c.run_id == run_id)):
        yield from page


def remove_file(tx: Tx, owner: str, run_id: str, sha256: str) -> int:
    """Unless an open request has come to use it."""
    uses = select(requests.c.id).where(requests.c.closed.is_(None), requests.c.owner == owner)
    if tx.run(uses.where(requests.c.run_id == run_id, requests.c.state.contains(sha256)).limit(1)).first():
        return 0
    this = files.c.run_id == run_id, files.c.owner == owner, files.c.sha256 == sha256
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
    its = outbox.c.thread_id == request.thread_id, outbox.c.request_id == request.id, outbox.c.kind == "file"
    return tx.run(select(outbox.c.id).where(*its, outbox.c.tag.is_not(None))).first() is not None


def channels_with_copies(tx: Tx, run_id: str) -> dict[str, float]:
    """Where a shared tally or the audit channel may show the run, and from when on."""
    found = tx.run(select(runs.c.channel, runs.c.started_at).where(runs.c.id == run_id)).all()
    is_audit_channel = threads.c.id.startswith(audit_channel.PREFIX)
    audit_channels = tx.run(select(threads.c.channel).where(is_audit_channel)).scalars().all()
    # The day's shared tally may have been posted before the run began.
    since = max(min((row.started_at for row in found), default=0) - _DAY, 0)
    return dict.fromkeys([*(row.channel for row in found), *audit_channels], since) if found else {}


def _set_fact(tx: Tx, name: str, value: int) -> None:
    statement = tx.upsert(facts).values(name=name, value=str(value))
    tx.run(statement.on_conflict_do_update(index_elements=["name"], set_={"value": str(value)}))
