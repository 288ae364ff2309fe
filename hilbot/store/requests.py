"""Queries on requests. One that cannot be read is left out of lists, and raises `UnreadableRow` by itself."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Update,
    bindparam,
    cast,
    delete,
    func,
    insert,
    or_,
    select,
    true,
    union_all,
    update,
)

from ..core.access import Audience
from ..core.kinds import Approval, Content
from ..core.lifecycle import due_at
from ..core.request import Request
from ..core.wire import LARGE, describe, exceeds
from .schema import contents, facts, requests, threads
from .transaction import Tx, UnreadableRow

_AUDIENCE = TypeAdapter(Audience)
_STATES = select(requests.c.id, requests.c.state)
HIGHEST_ERASED_CHANGE = "highest_erased_change"  # A fact.
_CHANGES = union_all(
    select(func.max(requests.c.change).label("change")).correlate(None),
    select(cast(facts.c.value, BigInteger)).where(facts.c.name == HIGHEST_ERASED_CHANGE),
).subquery()
_LAST_CHANGE = select(func.coalesce(func.max(_CHANGES.c.change), 0))
_WITH_GAP = (
    select(requests.c.state, threads.c.gap)
    .join(threads, threads.c.id == requests.c.thread_id)
    .where(requests.c.id == bindparam("id"))
)
_ON_CARDS = _STATES.where(requests.c.number > 0)
_BY_KEY = _STATES.where(*(requests.c[name] == bindparam(name) for name in ("asker", "run_id", "key")))
_INSERT = insert(requests)
_SAVE = update(requests).where(requests.c.id == bindparam("request_id"))
_SAVE_AS_CHANGE = _SAVE.values(change=_LAST_CHANGE.correlate(None).scalar_subquery() + 1)
_CHANGED = (
    select(requests.c.id, requests.c.change, requests.c.state)
    .where(requests.c.change > bindparam("cursor"))
    .order_by(requests.c.change)
    .limit(200)
)
_FIRST_DUE = select(func.min(requests.c.due_at)).where(requests.c.due_at.is_not(None))
_DUE = (
    select(requests.c.id)
    .where(requests.c.due_at <= bindparam("now"))
    .order_by(requests.c.due_at)
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Queue:
    """The open requests that wait for the same people. It differs once any of them has changed."""

    audience: Audience
    key: str  # The audience as it is stored.
    size: int
    last_change: int


def with_gap(tx: Tx, request_id: str) -> tuple[Request | None, bool]:
    """The request, and whether its thread must be read back before anything in it is decided."""
    rows = tx.direct(_WITH_GAP, id=request_id).fetchall()
    return next(((_load(tx, request_id, state), gap is not None) for state, gap in rows), (None, False))


def get(tx: Tx, request_id: str) -> Request | None:
    return with_gap(tx, request_id)[0]


def by_key(tx: Tx, asker: str, run_id: str, key: str) -> Request | None:
    rows = tx.direct(_BY_KEY, asker=asker, run_id=run_id, key=key).fetchall()
    return next((_load(tx, request_id, state) for request_id, state in rows), None)


def open_in(tx: Tx, thread_id: str) -> list[Request]:
    # The coalesce keeps the planner on the thread's index, and off the one for all open requests.
    is_open = func.coalesce(requests.c.closed, -1) == -1
    return _readable(tx, tx.run(_ON_CARDS.where(requests.c.thread_id == thread_id, is_open)))


def newest_in_channel(tx: Tx, channel: str, most: int) -> list[Request]:
    """Of those that are open, and whose card is in Slack."""
    its = select(threads.c.id).where(threads.c.id == requests.c.thread_id, threads.c.channel == channel)
    query = _ON_CARDS.where(requests.c.closed.is_(None), requests.c.audience.is_not(None), its.exists())
    return _readable(tx, tx.run(query.order_by(requests.c.opened_at.desc()).limit(most)))


def for_reply(tx: Tx, thread_id: str, at: float, numbers: list[int]) -> list[Request]:
    open_then = func.coalesce(requests.c.closed, at + 1) > at
    query = _ON_CARDS.where(requests.c.thread_id == thread_id, or_(open_then, requests.c.number.in_(numbers)))
    # None may be left out, or a reply that was meant for it could decide another.
    return [_load(tx, row.id, row.state) for row in tx.run(query).all()]


def all_open(tx: Tx) -> list[Request]:
    return sorted(_where(tx, requests.c.closed.is_(None)), key=lambda request: request.opened_at)


def queues(tx: Tx) -> list[Queue]:
    """The open requests whose cards are in Slack, by whom they wait for."""
    query = select(requests.c.audience, func.count().label("size"), func.max(requests.c.change).label("last"))
    query = query.where(requests.c.closed.is_(None), requests.c.audience.is_not(None))
    rows = tx.run(
        tx.skip_set_aside(query, requests).group_by(requests.c.audience).order_by(requests.c.audience)
    )
    return [Queue(_AUDIENCE.validate_json(row.audience), row.audience, row.size, row.last) for row in rows]


def most_pressing(tx: Tx, queues: Collection[Queue], skip: int, limit: int) -> list[Request]:
    """The soonest deadline first, and then the oldest."""
    theirs = requests.c.audience.in_([queue.key for queue in queues])
    query = tx.skip_set_aside(select(requests.c.id).where(requests.c.closed.is_(None), theirs), requests)
    order = requests.c.deadline.nulls_last(), requests.c.opened_at, requests.c.id
    ids = tx.run(query.order_by(*order).offset(skip).limit(limit)).scalars().all()
    return sorted(among(tx, ids), key=lambda request: ids.index(request.id))


def oldest_opening(tx: Tx) -> float | None:
    """When the oldest open request was opened."""
    query = select(func.min(requests.c.opened_at)).where(requests.c.closed.is_(None))
    oldest: float | None = tx.run(query).scalar()
    return oldest


def open_ids(tx: Tx, askers: Collection[str], limit: int) -> list[str]:
    if not askers:
        return []
    query = select(requests.c.id).where(requests.c.closed.is_(None), requests.c.asker.in_(askers))
    return list(tx.run(tx.skip_set_aside(query, requests).limit(limit)).scalars())


def ids_starting_with(tx: Tx, start: str) -> list[str]:
    """At most two, which is enough to tell whether it names one request."""
    starts_so = func.substr(requests.c.id, 1, len(start)) == start
    return list(tx.run(select(requests.c.id).where(starts_so).limit(2)).scalars())


def unused(tx: Tx) -> list[Request]:
    """The approvals that await their claim, oldest first."""
    return _readable(tx, tx.run(_STATES.where(requests.c.unused == true()).order_by(requests.c.opened_at)))


def among(tx: Tx, ids: Iterable[str]) -> list[Request]:
    return _where(tx, requests.c.id.in_(ids))


def without_cards(tx: Tx, ids: Iterable[str]) -> list[Request]:
    """In the order in which they were made."""
    found = _where(tx, requests.c.id.in_(list(ids)), requests.c.number < 0)
    return sorted(found, key=lambda request: request.opened_seq)


def open_of(tx: Tx, asker: str, run_id: str) -> list[Request]:
    """An empty asker or run id stands for all."""
    return sorted(_where(tx, *_open_in_scope(asker, run_id)), key=lambda request: request.opened_seq)


def some_open_ids(tx: Tx, asker: str, run_id: str, limit: int) -> list[str]:
    query = select(requests.c.id).where(*_open_in_scope(asker, run_id))
    return list(tx.run(tx.skip_set_aside(query, requests).limit(limit)).scalars())


def waiting_threads(tx: Tx, asker: str, run_id: str) -> list[str]:
    """The ids of those that have an open request, the longest waiting first."""
    query = select(requests.c.thread_id).where(*_open_in_scope(asker, run_id)).group_by(requests.c.thread_id)
    return list(tx.run(query.order_by(func.min(requests.c.opened_at))).scalars())


def _open_in_scope(asker: str, run_id: str) -> list[ColumnElement[bool]]:
    named = (requests.c.asker, asker), (requests.c.run_id, run_id)
    return [requests.c.closed.is_(None), *(column == name for column, name in named if name)]


def sample_of_run(tx: Tx, asker: str, run_id: str) -> list[Request]:
    """The run's latest cards, or if it has had none, its latest calls."""
    latest = _STATES.where(requests.c.asker == asker, requests.c.run_id == run_id).limit(200)
    latest = latest.order_by(requests.c.closed.desc().nulls_first())
    return _readable(tx, tx.run(latest.where(requests.c.number > 0))) or _readable(tx, tx.run(latest))


def page(
    tx: Tx,
    asker: str,
    *,
    ended: bool,
    run_id: str | None,
    key: str | None,
    after: tuple[float, str],
    limit: int,
) -> tuple[tuple[float, str] | None, list[Request]]:
    """Where the next page starts, and this one. Ended requests come in the order in which they ended."""
    closed, (since, last_id) = requests.c.closed, after
    query = _STATES.add_columns(closed).where(requests.c.asker == asker)
    if ended:
        query = query.where(closed >= since, or_(closed > since, requests.c.id > last_id)).order_by(closed)
    else:
        query = query.where(closed.is_(None), requests.c.id > last_id)
    for column, wanted in ((requests.c.run_id, run_id), (requests.c.key, key)):
        query = query if wanted is None else query.where(column == wanted)
    rows = tx.run(query.order_by(requests.c.id).limit(limit + 1)).all()
    more = (rows[limit - 1].closed or 0, rows[limit - 1].id) if len(rows) > limit else None
    return more, _readable(tx, rows[:limit])


def count_open(tx: Tx, asker: str | None = None) -> int:
    query = select(func.count()).where(requests.c.closed.is_(None))
    return int(tx.run(query if asker is None else query.where(requests.c.asker == asker)).scalar_one())


def due(tx: Tx, now: float, most: int = 200) -> list[str]:
    return list(tx.run(tx.skip_set_aside(_DUE, requests), now=now, most=most).scalars())


def first_due(tx: Tx) -> float | None:
    return tx.run(tx.skip_set_aside(_FIRST_DUE, requests)).scalar()


def add(tx: Tx, request: Request) -> None:
    fixed = {name: getattr(request, name) for name in ("id", "asker", "run_id", "thread_id", "opened_at")}
    # The column is unique in a thread, so those with no card count downwards.
    number = request.number if request.has_card else -request.opened_seq
    tx.direct(_INSERT, change=0, number=number, **fixed, **_columns(tx, request))


def save(tx: Tx, request: Request, *, announce: bool = False) -> None:
    """`announce` has lists learn of the change, and wakes the request's agent."""
    _update(tx, _SAVE_AS_CHANGE if announce else _SAVE, request)
    if announce:
        tx.changed.append(request)


def save_as_shown(tx: Tx, request: Request) -> None:
    """Lists follow the changes, and must learn of its card. Its agent need not be woken for that."""
    _update(tx, _SAVE_AS_CHANGE, request)


def _update(tx: Tx, statement: Update, request: Request) -> None:
    tx.direct(statement, request_id=request.id, **_columns(tx, request))


def last_change(tx: Tx) -> int:
    return int(tx.run(_LAST_CHANGE).scalar_one())


def changed_since(tx: Tx, cursor: int, lease: str | None = None) -> tuple[int, list[Request]]:
    """A page of announced requests, and the cursor after it."""
    found: list[Request] = []
    while not found and (rows := tx.run(_CHANGED, cursor=cursor).all()):
        cursor = rows[-1].change
        # A search of the text spares parsing the many states that belong to other leases.
        mark = "" if lease is None else lease.rpartition(":")[2]
        parsed = _readable(tx, (row for row in rows if mark in row.state))
        found = [request for request in parsed if lease is None or lease in request.leases]
    return cursor, found


def of_lease(tx: Tx, lease: str, limit: int) -> list[Request]:
    """Some of the open requests that depend on the lease."""
    return _readable(
        tx, tx.run(tx.skip_set_aside(_STATES, requests).where(requests.c.lease == lease).limit(limit))
    )


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Request]:
    return _readable(tx, tx.run(_STATES.where(*conditions)))


def _readable(tx: Tx, rows: Iterable[Any]) -> list[Request]:
    found = []
    for row in rows:
        with suppress(UnreadableRow):
            found.append(_load(tx, row.id, row.state))
    return found


def _load(tx: Tx, request_id: str, state: str) -> Request:
    try:
        return load_state(tx, request_id, state)
    except ValidationError as error:
        raise tx.set_aside(requests, request_id, describe(error)) from None


def _columns(tx: Tx, request: Request) -> dict[str, Any]:
    depends_on_asker = request.is_open and request.key is None and request.leases
    is_listed = request.is_open and request.card.first_shown is not None
    audience = (
        _AUDIENCE.dump_json(Audience.of(request), exclude_defaults=True).decode() if is_listed else None
    )
    return {
        "audience": audience,
        "key": request.key,
        "closed": request.closed,
        "deadline": request.deadline,
        "unused": request.awaits_claim or None,
        "due_at": due_at(request),
        "lease": request.leases[0] if depends_on_asker else None,
        "state": dump_state(tx, request),
    }


# Large content. It is written once, beside its request's row, which is rewritten at every change.

_MARK = '{"packed":'  # How a state starts if its content is here.
_KINDS = {kind.model_fields["kind"].default: kind for kind in get_args(get_args(Content)[0])}
_STAND_IN = {"kind": "question", "prompt": "-"}


def remove_content(tx: Tx, request_ids: Collection[str]) -> None:
    tx.run(delete(contents).where(contents.c.request_id.in_(request_ids)))


def is_apart(state: str) -> bool:
    return state.startswith(_MARK)


def dump_state(tx: Tx, request: Request) -> str:
    """The JSON for the request's row. Large content is left out, and stored here if it is not yet."""
    content = request.content
    rest = request.model_dump(mode="json", exclude={"content"}, exclude_defaults=True)
    if content.has_card_for_each_revision or not exceeds(content, LARGE):  # A review's content changes.
        return to_json({"content": _brief(content), **rest}).decode()
    if not tx.run(select(contents.c.request_id).where(contents.c.request_id == request.id)).first():
        tx.run(contents.insert(), request_id=request.id, content=content.model_dump_json())
    return to_json({"packed": {"kind": content.kind}, **rest}).decode()


def _brief(content: Content) -> object:
    """Most requests are approvals, with most of their fields unused."""
    if not isinstance(content, Approval):
        return content
    return {"kind": content.kind, **content.model_dump(mode="json", exclude_defaults=True)}


def load_state(tx: Tx, request_id: str, state: str) -> Request:
    """Raises `ValidationError`."""
    if not is_apart(state) or (text := _text(tx, request_id)) is None:
        return Request.model_validate_json(state)
    try:
        fields = json.loads(state)
        content = _KINDS[fields.pop("packed")["kind"]].from_stored(text)
    except (ValueError, LookupError, TypeError):  # It is damaged, and this says how.
        return Request.model_validate_json(state)
    request = Request.model_validate_json(json.dumps(fields | {"content": _STAND_IN}))
    request.content = content
    return request


def whole_state(tx: Tx, request_id: str, state: str) -> str:
    """The state's JSON with its content in it, for those who read it as text."""
    if is_apart(state) and (text := _text(tx, request_id)) is not None:
        return f'{{"content":{text},{state[1:]}'
    return state


def _text(tx: Tx, request_id: str) -> str | None:
    text: str | None = tx.run(select(contents.c.content).where(contents.c.request_id == request_id)).scalar()
    return text
