"""An upload's life. Slack says `ok` before it shares a file, and sometimes never does share it.

So the row stays in the outbox until the file's own message is seen, as an event or in a look at the thread.
Between looks it is not due, and so holds up nothing else in its thread.
"""

import time
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ...core import lifecycle
from ...core.change import Change
from ...core.request import Request
from ...core.timings import timings
from ...store import inbox, outbox, requests
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import commit
from ..attachments import upload_of

# The keys of a payload that a card waits for: its revision's full text, or one of the agent's files.
COUNTS_TOWARDS = {"revision", "attachment"}


def file_tag(file_id: str) -> str:
    return f"file:{file_id}"


def name_of(payload: Mapping[str, Any]) -> str | None:
    """Which of its card's files an item shows, in whole or in part. A revision's full text counts as one."""
    return next((f"{key} {payload[key]}" for key in payload.keys() & COUNTS_TOWARDS), payload.get("part_of"))


def unsent(tx: Tx, request: Request) -> list[Item]:
    """Its files and their stand-ins that Slack has yet to show."""
    of_kind = partial(outbox.of_request, tx, request.thread_id, request.id)
    return [*of_kind("file"), *of_kind("text")]


def awaits_share(item: Item) -> bool:
    return item.limit == outbox.LOOKS


def is_overdue(item: Item) -> bool:
    return bool(time.time() >= item.payload["uploaded_at"] + timings.file_share)


def await_share(tx: Tx, tag: str) -> None:
    """Look for the file's message later, after twice as long each time."""
    now = time.time()
    for item in outbox.tagged(tx, tag):  # None, if its message has been seen already.
        since = item.payload.get("uploaded_at", now)
        at = min(now + max(now - since, timings.first_file_look), since + timings.file_share)
        outbox.change(
            tx, [item], bucket=outbox.LOOKS, not_before=at, payload={**item.payload, "uploaded_at": since}
        )


def queue_attachments(tx: Tx, request: Request, root: str) -> None:
    """Put the agent's files under its card, once for each thread that the card is in."""
    if request.attachments and inbox.take_file(tx, f"attachments {request.id} {root}"):
        coming = (item.payload.get("attachment") for item in unsent(tx, request))
        missing = set(range(len(request.attachments))) - {*request.card.shown_attachments, *coming}
        add_attachments(tx, request, sorted(missing))


def add_attachments(tx: Tx, request: Request, positions: Iterable[int]) -> None:
    comment = f"The agent attached this to card #{request.number}."
    items = (
        upload_of(request.attachments[n], request.owner, request.run_id, comment, request.id, attachment=n)
        for n in positions
    )
    outbox.add(tx, request.thread_id, request.channel, *items)


def note_attached(tx: Tx, item: Item, ts: str) -> None:
    """Slack shows this item, which has left the outbox. If it was the card's last, Approve can appear."""
    payload = item.payload
    if not (name := name_of(payload)) or not item.request_id:
        return
    if (request := requests.get(tx, item.request_id)) is None:
        return
    request.card.file_messages[ts] = name
    if "attachment" in payload:
        request.card.shown_attachments = sorted({*request.card.shown_attachments, payload["attachment"]})
    elif request.revision == payload.get("revision") and not _more_text_is_coming(tx, request):
        request.card.attached_revision, request.card.lost_revision = request.revision, 0
    else:
        return requests.save(tx, request)
    if request.is_open and request.content.must_be_read_in_full and not request.awaits_attachments:
        commit.redraw(tx, request)
    else:
        requests.save(tx, request)


def withdraw_unseen(tx: Tx, item: Item, error: str, now: float) -> None:
    """An attachment can be shown in no form. Its approval could never be given, so the agent hears why."""
    request = requests.get(tx, item.request_id) if item.request_id else None
    if request and request.is_open and request.awaits_attachments:
        change = Change(request, now)
        reason = (
            f"Slack did not show {item.payload['filename']} ({error}), so nobody could approve. Check that "
            "the app has files:write and that the workspace allows uploads, or ask without the file."
        )
        lifecycle.withdraw(change, reason, undelivered=True)
        commit.commit(tx, change)


def _more_text_is_coming(tx: Tx, request: Request) -> bool:
    return any(item.payload.get("revision") == request.revision for item in unsent(tx, request))
