"""Sending an open request's files again, as its thread no longer shows them. Approve waits for them."""

from collections.abc import Collection

from ...core.request import Request
from ...store import inbox, outbox
from ...store.transaction import Tx
from .. import commit
from . import uploads


def send_deleted(tx: Tx, request: Request, deleted: Collection[str]) -> None:
    """Those that were in the messages with these `ts`, in whole or in part."""
    _send_again(tx, request, {name for ts, name in request.card.file_messages.items() if ts in deleted})


def send_all(tx: Tx, request: Request) -> None:
    """All that have been shown or queued."""
    names = {uploads.name_of(item.payload) for item in uploads.unsent(tx, request)}
    names |= {uploads.name_of({"attachment": position}) for position in request.card.shown_attachments}
    _send_again(tx, request, names | {uploads.name_of({"revision": request.card.attached_revision})})


def _send_again(tx: Tx, request: Request, names: Collection[str | None]) -> None:
    lacks_text = uploads.name_of({"revision": request.revision}) in names
    positions = [n for n in range(len(request.attachments)) if uploads.name_of({"attachment": n}) in names]
    if not request.is_open or not (lacks_text or positions):
        return
    _drop_the_rest(tx, request, names)
    request.card.file_messages = {
        ts: name for ts, name in request.card.file_messages.items() if name not in names
    }
    request.card.shown_attachments = [n for n in request.card.shown_attachments if n not in positions]
    uploads.add_attachments(tx, request, positions)
    if lacks_text:
        request.card.attached_revision, request.card.lost_revision = 0, request.revision
        inbox.forget_files(tx, f"card {request.id} ")  # So that the card's next drawing queues it.
    if request.content.must_be_read_in_full:
        request.card.revision_shown, request.card.outdated_version = None, request.version
    commit.redraw(tx, request)


def _drop_the_rest(tx: Tx, request: Request, names: Collection[str | None]) -> None:
    """Or the last part of a file would count for all of it."""
    outbox.lock_thread(tx, request.thread_id)  # First, as senders lock a thread before its rows.
    for item in uploads.unsent(tx, request):
        if (name := uploads.name_of(item.payload)) and name in names:
            outbox.remove(tx, [item])
