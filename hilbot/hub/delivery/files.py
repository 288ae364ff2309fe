"""An upload's life. Slack says `ok` before it shares a file, and sometimes never does share it.

So the row stays in the outbox until the file's own message is seen, as an event or in a look at the thread.
Between looks it is not due, and so holds up nothing else in its thread.
"""

import time
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

from ...core import lifecycle
from ...core.change import Change
from ...core.request import Request
from ...core.timings import timings
from ...store import handled, outbox, requests
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import commit
from ..files import upload_of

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
    if request.attachments and handled.take_file(tx, f"attachments {request.id} {root}"):
        coming = (item.payload.get("attachment") for item in unsent(tx, request))
        missing = set(range(len(request.attachments))) - {*request.card.shown_attachments, *coming}
        add_attachments(tx, request, sorted(missing))


def add_attachments(tx: Tx, request: Request, positions: Iterable[int]) -> None:
    comment = f"The agent attached this to card #{request.number}."
    items = (
        upload_of(request.attachments[n], request.asker, request.run_id, comment, request.id, attachment=n)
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


# Sending an open request's files again, as its thread no longer shows them. Approve waits for them.


def send_deleted(tx: Tx, request: Request, deleted: Collection[str]) -> None:
    """Those that were in the messages with these `ts`, in whole or in part."""
    _send_again(tx, request, {name for ts, name in request.card.file_messages.items() if ts in deleted})


def send_all(tx: Tx, request: Request) -> None:
    """All that have been shown or queued."""
    names = {name_of(item.payload) for item in unsent(tx, request)}
    names |= {name_of({"attachment": position}) for position in request.card.shown_attachments}
    _send_again(tx, request, names | {name_of({"revision": request.card.attached_revision})})


def _send_again(tx: Tx, request: Request, names: Collection[str | None]) -> None:
    lacks_text = name_of({"revision": request.revision}) in names
    positions = [n for n in range(len(request.attachments)) if name_of({"attachment": n}) in names]
    if not request.is_open or not (lacks_text or positions):
        return
    _drop_the_rest(tx, request, names)
    request.card.file_messages = {
        ts: name for ts, name in request.card.file_messages.items() if name not in names
    }
    request.card.shown_attachments = [n for n in request.card.shown_attachments if n not in positions]
    add_attachments(tx, request, positions)
    if lacks_text:
        request.card.attached_revision, request.card.lost_revision = 0, request.revision
        handled.forget_files(tx, f"card {request.id} ")  # So that the card's next drawing queues it.
    if request.content.must_be_read_in_full:
        request.card.revision_shown, request.card.outdated_version = None, request.version
    commit.redraw(tx, request)


def _drop_the_rest(tx: Tx, request: Request, names: Collection[str | None]) -> None:
    """Or the last part of a file would count for all of it."""
    outbox.lock_thread(tx, request.thread_id)  # First, as senders lock a thread before its rows.
    for item in unsent(tx, request):
        if (name := name_of(item.payload)) and name in names:
            outbox.remove(tx, [item])
