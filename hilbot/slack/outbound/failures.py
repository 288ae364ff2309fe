"""What becomes of a job that Slack did not take."""

import time

from ...core import lifecycle
from ...core.change import Step
from ...hub import commit
from ...store import outbox, requests, threads
from ...store.outbox import Owed
from ...store.transaction import Tx
from ..client.api import SlackFailure
from ..render.blocks import Attachment
from ..render.messages import draw_full_text
from . import receipts
from .claims import Job, holds_claim

BAD_CONTENT = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
_CANNOT_UPDATE = ("cant_update_message", "edit_window_closed", "block_mismatch", *BAD_CONTENT)
_THREAD_CLOSED = (
    "cannot_reply_to_message",
    "invalid_thread_ts",
    "restricted_action_thread_locked",
    "thread_not_found",
)
_LONGEST_PAUSE = 15.0
_BROKEN_PAUSE = 60.0
_UPLOAD_TRIES = 4


def release(tx: Tx, job: Job, *, until: float = 0, failures: int = 0, broken: bool = False) -> None:
    if holds_claim(tx, job):
        threads.change(tx, job.thread.id, claim=None, busy_until=until, failures=failures, broken=broken)


def draw_again(tx: Tx, job: Job) -> None:
    """For a redraw that outlasted its claim, and so may have overwritten another sender's newer one."""
    drawn = job.request
    assert drawn is not None
    current, payload = requests.get(tx, drawn.id), {}
    if current and current.content.kind == "supervision" and current.revision != drawn.revision:
        payload = {"superseded": drawn.model_dump(mode="json", exclude={"commands"})}
    outbox.add(tx, job.thread.id, job.thread.channel, Owed("redraw", drawn.id, payload))


def settle_failure(tx: Tx, job: Job, failure: SlackFailure, now: float) -> None:
    bucket_pause = None if failure.method.startswith("conversations.") else failure.retry_after
    is_ours = holds_claim(tx, job)
    if bucket_pause is not None:
        outbox.pause(tx, job.first.bucket, time.time() + bucket_pause)
    if not is_ours:  # The rows are another sender's now, which may have posted under their tag.
        if job.first.kind == "redraw" and failure.uncertain:
            draw_again(tx, job)
        return
    if job.first.tried_at is None and not failure.uncertain:
        outbox.change(tx, job.items, tag=None, tried_at=None)
    failures = job.thread.failures + 1
    if bucket_pause is not None:
        release(tx, job, failures=job.thread.failures)
    elif job.first.kind == "file" and failures >= _UPLOAD_TRIES and failure.retry_after is None:
        # Uploads go to another host, which a proxy may block for good.
        _work_around(tx, job, failure, now)
        release(tx, job)
    elif failure.passing:
        pause = failure.retry_after or min(0.1 * 2 ** min(failures, 10), _LONGEST_PAUSE)
        release(tx, job, until=time.time() + pause, failures=failures)
    elif _work_around(tx, job, failure, now):
        release(tx, job)
    else:
        _give_up_on_unseen(tx, job, failure, now)
        outbox.put_last(tx, job.thread.id)  # Redraws share one rate limit, which its retries must not use up.
        release(tx, job, until=time.time() + _BROKEN_PAUSE, failures=failures, broken=True)


def _work_around(tx: Tx, job: Job, failure: SlackFailure, now: float) -> bool:
    item, error = job.first, failure.error
    if item.kind == "file":
        _send_as_text(tx, job)
    elif item.kind == "redraw" and (error == "message_not_found" or error in _CANNOT_UPDATE):
        request = None if job.superseded or not item.request_id else requests.get(tx, item.request_id)
        same_card = request and job.request and request.card_ts == job.request.card_ts
        if request and same_card and (request.is_open or error == "message_not_found"):
            receipts.post_anew(tx, [request])
    elif error in _THREAD_CLOSED and job.thread.ts is not None:
        receipts.move_thread(tx, threads.get(tx, job.thread.id), None)
        return True
    elif item.kind == "card" and error in BAD_CONTENT:
        if item.request_id and not job.superseded and (request := requests.get(tx, item.request_id)):
            step = Step(request, now)
            lifecycle.withdraw(step, f"Slack refused the card ({error}). Send less text.", undelivered=True)
            commit.commit(tx, step)
    elif item.kind != "delete":
        return False
    outbox.remove(tx, job.items)
    return True


def _send_as_text(tx: Tx, job: Job) -> None:
    item = job.first
    parts = draw_full_text(Attachment(item.payload["filename"], item.payload["text"]))
    owed = [Owed("text", item.request_id, {"text": part.text, "blocks": part.blocks}) for part in parts]
    if "revision" in item.payload:
        owed[-1].payload["revision"] = item.payload["revision"]
    outbox.add(tx, job.thread.id, job.thread.channel, *owed)


def _give_up_on_unseen(tx: Tx, job: Job, failure: SlackFailure, now: float) -> None:
    """Those who wait on a card that cannot be posted hear why. Everything else waits for the mend."""
    for request in requests.open_in(tx, job.thread.id):
        if request.first_shown is None:
            step = Step(request, now)
            lifecycle.withdraw(step, str(failure.for_caller(job.thread.channel)), undelivered=True)
            commit.commit(tx, step)
