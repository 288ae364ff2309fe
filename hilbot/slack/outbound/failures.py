"""Sorting Slack's errors into the causes that the hub acts on."""

from ...core.files import readable_text
from ...hub.delivery import Cause, Failure, Job
from ..client.api import SlackFailure
from ..render.blocks import Drawn, TextFile, one_line, safe
from ..render.messages import draw_full_text, draw_plain

_MOST_BYTES_AS_MESSAGES = 100_000  # About sixteen posts.
BAD_CONTENT = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long")
_CAUSES: dict[str, Cause] = {
    **dict.fromkeys(BAD_CONTENT, "bad_content"),
    "message_not_found": "message_gone",
    "cant_update_message": "cannot_update",
    "edit_window_closed": "cannot_update",
    "block_mismatch": "cannot_update",
    "cannot_reply_to_message": "thread_closed",
    "invalid_thread_ts": "thread_closed",
    "restricted_action_thread_locked": "thread_closed",
    "thread_not_found": "thread_closed",
}


def failure_of(job: Job, error: SlackFailure) -> Failure:
    parts, is_whole = _in_place_of_file(job, error) if job.first.kind == "file" else ([], True)
    return Failure(
        _cause(error),
        error.error,
        advice=str(error.for_caller(job.thread.channel)),
        uncertain=error.uncertain,
        retry_after=error.retry_after,
        as_messages=[{"text": part.text, "blocks": part.blocks} for part in parts],
        is_whole=is_whole,
        explanation=error.detail,
    )


def _in_place_of_file(job: Job, error: SlackFailure) -> tuple[list[Drawn], bool]:
    """Messages, and whether they hold all of the file."""
    payload = job.first.payload
    if "text" in payload:
        return draw_full_text(TextFile(payload["filename"], payload["text"])), True
    # The comment comes first and names the card, so that an erasure finds these messages too.
    name = f"{payload['comment']} {one_line(payload['filename'], 100)}"
    if text := readable_text(job.content or b"", _MOST_BYTES_AS_MESSAGES):
        return draw_full_text(TextFile(name, safe(text))), True
    return [draw_plain(f"{name} could not be shown ({error.error}).")], False


def _cause(error: SlackFailure) -> Cause:
    # The look for an earlier attempt has a rate limit of its own.
    if error.retry_after is not None and not error.method.startswith("conversations."):
        return "rate_limited"
    return "transient" if error.transient else _CAUSES.get(error.error, "refused")
