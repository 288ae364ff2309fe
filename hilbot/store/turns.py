"""Whose turn it is to call Slack.

While only a few rows wait, the oldest goes first.
With more, each rate limit alternates between two kinds of turn:

- A round turn goes to the next channel, within that to the next asker, and within that to the next thread.
  So all get a share, however much another has queued.
- A quick turn goes to what has only just come, from whoever has sent least. So a quiet run's card, or a
  quiet channel's update, does not wait for a whole round.

Every step is a seek in an index. Only senders read or write the place that a round has reached.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import TextClause, bindparam, select, text

from . import outbox, schema
from .outbox import Lane
from .transaction import Tx

_FEW = 4  # Whatever their order, each of so many goes within five calls.
_NEW_FOR_TURNS = 6
_TURNS_REMEMBERED = 32  # More than that, so that those of failed calls can be given back.
# The lane that each of an asker's round turns tries first. Cards get three of four.
_LANES = (Lane.QUIET, Lane.CARDS, Lane.QUIET, Lane.REST)
_OLDEST = 16  # Enough to pass over those that other replicas are taking.
_ALL_LIMITS = ""


def _seek(column: str, within: str, is_ready: str = "1 = 1") -> TextClause:
    """The first value after `:after` that is ready. It steps from value to value, not from row to row."""
    following = f"(SELECT {column} FROM hilbot_outbox WHERE {within} AND {column} > {{}} ORDER BY 1 LIMIT 1)"
    return text(
        f"WITH RECURSIVE step(value) AS (SELECT {following.format(':after')} "
        f"UNION ALL SELECT {following.format('step.value')} FROM step WHERE value IS NOT NULL) "
        f"SELECT value FROM step WHERE value IS NOT NULL AND {is_ready} LIMIT 1"
    )


def _is_free(thread_id: str) -> str:
    return f"(SELECT busy_until FROM hilbot_threads WHERE id = {thread_id}) <= :now"


def _is_open(limit: str) -> str:
    return f"coalesce((SELECT next_at FROM hilbot_paces WHERE bucket = {limit}), 0) <= :now"


_IS_DUE = "not_before <= :now"
_OF_ASKER = "bucket = :limit AND channel = :channel AND asker = :asker"
_FIRST_ROWS = text(
    f"SELECT thread_id, bucket, {_IS_DUE} AND {_is_open('item.bucket')} AND {_is_free('item.thread_id')} "
    f"FROM hilbot_outbox AS item ORDER BY id LIMIT {_FEW + 1}"
)
_NEXT_LIMIT = _seek("bucket", "1 = 1", _is_open("step.value"))
_NEXT_CHANNEL = _seek("channel", "bucket = :limit")
_NEXT_ASKER = _seek("asker", "bucket = :limit AND channel = :channel")
_NEXT_THREAD = _seek("thread_id", f"{_OF_ASKER} AND lane = :lane AND {_IS_DUE}", _is_free("step.value"))
# A post's limit is its channel's own. The lane is a literal, as a partial index needs.
_OLDEST_QUIET = text(
    f"SELECT thread_id FROM hilbot_outbox AS item WHERE bucket = :limit AND asker = :asker "
    f"AND lane = {Lane.QUIET:d} AND {_IS_DUE} AND {_is_free('item.thread_id')} "
    f"ORDER BY queued_at LIMIT {_OLDEST}"
)
_NEWEST = text(
    f"SELECT id, channel, asker, thread_id, {_is_free('item.thread_id')} FROM hilbot_outbox AS item "
    f"WHERE bucket = :limit AND lane = :lane AND {_IS_DUE} AND queued_at >= :since "
    "ORDER BY queued_at DESC LIMIT 200"
)
_TAKE = (
    select(schema.threads.c.id)
    .where(schema.threads.c.id == bindparam("id"), schema.threads.c.busy_until <= bindparam("now"))
    .with_for_update(skip_locked=True)
)
_NO_SORTING, _SORTING = text("SET LOCAL enable_sort = off"), text("SET LOCAL enable_sort TO DEFAULT")
_LOAD = select(schema.turns.c.state).where(schema.turns.c.name == bindparam("name"))
_SAVE = text(
    "INSERT INTO hilbot_turns (name, state) VALUES (:name, :state) "
    "ON CONFLICT (name) DO UPDATE SET state = excluded.state"
)

Places = dict[str, dict[str, Any]]  # How far each round has got, by the name of what it goes through.


class _Row(NamedTuple):
    id: int
    channel: str
    asker: str
    thread_id: str
    is_free: bool


@dataclass
class Turn:
    """A thread that no other sender can take until this transaction ends."""

    thread_id: str
    limit: str
    places: Places = field(default_factory=dict)
    quick_for: int | None = None  # The row that earned a quick turn.
    is_alone: bool = False  # No other thread has anything waiting.


def next_turn(tx: Tx, now: float) -> Turn | None:
    """None if every thread that waits is leased, not yet due, or blocked by a rate limit."""
    if len(rows := tx.direct(_FIRST_ROWS, now=now).fetchall()) <= _FEW:
        is_alone = len({thread_id for thread_id, _, _ in rows}) == 1
        ready = (Turn(thread_id, limit, is_alone=is_alone) for thread_id, limit, is_ready in rows if is_ready)
        return next((turn for turn in ready if _take(tx, turn, now)), None)
    if tx.connection.dialect.name == "sqlite":
        return _next_turn(tx, now)
    # After a burst, PostgreSQL's statistics still say that the outbox is small, and it would sort it all.
    tx.direct(_NO_SORTING)
    turn = _next_turn(tx, now)
    tx.direct(_SORTING)
    return turn


def _next_turn(tx: Tx, now: float) -> Turn | None:
    for limit in _round(tx, _NEXT_LIMIT, _load(tx, _ALL_LIMITS).get("last"), now=now):
        place = _load(tx, limit)
        for turn in chain(_quick_turns(tx, limit, place, now), _round_turns(tx, limit, place, now)):
            if _take(tx, turn, now):
                turn.places = {_ALL_LIMITS: {"last": limit}, limit: place} | turn.places
                return turn
    return None


def use(tx: Tx, turn: Turn, now: float) -> None:
    """The turn has led to a call."""
    place = turn.places.get(turn.limit, {})
    times = [*place.get("times", ()), now][-_TURNS_REMEMBERED:]
    _move_on(tx, turn, times=times, quick_for=turn.quick_for)


def skip(tx: Tx, turn: Turn) -> None:
    """There was nothing to send after all. The round moves on, and a quick turn is due."""
    _move_on(tx, turn, quick_for=None)


def give_back(tx: Tx, limit: str) -> None:
    """A call failed, so what was new before it still is."""
    if place := _load(tx, limit):
        _save(tx, {limit: place | {"times": place.get("times", [])[:-1], "quick_for": None}})


def _move_on(tx: Tx, turn: Turn, **of_limit: Any) -> None:
    if turn.places:  # A turn among few rows is part of no round.
        _save(tx, turn.places | {turn.limit: turn.places[turn.limit] | of_limit})


def _quick_turns(tx: Tx, limit: str, place: dict[str, Any], now: float) -> Iterator[Turn]:
    is_post, last = outbox.is_post(limit), place.get("quick_for")
    times = place.get("times", ())
    since = times[-_NEW_FOR_TURNS] if len(times) >= _NEW_FOR_TURNS else 0.0
    lane = Lane.QUIET if is_post else Lane.REST
    found = tx.direct(_NEWEST, limit=limit, lane=lane.value, since=since, now=now).fetchall()
    newest = [_Row(*row) for row in found]
    sent = Counter(level for row in newest for level in _levels(row))
    rows = [row for row in newest if row.is_free]
    if last is not None:  # A round turn is due, unless that card still waits behind its thread's lines.
        rows = [row for row in rows if is_post and row.id == last]
    for row in sorted(rows, key=lambda row: [sent[level] for level in _levels(row)]):
        yield Turn(row.thread_id, limit, quick_for=row.id)


def _levels(row: _Row) -> list[tuple[str, ...]]:
    return [(row.channel,), (row.channel, row.asker), (row.channel, row.asker, row.thread_id)]


def _round_turns(tx: Tx, limit: str, of_limit: dict[str, Any], now: float) -> Iterator[Turn]:
    for channel in _round(tx, _NEXT_CHANNEL, of_limit.get("last"), limit=limit):
        channel_name = f"{limit} {channel}"
        for asker in _round(
            tx, _NEXT_ASKER, _load(tx, channel_name).get("last"), limit=limit, channel=channel
        ):
            asker_name = f"{channel_name} {asker}"
            of_asker, within = _load(tx, asker_name), {"limit": limit, "channel": channel, "asker": asker}
            count = of_asker.get("count", 0)
            for lane in _lanes(count):
                for thread_id in _threads(tx, lane, of_asker.get(lane.name), now, **within):
                    places = {
                        limit: of_limit | {"last": channel},
                        channel_name: {"last": asker},
                        asker_name: of_asker | {"count": count + 1, lane.name: thread_id},
                    }
                    yield Turn(thread_id, limit, places)


def _lanes(count: int) -> list[Lane]:
    return list(dict.fromkeys([_LANES[count % len(_LANES)], Lane.QUIET, Lane.CARDS, Lane.REST]))


def _threads(tx: Tx, lane: Lane, last: str | None, now: float, **within: str) -> Iterator[str]:
    if lane is Lane.QUIET:  # Each has one card, so they can go in the order that they came.
        oldest = tx.direct(_OLDEST_QUIET, limit=within["limit"], asker=within["asker"], now=now).fetchall()
        yield from (thread_id for (thread_id,) in oldest)
        if len(oldest) < _OLDEST:
            return
    yield from _round(tx, _NEXT_THREAD, last, lane=lane.value, now=now, **within)


def _round(tx: Tx, seek: TextClause, last: str | None, **within: Any) -> Iterator[str]:
    """Each value once, beginning after `last` and ending with it."""
    seen = set()
    for after in dict.fromkeys([last or "", ""]):
        while rows := tx.direct(seek, after=after, **within).fetchall():
            if (after := rows[0][0]) in seen:
                return
            seen.add(after)
            yield after


def _take(tx: Tx, turn: Turn, now: float) -> bool:
    if not tx.direct(_TAKE, id=turn.thread_id, now=now).fetchall():
        return False
    # A thread may have only rows that this process has set aside.
    return schema.outbox.name not in tx.unreadable or bool(
        outbox.due_in_thread(tx, turn.thread_id, turn.limit, now)
    )


def _load(tx: Tx, name: str) -> dict[str, Any]:
    return next((json.loads(state) for (state,) in tx.direct(_LOAD, name=name).fetchall()), {})


def _save(tx: Tx, places: Places) -> None:
    for name in sorted(places):  # Replicas must lock these rows in one order.
        tx.direct(_SAVE, name=name, state=json.dumps(places[name]))
