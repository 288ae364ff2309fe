"""Keeping tallies, and deciding when Slack hears of them. A tally has at most one row in the outbox."""

import hashlib
import time

from ..core.audit import canonical
from ..core.request import Request
from ..core.tallies import Tally
from ..store import outbox, rate_limits, tallies, threads
from ..store.outbox import Item
from ..store.threads import Thread
from ..store.transaction import Tx

# How fast tallies may start threads in a channel: the seconds between them, and the burst. A run that keeps
# working has an allowance of its own, as it is the one that someone may want to watch or stop.
_BRIEF_RUNS, _WORKING_RUNS = (300.0, 3), (10.0, 10)
_WORKING_CALLS = 5
_DAY = 86_400


def of_run(tx: Tx, request: Request) -> Tally:
    tally_id = _id(request.channel, request.asker, request.run_id)
    place = {"channel": request.channel, "thread_id": request.thread_id}
    return tallies.get(tx, tally_id) or Tally(
        id=tally_id, asker=request.asker, run_id=request.run_id, **place
    )


def count(tx: Tx, tally: Tally, request: Request, thread: Thread, *, has_line: bool) -> None:
    """`has_line` is for a denial that is posted by itself, and so needs no tally to be seen."""
    tally.add(request)
    if not (tally.shown or has_line):
        has_thread = thread.ts is not None or thread.cards > 0 or _has_posted_denial(tally)
        tally.shown = has_thread or _may_start_thread(tx, tally)
        if not tally.shown:
            shared = _shared(tx, request)
            shared.add(request)
            _changed(tx, shared)
    _changed(tx, tally)


def count_failure(tx: Tx, request: Request) -> None:
    tally = of_run(tx, request)
    tally.failed += 1
    _changed(tx, tally)


def show(tx: Tx, request: Request) -> None:
    """The run has a card now, so the calls that were allowed before it can be shown in its thread."""
    tally = of_run(tx, request)
    if not tally.shown and tally.calls(allowed=True):
        tally.shown = True
        _changed(tx, tally)


def redraw(tx: Tx, channel: str, asker: str, run_id: str) -> None:
    """Something else that the run's tally shows has changed."""
    if tally := tallies.get(tx, _id(channel, asker, run_id)):
        _changed(tx, tally)


def note_stopped(tx: Tx, channel: str, asker: str, run_id: str, *, stopped: bool) -> None:
    if tally := tallies.get(tx, _id(channel, asker, run_id)):
        tally.stopped = stopped
        _changed(tx, tally)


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
    tally_id = _id(request.channel, int(request.opened_at // _DAY))
    return tallies.get(tx, tally_id) or Tally(
        id=tally_id, channel=request.channel, thread_id=threads.add(tx, request.channel, None).id, shown=True
    )


def _id(*parts: str | int) -> str:
    # The colon keeps it apart from any request's id, with which it shares a column in the outbox.
    return "tally:" + hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]
