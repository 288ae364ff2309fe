"""Handing people's notes to the agent with a decision."""

from ..core.request import Request
from ..core.stops import was_stopped
from ..store import notes
from ..store.transaction import Tx


def attach(tx: Tx, request: Request) -> None:
    """A request that ends with an error, or with nobody waiting, leaves the notes for a later call."""
    ending = request.ending
    if ending is None or not request.takes_notes:
        return
    request.takes_notes = False
    if ending.outcome != "withdrawn" and not ending.undelivered and not was_stopped(request):
        ending.notes = notes.take(tx, request.owner, request.run_id, request.id)
