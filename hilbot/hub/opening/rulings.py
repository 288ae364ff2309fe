"""Storing a request that is decided as it opens. It has no card, and is claimed like any other."""

from ...core.change import Change
from ...core.policy import choice
from ...core.policy.choice import Ruling
from ...store import outbox, requests
from ...store.outbox import Item
from ...store.threads import Thread
from ...store.transaction import Tx
from .. import commit, notes, tallies


def store_decided(tx: Tx, change: Change, ruling: Ruling, thread: Thread) -> None:
    """`change` holds the request's opening."""
    request, first_event = change.request, len(tx.events)
    tally = tallies.of_run(tx, request)
    choice.decide(
        change,
        ruling,
        repeat=ruling.outcome == "rejected" and tally.has_denied(ruling.rule, request.content.action_name),
    )
    lines = commit.append_entries(tx, change)
    request.opened_seq = tx.events[first_event].seq
    notes.attach(tx, request)
    requests.add(tx, request)
    items = (Item("line", request.id, {"seq": event.seq}) for event in lines)
    outbox.add(tx, request.thread_id, request.channel, *items)
    tallies.count(tx, tally, request, thread, has_line=bool(lines))
