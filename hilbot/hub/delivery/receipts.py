"""Recording what Slack now shows, as told by a response, an event or a read-back, in any order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...core.request import CardMark, Request
from ...store import audit_channel, audit_write, inbox, outbox, requests, threads
from ...store.outbox import Item
from ...store.threads import Thread
from ...store.transaction import Tx
from .. import restores, tallies
from ..earlier_cards import ending_on_first
from . import lost_files, piles, shared_cards, uploads


@dataclass(frozen=True)
class Receipt:
    """One of the bot's posts, as Slack has it."""

    tag: str
    channel: str
    ts: str
    root: str
    permalink: str
    card: CardMark | None


def note_posted(tx: Tx, receipt: Receipt) -> None:
    tag, ts, root, permalink = receipt.tag, receipt.ts, receipt.root, receipt.permalink
    if earlier := outbox.posted(tx, tag):
        thread_id, kept = earlier
        if kept != ts and inbox.take(tx, f"duplicate {tag}", ts):
            outbox.add(tx, thread_id, threads.get(tx, thread_id).channel, Item("delete", payload={"ts": ts}))
        return
    if not (items := outbox.tagged(tx, tag)):
        restores.check_post(tx, tag, receipt.channel, root, ts)
        return
    thread = threads.get(tx, items[0].thread_id)
    outbox.remove(tx, items)
    outbox.note_posted(tx, tag, thread.id, ts)
    uploads.end_wait(tx, items[0])
    if audit_channel.is_audit_channel(thread):
        audit_channel.note_copies(
            tx, [item.payload["seq"] for item in items if item.kind == "line"], thread.channel, ts
        )
        return
    uploads.note_attached(tx, items[0], ts)  # Before any move, which leaves a file's earlier parts behind.
    # A file can be shared long after its thread has moved.
    if root != thread.ts and items[0].kind != "file":
        # Either the first post, or its parent was gone and Slack put it in the channel.
        move_thread(tx, thread, root)
    if seqs := [item.payload["seq"] for item in items if item.kind == "line"]:
        audit_write.note_posted(tx, seqs, root, ts, permalink)
    if any("merged" in item.payload for item in items):
        piles.note_cards(tx, items, permalink)
    elif items[0].kind == "tally" and items[0].request_id:
        tallies.note_drawn(tx, items[0].request_id, items[0].payload.get("version"), ts)
    elif items[0].kind == "batch" and receipt.card:
        shared_cards.note_posted(tx, receipt.card.request_id, receipt.card.version, ts, permalink)
    elif items[0].kind == "card" and receipt.card:
        _note_card(tx, items[0], receipt.card, receipt)


def _note_card(tx: Tx, item: Item, mark: CardMark, receipt: Receipt) -> None:
    ts, permalink = receipt.ts, receipt.permalink
    request = requests.get(tx, mark.request_id)
    assert request is not None
    request.card.first_shown = request.card.first_shown or float(ts)
    if earlier := item.payload.get("superseded"):
        if mark.state != "closed":
            posted = {**earlier, "card": {**earlier["card"], "ts": ts}}
            _enqueue(tx, request, Item("redraw", request.id, {"superseded": posted}))
        if request.card.first and mark.revision == 1:
            request.card.first.ts = ts
            outbox.add(tx, request.thread_id, request.channel, *ending_on_first(request))
    else:
        request.card.ts, request.card.permalink = ts, permalink
        audit_write.note_card(tx, request.opened_seq, permalink)
        _note_seen(request, mark, float(ts))
        uploads.queue_attachments(tx, request, receipt.root)
        if mark.version != request.version:
            _enqueue(tx, request, Item("redraw", request.id))
    requests.save_as_shown(tx, request)


def note_redrawn(tx: Tx, mark: CardMark, at: float) -> None:
    request = requests.get(tx, mark.request_id)
    if request is not None and _note_seen(request, mark, at):
        requests.save(tx, request)


def _note_seen(request: Request, mark: CardMark, at: float) -> bool:
    is_news = request.card.revision_shown is None or at < request.card.revision_shown
    is_current = mark.revision == request.revision and mark.version > request.card.outdated_version
    if is_news and is_current and mark.state == "open":
        request.card.revision_shown, request.card.lost_revision = at, 0  # A card that is whole needs no file.
        return True
    return False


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
        lost_files.send_deleted(tx, request, deleted)


def post_anew(tx: Tx, lost: Sequence[Request], *, is_gone: bool = True) -> None:
    """A card that `is_gone` takes no typed approval until it is back.

    Its files follow it, as they may have gone with it or stayed in another thread.
    """
    for request in lost:
        if request.card.ts is not None and request.card.batch_id is None:
            request.card.ts = None
            if is_gone and request.content.must_be_read_in_full:
                request.card.revision_shown = None
            requests.save(tx, request)
            _enqueue(tx, request, Item("card", request.id))
        if is_gone:
            lost_files.send_all(tx, request)
    for batch_id, ts in {each.card.batch_id: each.card.ts for each in lost if each.card.batch_id}.items():
        shared_cards.post_anew(tx, batch_id, ts, is_gone=is_gone)


def _enqueue(tx: Tx, request: Request, item: Item) -> None:
    outbox.add(tx, request.thread_id, request.channel, item)
