"""Recording what Slack now shows, as told by a response, an event or a read-back, in any order."""

from collections.abc import Collection

from ...store import audit_channel, audit_write, handled, outbox, requests, threads
from ...store.outbox import Item
from ...store.threads import Thread
from ...store.transaction import Tx
from .. import commit, restores, tallies, team
from . import files, live, merging
from .live import Receipt, post_anew


def note_posted(tx: Tx, receipt: Receipt) -> None:
    tag, ts, root, permalink = receipt.tag, receipt.ts, receipt.root, receipt.permalink
    if earlier := outbox.posted(tx, tag):
        thread_id, kept = earlier
        if kept != ts and handled.take(tx, receipt.channel, ts):
            outbox.add(tx, thread_id, threads.get(tx, thread_id).channel, Item("delete", payload={"ts": ts}))
        return
    if not (items := outbox.tagged(tx, tag)):
        restores.check_post(tx, tag, receipt.channel, root, ts)
        return
    thread = threads.get(tx, items[0].thread_id)
    outbox.remove(tx, items)
    outbox.note_posted(tx, tag, thread.id, ts)
    if audit_channel.is_audit_channel(thread):
        return
    files.note_attached(tx, items[0], ts)  # Before any move, which leaves a file's earlier parts behind.
    # A file can be shared long after its thread has moved.
    if root != thread.ts and items[0].kind != "file":
        # Either the first post, or its parent was gone and Slack put it in the channel.
        move_thread(tx, thread, root)
    if seqs := [
        item.payload["seq"] for item in items if item.kind == "line" and team.ASKED_IN not in item.payload
    ]:
        audit_write.note_posted(tx, seqs, root, ts, permalink)
    for item in items:
        if item.kind in ("list", "file") and "calls" in item.payload:
            tallies.note_shown(tx, item.payload["calls"], permalink)
        if item.payload.get("opens"):
            _link_card(tx, item.request_id or "", permalink)
    if any("merged" in item.payload for item in items):
        merging.note_cards(tx, items, permalink)
    elif (items[0].kind in live.KINDS or "grant" in items[0].payload) and (
        message := live.load(tx, items[0])
    ):
        message.posted(tx, items[0], receipt)


def _link_card(tx: Tx, request_id: str, link: str) -> None:
    """A card that is asked elsewhere does not wait for the line to which it links."""
    if (request := requests.get(tx, request_id)) and request.origin:
        request.origin.link = link
        commit.redraw(tx, request)


def move_thread(tx: Tx, thread: Thread, root: str | None) -> None:
    """The run goes on under another root. With none, the next post becomes it."""
    threads.change(tx, thread.id, ts=root, cursor=None)
    if thread.ts is not None:
        threads.note_left(tx, thread.id, thread.ts)
        post_anew(tx, requests.open_in(tx, thread.id))


def note_deleted(tx: Tx, thread_id: str, deleted: Collection[str]) -> None:
    """Whatever open requests had in the messages with these `ts` is posted again."""
    waiting = requests.open_in(tx, thread_id)
    post_anew(tx, [request for request in waiting if request.card.ts in deleted])
    for request in waiting:
        files.send_deleted(tx, request, deleted)
