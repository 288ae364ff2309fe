"""Keeping tallies, and listing their calls in their threads. A tally has at most one row in the outbox.

An allowed call does nothing here: it is counted afterwards, by a follower of the audit chain.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any

from pydantic import ValidationError

from ..core.audit import canonical
from ..core.request import Request
from ..core.results import Ending
from ..core.tallies import LIST_TITLE, Tally
from ..core.timings import timings
from ..store import audit_write, followers, outbox, rate_limits, requests, tallies, threads
from ..store.database import Database
from ..store.outbox import Item
from ..store.transaction import Tx, UnreadableRow

FOLLOWER = "tallies"
_FAILURES = ("failed", "unknown")
_IN_A_MESSAGE, _IN_A_FILE = 25, 2000  # Calls. More than two messages' worth go in a file.
_SECONDS_APART = 3.0  # Between the messages of one list, so that cards pass them.
_RESTED_SECONDS = 1.1  # A channel whose rate has allowed a post for this long has one more for a card.
_LISTS_AT_EXIT = 5

# How fast tallies may start threads in a channel: the seconds between them, and the burst. A run that keeps
# working has an allowance of its own, as it is the one that someone may want to watch or stop.
_BRIEF_RUNS, _WORKING_RUNS = (300.0, 3), (10.0, 10)
_WORKING_CALLS = 5
_DAY = 86_400


async def follow_calls(database: Database) -> float | None:
    """A job for the scheduler."""
    await _catch_up(database)
    if await database.read(_next_to_list):
        await database.write(_list_next)
        return timings.tick
    return 1.0 if await database.read(tallies.backlogs) else None


async def finish(database: Database) -> None:
    """For a process that is about to exit, as no other may ever run. The next to do so lists any more."""

    def list_some(tx: Tx) -> None:
        for tally_id, *_ in tallies.backlogs(tx)[:_LISTS_AT_EXIT]:
            _list(tx, tally_id)

    await _catch_up(database)
    if await database.read(tallies.backlogs):
        await database.write(list_some)


def of_run(tx: Tx, request: Request) -> Tally:
    asker, run_id = request.asker, request.run_id
    tally_id = _id(request.channel, asker, run_id)
    return tallies.get(tx, tally_id) or Tally(
        id=tally_id,
        asker=asker,
        run_id=run_id,
        channel=request.channel,
        thread_id=request.thread_id,
    )


def count(tx: Tx, tally: Tally, calls: Sequence[Request], *, has_line: bool = False) -> None:
    """`has_line` is for a denial that is posted by itself, and so needs no tally to be seen."""
    thread, unshown = threads.get(tx, tally.thread_id), []
    for call in calls:
        tally.add(call)
        if tally.shown or (has_line and not tally.calls(allowed=True)):
            continue
        if thread.ts is not None or thread.cards or _has_posted_denial(tally) or _may_start_thread(tx, tally):
            _reveal(tx, tally)
        else:
            unshown.append(call)
    for _, (first, *others) in groupby(unshown, _day_of):
        shared = _shared(tx, first)
        for call in (first, *others):
            shared.add(call)
        _changed(tx, shared)
    _changed(tx, tally)


def show(tx: Tx, request: Request) -> None:
    """The run has a card now, so the calls that were allowed before it can be shown in its thread."""
    show_run(tx, request.channel, request.asker, request.run_id)


def show_run(tx: Tx, channel: str, asker: str, run_id: str) -> None:
    tally = tallies.get(tx, _id(channel, asker, run_id))
    if tally and not tally.shown and tally.calls(allowed=True):
        _reveal(tx, tally)
        _changed(tx, tally)


def as_messages(request_ids: Sequence[str]) -> Iterator[Item]:
    for number, start in enumerate(range(0, len(request_ids), _IN_A_MESSAGE)):
        calls = request_ids[start : start + _IN_A_MESSAGE]
        yield Item(
            "list", None, {"calls": calls}, not_before=number and time.time() + number * _SECONDS_APART
        )


def redraw(tx: Tx, channel: str, asker: str, run_id: str) -> None:
    """Something else that the run's tally shows has changed."""
    if tally := tallies.get(tx, _id(channel, asker, run_id)):
        _changed(tx, tally)


def note_shown(tx: Tx, request_ids: Sequence[str], permalink: str) -> None:
    """A call with no card links to the latest tally or list that was posted with it."""
    audit_write.note_calls(tx, [call.opened_seq for call in requests.among(tx, request_ids)], permalink)


def note_drawn(tx: Tx, tally_id: str, version: int | None, ts: str | None = None) -> None:
    """Slack has taken `version`, as a new message if `ts` is given. Its outbox row is gone."""
    if (tally := tallies.get(tx, tally_id)) is None:
        return
    if ts is not None:
        tally.ts = ts
        tallies.save(tx, tally)
    if tally.version != version:
        _enqueue(tx, tally)


def post_anew(tx: Tx, tally_id: str) -> None:
    """Its message is gone, or can no longer be changed."""
    if tally := tallies.get(tx, tally_id):
        tally.ts = None
        _changed(tx, tally)


async def _catch_up(database: Database) -> None:
    is_behind = await database.read(partial(followers.behind, name=FOLLOWER)) > 0
    while is_behind:
        is_behind = await database.write(_count_next_page)


def _count_next_page(tx: Tx) -> bool:
    """Returns whether there may be more at once."""
    records: dict[str, list[Any]] = defaultdict(list)

    def take(record: Any) -> bool:
        if record.request_id and record.type in ("HIL_DECISION", "HIL_EXECUTION"):
            records[record.request_id].append(record)
        return True

    has_more = followers.follow(tx, FOLLOWER, take)
    by_run: dict[tuple[str, str, str], list[Request]] = defaultdict(list)
    for call in requests.without_cards(tx, records):
        by_run[call.channel, call.asker, call.run_id].append(call)
    for calls in by_run.values():
        tally, its = of_run(tx, calls[0]), [(call, record) for call in calls for record in records[call.id]]
        allowed = [_as_allowed(tx, call, record.seq) for call, record in its if record.kind == "allow"]
        failed = sum(record.kind in _FAILURES for _, record in its)
        if allowed or failed:
            tally.failed += failed
            count(tx, tally, [call for call in allowed if call])
        if not (tally.shown or _has_posted_denial(tally)):
            tally = _shared(tx, calls[-1])
        if not tally.version:  # The one that counted them was erased, or is of an earlier day.
            tallies.save(tx, tally)
        tallies.mark_unlisted(tx, tally.id, [call.id for call in calls], time.time())
    return has_more


def _as_allowed(tx: Tx, call: Request, seq: int) -> Request | None:
    """Its approval may have been taken back since."""
    if call.ending and call.ending.outcome == "approved":
        return call
    with suppress(ValidationError, UnreadableRow):  # Its record is damaged or erased.
        if found := audit_write.get(tx, seq):
            cause = {name: found[0].data.get(name) for name in ("source", "rule")}
            ending = Ending.model_validate({"outcome": "approved", "at": call.opened_at, **cause})
            return call.model_copy(update={"ending": ending})
    return None


def _reveal(tx: Tx, tally: Tally) -> None:
    """Its own thread also lists the calls that the daily tally's has listed."""
    tally.shown = True
    tallies.mark_unlisted(tx, tally.id, tallies.calls_of(tx, tally), time.time())


def _next_to_list(tx: Tx) -> str | None:
    """A list waits until its channel has nothing urgent to post, so that it takes no card's turn."""
    now, busy = time.time(), set()
    for tally_id, calls, earliest, latest in tallies.backlogs(tx):
        if now - earliest < timings.run_quiet and calls < _IN_A_FILE:
            continue
        if (tally := tallies.get(tx, tally_id)) is None:
            return str(tally_id)
        # The daily tally never goes quiet, though each of its runs does.
        is_quiet = tally.run_id is None or now - latest >= timings.run_quiet
        if tally.channel not in busy and (
            is_quiet or calls >= _IN_A_FILE or now - earliest >= timings.run_listing
        ):
            is_rested = rate_limits.next_at(tx, f"post:{tally.channel}") <= now - _RESTED_SECONDS
            if is_rested and not outbox.has_urgent_post(tx, tally.channel, now):
                return tally.id
            busy.add(tally.channel)
    return None


def _list_next(tx: Tx) -> None:
    if tally_id := _next_to_list(tx):
        _list(tx, tally_id)


def _list(tx: Tx, tally_id: str) -> None:
    ids = tallies.take_unlisted(tx, tally_id, _IN_A_FILE)
    if tally := tallies.get(tx, tally_id):
        file = Item("file", None, {"calls": ids, "filename": "automatic-calls.txt", "comment": LIST_TITLE})
        items = as_messages(ids) if len(ids) <= 2 * _IN_A_MESSAGE else [file]
        outbox.add(tx, tally.thread_id, tally.channel, *items)


def _changed(tx: Tx, tally: Tally) -> None:
    tally.version += 1
    tallies.save(tx, tally)
    if tally.shown:
        _enqueue(tx, tally)


def _enqueue(tx: Tx, tally: Tally) -> None:
    if not tallies.is_queued(tx, tally):
        outbox.add(
            tx, tally.thread_id, tally.channel, Item(outbox.TALLY_UPDATE if tally.ts else "tally", tally.id)
        )


def _has_posted_denial(tally: Tally) -> bool:
    return any(not count.allowed and count.source == "rule" for count in tally.counts)


def _may_start_thread(tx: Tx, tally: Tally) -> bool:
    calls = sum(count.calls for count in tally.counts)
    if calls == 1:
        return rate_limits.spend(tx, f"brief runs:{tally.channel}", time.time(), *_BRIEF_RUNS)
    is_turn = calls % _WORKING_CALLS == 0
    return is_turn and rate_limits.spend(tx, f"working runs:{tally.channel}", time.time(), *_WORKING_RUNS)


def _shared(tx: Tx, request: Request) -> Tally:
    tally_id = _id(request.channel, _day_of(request))
    return tallies.get(tx, tally_id) or Tally(
        id=tally_id, channel=request.channel, thread_id=threads.add(tx, request.channel, None).id, shown=True
    )


def _day_of(request: Request) -> int:
    return int(request.opened_at // _DAY)


def _id(*parts: str | int) -> str:
    # The colon keeps it apart from any request's id, with which it shares a column in the outbox.
    return "tally:" + hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]
