"""What becomes of a job that Slack did not take: when a post is retried, worked around or given up."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...core import lifecycle
from ...core.change import Change
from ...core.request import Request
from ...store import outbox, rate_limits, requests, threads, turns
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import commit, tallies
from . import files, receipts
from .jobs import Job, has_lease, release

_LONGEST_PAUSE = 15.0
_BROKEN_PAUSE = 60.0
_UPLOAD_TRIES = 4
_CHANGES = (*outbox.UPDATES, "delete")  # Of a message that is in Slack already.

Cause = Literal[
    "rate_limited",  # The job's own rate limit is used up.
    "transient",
    "bad_content",
    "message_gone",
    "cannot_update",
    "thread_closed",
    "refused",  # Anything else, which somebody has to fix.
]


@dataclass(frozen=True)
class Failure:
    cause: Cause
    error: str  # Slack's word for it.
    advice: str
    uncertain: bool = False  # The call may have taken effect.
    retry_after: float | None = None
    as_messages: Sequence[dict[str, Any]] = ()  # A file's text, for when it cannot be uploaded.
    is_whole: bool = True  # False if those messages only say that the file is missing.
    explanation: str = ""  # What Slack said beyond its one word.


def settle_failure(tx: Tx, job: Job, failure: Failure, now: float) -> None:
    limit_pause = failure.retry_after if failure.cause == "rate_limited" else None
    is_ours = has_lease(tx, job)
    if limit_pause is not None:
        rate_limits.pause(tx, job.first.limit, time.time() + limit_pause)
    if not is_ours:  # The rows are another sender's now, which may have posted under their tag.
        if job.live and job.first.is_update and failure.uncertain:
            job.live.update_again(tx)
        return
    if job.first.tried_at is None and not failure.uncertain:
        outbox.change(tx, job.items, tag=None, tried_at=None)
    if failure.cause in ("rate_limited", "transient"):
        turns.give_back(tx, job.first.limit)
    failures = job.thread.failures + 1
    if limit_pause is not None:
        release(tx, job, failures=job.thread.failures)
    elif job.first.kind == "file" and failures >= _UPLOAD_TRIES and failure.retry_after is None:
        # Uploads go to another host, which a proxy may block for good.
        _work_around(tx, job, failure, now)
        release(tx, job)
    elif failure.cause == "transient":
        _try_again_soon(tx, job, failure, failures)
    elif _work_around(tx, job, failure, now):
        release(tx, job)
    elif job.first.kind in _CHANGES and _unseen(tx, job):  # It says nothing of whether a card can be posted.
        _try_again_soon(tx, job, failure, failures)
    else:
        _give_up_on_unseen(tx, job, failure, now)
        release(tx, job, until=time.time() + _BROKEN_PAUSE, failures=failures, broken=True)


def _try_again_soon(tx: Tx, job: Job, failure: Failure, failures: int) -> None:
    if job.first.kind in _CHANGES and outbox.count(tx, job.thread.id) > len(job.items):
        # The fault may be this one message's, so the rest of the thread goes first.
        outbox.remove(tx, job.items)
        outbox.add(tx, job.thread.id, job.thread.channel, job.first)
    pause = failure.retry_after or min(0.1 * 2 ** min(failures, 10), _LONGEST_PAUSE)
    release(tx, job, until=time.time() + pause, failures=failures)


def _work_around(tx: Tx, job: Job, failure: Failure, now: float) -> bool:
    item, cause = job.first, failure.cause
    if item.kind == "file":
        _send_as_text(tx, job, failure, now)
    elif job.live and item.is_update and cause in ("message_gone", "cannot_update"):
        outbox.remove(tx, job.items)  # First, as a tally has only one row at a time.
        job.live.lost(tx, is_gone=cause == "message_gone")
        return True
    elif cause == "thread_closed" and job.thread.ts is not None:
        receipts.move_thread(tx, threads.get(tx, job.thread.id), None)
        return True
    elif job.live and cause == "bad_content":
        if not job.live.refused(tx, item, _why_refused(failure), now):
            return False
    elif item.kind != "delete":
        return False
    outbox.remove(tx, job.items)
    return True


def _why_refused(failure: Failure) -> str:
    if failure.explanation:
        return f"Slack refused the card ({failure.error}), and said: {failure.explanation}"
    return f"Slack refused the card ({failure.error}). Send less text."


def _send_as_text(tx: Tx, job: Job, failure: Failure, now: float) -> None:
    item = job.first
    if not outbox.has(tx, item):  # Its message came after all.
        return
    if "calls" in item.payload:
        return outbox.add(tx, job.thread.id, job.thread.channel, *tallies.as_messages(item.payload["calls"]))
    items = [Item("text", item.request_id, dict(message)) for message in failure.as_messages]
    if failure.is_whole:
        for part in items:
            part.payload["part_of"] = files.name_of(item.payload)
        items[-1].payload |= {name: item.payload[name] for name in item.payload.keys() & files.COUNTS_TOWARDS}
    else:
        files.withdraw_unseen(tx, item, failure.error, now)
    outbox.add(tx, job.thread.id, job.thread.channel, *items)


def _give_up_on_unseen(tx: Tx, job: Job, failure: Failure, now: float) -> None:
    """Those who wait on a card that cannot be posted hear why. Everything else waits for the fix."""
    for request in _unseen(tx, job):
        change = Change(request, now)
        lifecycle.withdraw(change, failure.advice, undelivered=True)
        commit.commit(tx, change)


def _unseen(tx: Tx, job: Job) -> list[Request]:
    return [request for request in requests.open_in(tx, job.thread.id) if request.card.first_shown is None]
