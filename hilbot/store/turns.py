"""Whose turn it is to call Slack.

Each rate limit, or bucket, alternates between two kinds of turn:

- A round turn goes to the next channel, within that to the next asker, and within that to the next thread.
  So all get a share, however much another has queued.
- A quick turn goes to what has only just come, from whoever has sent least. So a quiet run's card, or a
  quiet channel's redraw, does not wait for a whole round.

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

_NEW_FOR_TURNS = 6
_TURNS_REMEMBERED = 32  # More than that, so that those of failed calls can be given back.
# The lane that each of an asker's round turns tries first. Cards get three of four.
_LANES = (Lane.QUIET, Lane.CARDS, Lane.QUIET, Lane.REST)
_OLDEST = 16  # Enough to pass over those that other replicas are taking.
_ALL_BUCKETS = ""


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


_OF_ASKER = "bucket = :bucket AND channel = :channel AND asker = :asker"
_IS_OPEN = "coalesce((SELECT next_at FROM hilbot_paces WHERE bucket = step.value), 0) <= :now"
_NEXT_BUCKET = _seek("bucket", "1 = 1", _IS_OPEN)
_NEXT_CHANNEL = _seek("channel", "bucket = :bucket")
_NEXT_ASKER = _seek("asker", "bucket = :bucket AND channel = :channel")
_NEXT_THREAD = _seek("thread_id", f"{_OF_ASKER} AND lane = :lane", _is_free("step.value"))
# A post's bucket is its channel's own. The lane is a literal, as a partial index needs.
_OLDEST_QUIET = text(
    f"SELECT thread_id FROM hilbot_outbox AS item WHERE bucket = :bucket AND asker = :asker "
    f"AND lane = {Lane.QUIET:d} AND {_is_free('item.thread_id')} ORDER BY rank LIMIT {_OLDEST}"
)
_NEWEST = text(
    f"SELECT id, channel, asker, thread_id, {_is_free('item.thread_id')} FROM hilbot_outbox AS item "
    "WHERE bucket = :bucket AND lane = :lane AND rank >= :since ORDER BY rank DESC LIMIT 200"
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
    bucket: str
    places: Places = field(default_factory=dict)
    quick_for: int | None = None  # The row that earned a quick turn.


def next_turn(tx: Tx, now: float) -> Turn | None:
    """None if every thread that waits is held by a sender, or blocked by a rate limit."""
    if tx.connection.dialect.name == "sqlite":
        return _next_turn(tx, now)
    # After a burst, PostgreSQL's statistics still say that the outbox is small, and it would sort it all.
    tx.direct(_NO_SORTING)
    turn = _next_turn(tx, now)
    tx.direct(_SORTING)
    return turn


def _next_turn(tx: Tx, now: float) -> Turn | None:
    for bucket in _round(tx, _NEXT_BUCKET, _load(tx, _ALL_BUCKETS).get("last"), now=now):
        place = _load(tx, bucket)
        for turn in chain(_quick_turns(tx, bucket, place, now), _round_turns(tx, bucket, place, now)):
            if _take(tx, turn, now):
                turn.places = {_ALL_BUCKETS: {"last": bucket}, bucket: place} | turn.places
                return turn
    return None


def use(tx: Tx, turn: Turn, now: float) -> None:
    """The turn has led to a call."""
    place = turn.places[turn.bucket]
    times = [*place.get("times", ()), now][-_TURNS_REMEMBERED:]
    _move_on(tx, turn, times=times, quick_for=turn.quick_for)


def skip(tx: Tx, turn: Turn) -> None:
    """There was nothing to send after all. The round moves on, and a quick turn is due."""
    _move_on(tx, turn, quick_for=None)


def give_back(tx: Tx, bucket: str) -> None:
    """A call failed, so what was new before it still is."""
    if place := _load(tx, bucket):
        _save(tx, {bucket: place | {"times": place.get("times", [])[:-1], "quick_for": None}})


def _move_on(tx: Tx, turn: Turn, **of_bucket: Any) -> None:
    places = turn.places | {turn.bucket: turn.places[turn.bucket] | of_bucket}
    # A held post and an upload have buckets of their own, which must leave nothing behind.
    _save(tx, places if outbox.is_rate_limit(turn.bucket) else {_ALL_BUCKETS: places[_ALL_BUCKETS]})


def _quick_turns(tx: Tx, bucket: str, place: dict[str, Any], now: float) -> Iterator[Turn]:
    is_post, last = outbox.is_post(bucket), place.get("quick_for")
    times = place.get("times", ())
    since = times[-_NEW_FOR_TURNS] if len(times) >= _NEW_FOR_TURNS else 0.0
    lane = Lane.QUIET if is_post else Lane.REST
    found = tx.direct(_NEWEST, bucket=bucket, lane=lane.value, since=since, now=now).fetchall()
    newest = [_Row(*row) for row in found]
    sent = Counter(level for row in newest for level in _levels(row))
    rows = [row for row in newest if row.is_free]
    if last is not None:  # A round turn is due, unless that card still waits behind its thread's lines.
        rows = [row for row in rows if is_post and row.id == last]
    for row in sorted(rows, key=lambda row: [sent[level] for level in _levels(row)]):
        yield Turn(row.thread_id, bucket, quick_for=row.id)


def _levels(row: _Row) -> list[tuple[str, ...]]:
    return [(row.channel,), (row.channel, row.asker), (row.channel, row.asker, row.thread_id)]


def _round_turns(tx: Tx, bucket: str, of_bucket: dict[str, Any], now: float) -> Iterator[Turn]:
    for channel in _round(tx, _NEXT_CHANNEL, of_bucket.get("last"), bucket=bucket):
        channel_name = f"{bucket} {channel}"
        for asker in _round(
            tx, _NEXT_ASKER, _load(tx, channel_name).get("last"), bucket=bucket, channel=channel
        ):
            asker_name = f"{channel_name} {asker}"
            of_asker, within = _load(tx, asker_name), {"bucket": bucket, "channel": channel, "asker": asker}
            count = of_asker.get("count", 0)
            for lane in _lanes(count):
                for thread_id in _threads(tx, lane, of_asker.get(lane.name), now, **within):
                    places = {
                        bucket: of_bucket | {"last": channel},
                        channel_name: {"last": asker},
                        asker_name: of_asker | {"count": count + 1, lane.name: thread_id},
                    }
                    yield Turn(thread_id, bucket, places)


def _lanes(count: int) -> list[Lane]:
    return list(dict.fromkeys([_LANES[count % len(_LANES)], Lane.QUIET, Lane.CARDS, Lane.REST]))


def _threads(tx: Tx, lane: Lane, last: str | None, now: float, **within: str) -> Iterator[str]:
    if lane is Lane.QUIET:  # Each has one card, so they can go in the order that they came.
        oldest = tx.direct(_OLDEST_QUIET, bucket=within["bucket"], asker=within["asker"], now=now).fetchall()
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
    return schema.outbox.name not in tx.unreadable or bool(outbox.in_thread(tx, turn.thread_id, turn.bucket))


def _load(tx: Tx, name: str) -> dict[str, Any]:
    return next((json.loads(state) for (state,) in tx.direct(_LOAD, name=name).fetchall()), {})


def _save(tx: Tx, places: Places) -> None:
    for name in sorted(places):  # Replicas must lock these rows in one order.
        tx.direct(_SAVE, name=name, state=json.dumps(places[name]))
