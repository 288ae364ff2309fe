"""Reading the audit record, a page at a time, so that no query holds a lock or the whole table."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Executable, Select, func, or_, select
from sqlalchemy.exc import OperationalError

from ..core.audit import GENESIS, AuditEvent, stamp_of
from ..core.errors import InvalidRequest
from .audit_rows import IS_ERASED, WHOLE, Row, as_bytes, read
from .schema import audit, facts, outbox, requests
from .store import Store
from .transaction import Tx

PAGE = 250
_RECENT = 5000  # Records. More than are written in a few seconds.
LAST_ERASURE = "last_erasure"  # A fact.

T = TypeVar("T")
Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Extent:
    """The last record's number and hash, and the number of rows, at one instant."""

    seq: int
    hash: str
    rows: int


def extent(tx: Tx) -> Extent:
    rows = select(func.count()).select_from(audit).correlate(None).scalar_subquery()
    last = _fetch(tx, select(audit.c.seq, as_bytes("hash"), rows).order_by(audit.c.seq.desc()).limit(1))
    return Extent(last[0][0], (last[0][1] or b"").hex(), last[0][2]) if last else Extent(0, GENESIS, 0)


def decided_since(tx: Tx, person_id: str, since: float) -> set[str]:
    """Some of the requests that a person has decided in the last moments. Only the chain's end is read."""
    start = select(func.max(audit.c.seq) - _RECENT).correlate(None).scalar_subquery()
    theirs = matching(people=[person_id], kinds=["HIL_DECISION"], since=stamp_of(since))
    query = select(audit.c.request_id).where(audit.c.seq > start, audit.c.kind != "refused", *theirs)
    return {request_id for (request_id,) in _fetch(tx, query.limit(PAGE))}


def matching(
    *,
    runs: Collection[str] = (),
    askers: Collection[str] = (),
    people: Collection[str] = (),
    kinds: Collection[str] = (),
    since: str | None = None,
    before: str | None = None,
    after: int | None = None,
) -> list[Condition]:
    wanted = [
        (runs, audit.c.run_id.in_(runs)),
        (askers, audit.c.asker.in_(askers)),
        (people, audit.c.person_id.in_(people)),
        (kinds, or_(audit.c.kind.in_(kinds), audit.c.type.in_(kinds))),
        (since, audit.c.at >= (since or "")),
        (before, audit.c.at < (before or "")),
        (after, audit.c.seq > (after or 0)),
    ]
    return [condition for given, condition in wanted if given]


def between(after: int | None, through: int) -> list[Condition]:
    return [audit.c.seq <= through] + ([] if after is None else [audit.c.seq > after])


def with_a_person() -> list[Condition]:
    return [audit.c.person_id.is_not(None)]


def with_action(actions: Collection[str]) -> list[Condition]:
    return [audit.c.action.in_(actions)]


def numbered(seqs: Collection[int]) -> list[Condition]:
    if seqs and max(seqs) - min(seqs) + 1 == len(set(seqs)):  # A range is quicker to send and to read.
        return [audit.c.seq.between(min(seqs), max(seqs))]
    return [audit.c.seq.in_(seqs)]


def rows(store: Store, conditions: Sequence[Condition]) -> Iterator[Row]:
    return map(read, _paged(store, WHOLE.where(*conditions)))


def numbers(store: Store, conditions: Sequence[Condition]) -> Iterator[int]:
    return (seq for (seq,) in _paged(store, select(audit.c.seq).where(*conditions)))


def _paged(store: Store, query: "Select[Any]") -> Iterator[Any]:
    # The first page has no lower bound, so that a row slipped in below record 1 is seen.
    query = first = query.order_by(audit.c.seq).limit(size := PAGE)
    while page := store.read(partial(_fetch, query=query)):
        yield from page
        if len(page) < size:
            return
        query = first.where(audit.c.seq > page[-1].seq)


def in_pages(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, PAGE)):
        yield page


def at(tx: Tx, seqs: Collection[int]) -> list[Row]:
    queries = (WHOLE.where(*numbered(page)).order_by(audit.c.seq) for page in in_pages(sorted(seqs)))
    return [read(row) for query in queries for row in _fetch(tx, query)]


def of_requests(tx: Tx, ids: Collection[str], but: Collection[int]) -> list[Row]:
    """In no order."""
    query = WHOLE.where(audit.c.request_id.in_(ids), ~numbered(but)[0])
    return list(map(read, _fetch(tx, query))) if ids else []


def read_event(body: str) -> AuditEvent | None:
    try:
        return AuditEvent.model_validate_json(body)
    except ValueError:
        pass
    try:
        return AuditEvent.model_validate(json.loads(body))  # Only this parser takes a lone surrogate.
    except (ValueError, RecursionError):
        return None


def actions(tx: Tx) -> list[str]:
    """Each once. This hops through the index, where DISTINCT would read all of it."""
    lowest = select(func.min(audit.c.action).label("action")).where(audit.c.action.is_not(None))
    found = lowest.cte("found", recursive=True)
    following = lowest.where(audit.c.action > found.c.action).correlate(found).scalar_subquery()
    found = found.union_all(select(following).where(found.c.action.is_not(None)))
    return [str(action) for (action,) in _fetch(tx, select(found)) if action is not None]


def run_starting_with(tx: Tx, start: str) -> str | None:
    """The one recorded run whose id starts so. Raises `InvalidRequest` if there are several."""
    query = select(audit.c.run_id).where(func.substr(audit.c.run_id, 1, len(start)) == start)
    found = sorted(str(run) for (run,) in _fetch(tx, query.distinct().limit(2)))
    if len(found) > 1:
        raise InvalidRequest(
            f"Several runs' ids start with {start!r}, such as {found[0]!r} and {found[1]!r}. Give more of it."
        )
    return found[0] if found else None


def latest_of_runs(tx: Tx, since: str) -> dict[tuple[str, str], int]:
    """By asker and run, the last record about a request. Only the chain's end is read."""
    older = select(audit.c.seq).where(audit.c.at < since).order_by(audit.c.seq.desc()).limit(1)
    recent = select(audit.c.asker, audit.c.run_id, audit.c.seq, audit.c.request_id)
    found = _fetch(tx, recent.where(audit.c.seq > (tx.run(older).scalar() or 0)).order_by(audit.c.seq))
    return {(asker, run): seq for asker, run, seq, request in found if request}


def runs_after(tx: Tx, seq: int, asker: str) -> list[tuple[str, str]]:
    """The asker and id of each run with a later record. With no `asker`, those of every asker."""
    found = _fetch(tx, select(audit.c.asker, audit.c.run_id).where(audit.c.seq > seq).distinct())
    return [(name, run_id) for name, run_id in found if name and run_id and asker in ("", name)]


def latest_link(tx: Tx, asker: str, run_id: str) -> str | None:
    linked = audit.c.run_id == run_id, audit.c.asker == asker, audit.c.permalink.is_not(None)
    return tx.run(select(audit.c.permalink).where(*linked).order_by(audit.c.seq.desc()).limit(1)).scalar()


def openings_after(tx: Tx, seq: int, run_id: str, holding: str) -> list[Row]:
    """The run's openings that hold this text, among the records soon after `seq`."""
    soon = audit.c.run_id == run_id, audit.c.type == "HIL_REQUEST", *between(seq, seq + _RECENT)
    query = WHOLE.where(*soon, audit.c.rest.contains(holding, autoescape=True))
    return list(map(read, _fetch(tx, query.order_by(audit.c.seq).limit(PAGE))))


def last_erased(tx: Tx) -> int:
    return tx.run(select(func.max(audit.c.seq)).where(IS_ERASED)).scalar() or 0


def has_any(tx: Tx, conditions: Sequence[Condition]) -> bool:
    return tx.run(select(audit.c.seq).where(*conditions).limit(1)).first() is not None


def has_erasures(tx: Tx) -> bool:
    return tx.run(select(facts.c.name).where(facts.c.name == LAST_ERASURE)).first() is not None


def count_erased(tx: Tx, conditions: Sequence[Condition]) -> int:
    query = select(func.count()).where(IS_ERASED, *conditions)
    return int(tx.run(query).scalar_one()) if has_erasures(tx) else 0


def span(tx: Tx, conditions: Sequence[Condition]) -> range:
    """The numbers from the first match to the last."""
    ((first, last),) = _fetch(tx, select(func.min(audit.c.seq), func.max(audit.c.seq)).where(*conditions))
    return range(0) if first is None else range(first, last + 1)


def kinds(tx: Tx) -> list[str]:
    return sorted(str(row.kind) for row in _fetch(tx, select(audit.c.kind).distinct()))


def stored_titles(tx: Tx, request_ids: Collection[str]) -> dict[str, str]:
    """From the requests' own rows, which are outside the chain. One that cannot be read is left out."""
    titles = {}
    for row in tx.run(select(requests.c.id, requests.c.state).where(requests.c.id.in_(request_ids))).all():
        with suppress(ValueError, TypeError):
            if title := dict(json.loads(row.state)).get("title"):
                titles[row.id] = str(title)
    return titles


def card_links(tx: Tx, request_ids: Collection[str]) -> dict[str, str]:
    its = audit.c.request_id.in_(request_ids), audit.c.type == "HIL_REQUEST"
    found = _fetch(tx, select(audit.c.request_id, audit.c.permalink).where(*its))
    return {id: link for id, link in found if isinstance(link, str)}


def unsent(tx: Tx) -> list[int]:
    """The records whose lines are still in the outbox."""
    payloads = tx.run(select(outbox.c.payload).where(outbox.c.kind == "line")).scalars()
    return [json.loads(payload)["seq"] for payload in payloads]


def _fetch(tx: Tx, query: Executable) -> Sequence[Any]:
    try:
        return tx.run(query).all()
    except OperationalError as error:
        if "Could not decode" not in str(error.orig):
            raise
    # SQLite stores bytes that are not UTF-8. They make one bad record, and must not fail the whole page.
    driver: Any = tx.connection.connection.driver_connection
    driver.text_factory = partial(str, encoding="utf-8", errors="replace")
    try:
        return tx.run(query).all()
    finally:
        driver.text_factory = str
