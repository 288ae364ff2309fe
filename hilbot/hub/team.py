"""A card that a policy's `ask_in` takes away from its run's thread. The run then has a thread in both."""

from collections.abc import Sequence

from ..core.audit import AuditEvent
from ..core.protocol import Run
from ..core.request import Origin, Request
from ..store import outbox, runs
from ..store.outbox import Item
from ..store.threads import Thread
from ..store.transaction import Tx
from .hub import Channel

ASKED_IN = "asked_in"  # In the payload of a line that is copied to the run's own thread.


def move(tx: Tx, request: Request, channel: Channel) -> Thread:
    """For a request that is about to get its card. Returns the card's thread."""
    run = Run(id=request.run_id, title=request.title, requester=request.requester)
    thread, _ = runs.thread_of(tx, request.asker, run, channel.id, by_policy=True)
    request.origin = Origin(
        channel=request.channel, channel_name=request.channel_name, thread_id=request.thread_id
    )
    request.channel, request.channel_name, request.thread_id = channel.id, channel.name, thread.id
    return thread


def copy_lines(tx: Tx, request: Request, events: Sequence[AuditEvent]) -> None:
    """The run's own thread hears that the card was opened, and what became of it."""
    if origin := request.origin:
        place = f"#{request.channel_name}" if request.channel_name else "a DM"
        items = (
            Item("line", request.id, {"seq": event.seq, ASKED_IN: place, "opens": event.kind == "opened"})
            for event in events
            if event.kind != "refused"
        )
        outbox.add(tx, origin.thread_id, origin.channel, *items)
