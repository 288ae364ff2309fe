"""Messages that are drawn from stored state and updated as it changes: cards, tallies and grants' lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...core import lifecycle
from ...core.audit import AuditEvent
from ...core.batches import Batch
from ...core.change import Change
from ...core.grants import Grant
from ...core.request import CardMark, Request
from ...core.stops import Stop
from ...core.tallies import Tally
from ...store import audit_write, outbox, requests, stops
from ...store import grants as stored_grants
from ...store import tallies as stored_tallies
from ...store.outbox import Item
from ...store.transaction import Tx
from .. import batches, commit, grants, tallies
from ..messages import ending_on_first
from . import files

KINDS = (*outbox.CARDS, "tally", *outbox.UPDATES)


@dataclass(frozen=True)
class Receipt:
    """One of the bot's posts, as Slack has it."""

    tag: str
    channel: str
    ts: str
    root: str
    permalink: str
    card: CardMark | None


class LiveMessage(Protocol):
    """It holds the state that is drawn. That may be old by the time of any call but `posted`."""

    @property
    def ts(self) -> str | None:
        """None until it is posted."""

    def posted(self, tx: Tx, item: Item, receipt: Receipt) -> None:
        """Record where it is, and queue an update if it has changed since it was drawn."""

    def updated(self, tx: Tx, mark: CardMark | None, at: float) -> None:
        """Slack has taken this drawing."""

    def update_again(self, tx: Tx) -> None:
        """This drawing outlasted its lease, and so may have overwritten another sender's newer one."""

    def lost(self, tx: Tx, *, is_gone: bool) -> None:
        """It is gone, or can no longer be changed. Post it anew if people still need it."""

    def refused(self, tx: Tx, item: Item, why: str, now: float) -> bool:
        """Slack will not take even its plainest drawing. False if there is no way round that."""


def load(tx: Tx, item: Item) -> LiveMessage | None:
    """The message that a row posts or updates. None if that has been erased."""
    subject = item.request_id or ""
    if item.kind in ("tally", outbox.TALLY_UPDATE):
        tally = stored_tallies.get(tx, subject)
        return LiveTally(tally, requests.get(tx, tally.latest or ""), _stop_on(tx, tally)) if tally else None
    if item.kind in ("batch", outbox.BATCH_UPDATE):
        batch = batches.load(tx, subject)
        return LiveBatch(batch) if batch else None
    if item.kind == "line":
        return _load_grant(tx, stored_grants.get(tx, item.payload["grant"]), item.payload["seq"])
    if item.kind == outbox.GRANT_UPDATE:
        grant = stored_grants.given_with(tx, subject)
        return _load_grant(tx, grant, grant.line[0]) if grant and grant.line else None
    if earlier := item.payload.get("superseded"):
        return LiveCard(Request.model_validate(earlier, extra="ignore"), superseded=True)
    request = requests.get(tx, subject)
    return LiveCard(request) if request else None


@dataclass
class LiveCard:
    request: Request
    superseded: bool = False  # Then `request` is a copy of a review from before its present output.

    @property
    def ts(self) -> str | None:
        return self.request.card.ts

    def posted(self, tx: Tx, item: Item, receipt: Receipt) -> None:
        request = requests.get(tx, self.request.id) if self.superseded else self.request
        if request is None or (mark := receipt.card) is None:
            return
        card, ts = request.card, receipt.ts
        card.first_shown = card.first_shown or float(ts)
        if self.superseded:
            self.request.card.ts = ts
            if mark.state != "closed":
                _enqueue(tx, request, _update_as_it_was(self.request))
            if card.first and mark.revision == 1:
                card.first.ts = ts
                _enqueue(tx, request, *ending_on_first(request))
        else:
            card.ts, card.permalink = ts, receipt.permalink
            audit_write.note_card(tx, request.opened_seq, receipt.permalink)
            _note_seen(request, mark, float(ts))
            files.queue_attachments(tx, request, receipt.root)
            if mark.version != request.version:
                _enqueue(tx, request, Item(outbox.CARD_UPDATE, request.id))
        requests.save_as_shown(tx, request)

    def updated(self, tx: Tx, mark: CardMark | None, at: float) -> None:
        if mark and mark.state == "open":
            note_shown(tx, mark, at)

    def update_again(self, tx: Tx) -> None:
        drawn, current = self.request, requests.get(tx, self.request.id)
        if current and current.content.has_card_for_each_revision and current.revision != drawn.revision:
            _enqueue(tx, drawn, _update_as_it_was(drawn))
        else:
            _enqueue(tx, drawn, Item(outbox.CARD_UPDATE, drawn.id))

    def lost(self, tx: Tx, *, is_gone: bool) -> None:
        request = self._current(tx)
        if request and request.card.ts == self.ts and (request.is_open or is_gone):
            post_anew(tx, [request], is_gone=is_gone)

    def refused(self, tx: Tx, item: Item, why: str, now: float) -> bool:
        if item.is_update:
            self.lost(tx, is_gone=False)
        elif request := self._current(tx):
            change = Change(request, now)
            lifecycle.withdraw(change, why, undelivered=True)
            commit.commit(tx, change)
        return True

    def _current(self, tx: Tx) -> Request | None:
        return None if self.superseded else requests.get(tx, self.request.id)


@dataclass
class LiveBatch:
    batch: Batch

    @property
    def ts(self) -> str | None:
        return self.batch.ts

    def posted(self, tx: Tx, item: Item, receipt: Receipt) -> None:
        if receipt.card is None:
            return
        for call in self.batch.staying:
            call.card.permalink = receipt.permalink
            call.card.first_shown = call.card.first_shown or float(receipt.ts)
            call.card.revision_shown = call.card.revision_shown or float(receipt.ts)
            audit_write.note_card(tx, call.opened_seq, receipt.permalink)
        _move(tx, self.batch, receipt.ts)
        if receipt.card.version != self.batch.version:
            self.update_again(tx)

    def updated(self, tx: Tx, mark: CardMark | None, at: float) -> None:
        """A row never changes, so people can read nothing that they could not before."""

    def update_again(self, tx: Tx) -> None:
        _enqueue(tx, self.batch.lead, Item(outbox.BATCH_UPDATE, self.batch.lead.id))

    def lost(self, tx: Tx, *, is_gone: bool) -> None:
        if self.batch.waiting or is_gone:
            _post_batch_anew(tx, self.batch.lead.id, self.ts, is_gone=is_gone)

    def refused(self, tx: Tx, item: Item, why: str, now: float) -> bool:
        """Each call gets a card of its own."""
        if batch := batches.load(tx, self.batch.lead.id):
            for call in batch.staying if batch.ts is None else batch.waiting:
                _enqueue(tx, call, *batches.leave(call))
                requests.save(tx, call)
        return True


@dataclass
class LiveTally:
    tally: Tally
    latest: Request | None  # The last call that it counts.
    stop: Stop | None

    @property
    def ts(self) -> str | None:
        return self.tally.ts

    def posted(self, tx: Tx, item: Item, receipt: Receipt) -> None:
        tallies.note_drawn(tx, self.tally.id, item.payload.get("version"), receipt.ts)
        if self.latest:
            tallies.note_shown(tx, [self.latest.id], receipt.permalink)

    def updated(self, tx: Tx, mark: CardMark | None, at: float) -> None:
        tallies.note_drawn(tx, self.tally.id, self.tally.version)

    def update_again(self, tx: Tx) -> None:
        tallies.note_drawn(tx, self.tally.id, None)

    def lost(self, tx: Tx, *, is_gone: bool) -> None:
        tallies.post_anew(tx, self.tally.id)

    def refused(self, tx: Tx, item: Item, why: str, now: float) -> bool:
        return False


@dataclass
class LiveGrant:
    """The audit line that states a grant. It offers Revoke until the grant ends."""

    grant: Grant
    event: AuditEvent
    hash: str

    @property
    def ts(self) -> str | None:
        return self.grant.line[1] if self.grant.line else None

    def posted(self, tx: Tx, item: Item, receipt: Receipt) -> None:
        self.grant.line = self.event.seq, receipt.ts
        stored_grants.save(tx, self.grant)
        grants.redraw(tx, self.grant)

    def updated(self, tx: Tx, mark: CardMark | None, at: float) -> None:
        """An ended grant never changes again."""

    def update_again(self, tx: Tx) -> None:
        grants.redraw(tx, self.grant)

    def lost(self, tx: Tx, *, is_gone: bool) -> None:
        """The ending has a line of its own."""

    def refused(self, tx: Tx, item: Item, why: str, now: float) -> bool:
        return True


def _stop_on(tx: Tx, tally: Tally) -> Stop | None:
    """The widest in force, since `resume run` lifts only the run's own."""
    found = stops.covering(tx, tally.asker, tally.run_id) if tally.asker and tally.run_id else []
    return min((stop for stop in found if not stop.lifted), key=lambda stop: stop.run_id, default=None)


def _load_grant(tx: Tx, grant: Grant | None, seq: int) -> LiveGrant | None:
    line = audit_write.get(tx, seq)
    return LiveGrant(grant, *line) if grant and line else None


def note_shown(tx: Tx, mark: CardMark, at: float) -> None:
    """An update of a card is in Slack, as its response or its event says."""
    request = requests.get(tx, mark.request_id)
    if request is not None and _note_seen(request, mark, at):
        requests.save(tx, request)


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
        if is_gone:  # Files bring an update, so for a card that cannot be updated this would never end.
            files.send_all(tx, request)
    for batch_id, ts in {each.card.batch_id: each.card.ts for each in lost if each.card.batch_id}.items():
        _post_batch_anew(tx, batch_id, ts, is_gone=is_gone)


def _note_seen(request: Request, mark: CardMark, at: float) -> bool:
    card = request.card
    is_news = card.revision_shown is None or at < card.revision_shown
    is_current = mark.revision == request.revision and mark.version > card.outdated_version
    if is_news and is_current and mark.state == "open":
        card.revision_shown, card.lost_revision = at, 0  # A card that is whole needs no file.
        return True
    return False


def _update_as_it_was(earlier: Request) -> Item:
    frozen = earlier.model_dump(mode="json", exclude={"commands"})
    return Item(outbox.CARD_UPDATE, earlier.id, {"superseded": frozen})


def _post_batch_anew(tx: Tx, batch_id: str, lost_ts: str | None, *, is_gone: bool) -> None:
    if (batch := batches.load(tx, batch_id)) and batch.ts is not None and batch.ts == lost_ts:
        for call in batch.waiting if is_gone else ():
            call.card.revision_shown = None
        _move(tx, batch, None)
        _enqueue(tx, batch.lead, Item("batch", batch_id))


def _move(tx: Tx, batch: Batch, ts: str | None) -> None:
    assert batch.lead.card.shared is not None
    batch.lead.card.shared.ts = ts
    for call in batch.staying:
        call.card.ts = ts
    for call in batch.calls:
        requests.save_as_shown(tx, call)


def _enqueue(tx: Tx, request: Request, *items: Item) -> None:
    outbox.add(tx, request.thread_id, request.channel, *items)
