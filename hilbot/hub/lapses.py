"""Taking back an approval that no longer holds. As with a stop, that is done when an agent comes for it."""

from ..core import lapses
from ..core.change import Change
from ..core.request import Request
from ..core.stops import is_unspent
from ..store import grants, notes
from ..store.transaction import Tx
from . import commit
from .stops.stopping import void_if_stopped, voiding_stop


def is_void(tx: Tx, now: float, request: Request) -> bool:
    return bool(voiding_stop(tx, request) or _why_lapsed(tx, now, request, claiming=False))


def take_back_if_void(tx: Tx, now: float, request: Request, *, claiming: bool = False) -> Request:
    """Call this before an agent is given a stored approval."""
    if why := _why_lapsed(tx, now, void_if_stopped(tx, now, request), claiming=claiming):
        change = Change(request, now)
        lapses.lapse(change, why)
        if request.claim_grace is not None:  # Its caller sees the decision only after the claim.
            notes.give_back(tx, request.owner, request.run_id, request.id)
        commit.commit(tx, change)
    return request


def _why_lapsed(tx: Tx, now: float, request: Request, *, claiming: bool) -> str | None:
    if request.ending is None or not is_unspent(request):
        return None
    if lapses.is_too_late(request, now):
        return lapses.TOO_LATE
    # With no claim promised, the call may well have run while its grant held.
    if request.ending.source == "grant" and (claiming or request.claim_grace is not None):
        grant = grants.get(tx, request.ending.rule or "")
        return None if grant and grant.backs_its_uses(now) else lapses.GRANT_ENDED
    return None
