"""Reading the audit record, a page at a time, so that no query holds a lock or the whole table."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Executable, func, or_, select

from ..core.audit import GENESIS, stamp_of
from ..core.erasure import NO_SALT
from . import contents
from .schema import audit, facts, outbox, requests
from .store import Store
from .transaction import Tx

PAGE = 250
_RECENT = 5000  # Records. More than are written in a few seconds.
LAST_ERASURE = "last_erasure"  # A fact.

Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Extent:
    """The last record's number and hash, and the number of rows, at one instant."""

    seq: int
    hash: str
    rows: int


def extent(tx: Tx) -> Extent:
    rows = select(func.count()).select_from(audit).correlate(None).scalar_subquery()
    last = _fetch(tx, select(audit.c.seq, audit.c.hash, rows).order_by(audit.c.seq.desc()).limit(1))
    return Extent(last[0][0], str(last[0][1]), last[0][2]) if last else Extent(0, GENESIS, 0)


def decided_since(tx: Tx, person_id: str, since: float) -> set[str]:
    """Some of the requests that a person has decided in the last moments. Only the chain's end is read."""
    start = select(func.max(audit.c.seq) - _RECENT).correlate(None).scalar_subquery()
    theirs = matching(people=[person_id], kinds=["HIL_DECISION"], since=stamp_of(since))
    query = select(audit.c.body).where(audit.c.seq > start, audit.c.kind != "refused", *theirs)
    return {json.loads(body).get("request_id") for (body,) in _fetch(tx, query.limit(PAGE))}


def matching(
    *,
    runs: Collection[str] = (),
    people: Collection[str] = (),
    kinds: Collection[str] = (),
    since: str | None = None,
    before: str | None = None,
    after: int | None = None,
) -> list[Condition]:
    wanted = [
        (runs, audit.c.run_id.in_(runs)),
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


def rows(store: Store, conditions: Sequence[Condition]) -> Iterator[Any]:
    # The first page has no lower bound, so that a row slipped in below record 1 is seen.
    query = first = select(audit).where(*conditions).order_by(audit.c.seq).limit(PAGE)
    while page := store.read(partial(_fetch, query=query)):
        yield from page
        query = first.where(audit.c.seq > page[-1].seq)


def has_any(tx: Tx, conditions: Sequence[Condition]) -> bool:
    return tx.run(select(audit.c.seq).where(*conditions).limit(1)).first() is not None


def has_erasures(tx: Tx) -> bool:
    return tx.run(select(facts.c.name).where(facts.c.name == LAST_ERASURE)).first() is not None


def count_erased(tx: Tx, conditions: Sequence[Condition]) -> int:
    query = select(func.count()).where(audit.c.salt == NO_SALT, *conditions)
    return int(tx.run(query).scalar_one()) if has_erasures(tx) else 0


def span(tx: Tx, conditions: Sequence[Condition]) -> range:
    """The numbers from the first match to the last."""
    ((first, last),) = _fetch(tx, select(func.min(audit.c.seq), func.max(audit.c.seq)).where(*conditions))
    return range(0) if first is None else range(first, last + 1)


def kinds(tx: Tx) -> list[str]:
    return sorted(str(row.kind) for row in _fetch(tx, select(audit.c.kind).distinct()))


def request_states(tx: Tx, request_ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """As stored, which is outside the chain. One that cannot be read is left out."""
    found = tx.run(select(requests.c.id, requests.c.state).where(requests.c.id.in_(request_ids)))
    states = {}
    for row in found.all():
        with suppress(ValueError, TypeError):
            states[row.id] = dict(json.loads(contents.whole_state(tx, row.id, row.state)))
    return states


def card_links(tx: Tx, request_ids: Collection[str]) -> dict[str, str | None]:
    return {
        id: state.get("card", {}).get("permalink") for id, state in request_states(tx, request_ids).items()
    }


def unsent(tx: Tx) -> list[int]:
    """The records whose lines are still in the outbox."""
    payloads = tx.run(select(outbox.c.payload).where(outbox.c.kind == "line")).scalars()
    return [json.loads(payload)["seq"] for payload in payloads]


def _fetch(tx: Tx, query: Executable) -> Sequence[Any]:
    driver = tx.connection.connection.driver_connection
    if not isinstance(driver, sqlite3.Connection):
        return tx.run(query).all()
    # SQLite stores bytes that are not UTF-8. They make one bad record, and must not fail the whole page.
    driver.text_factory = partial(str, encoding="utf-8", errors="replace")
    try:
        return tx.run(query).all()
    finally:
        driver.text_factory = str
