"""Whether an approval still holds, and taking it back. Each function is part of its caller's transaction.

An approval is checked when an agent comes for it, and not when a stop or a reload happens. A plain `approve`
claims nothing, so until then its call may well have run long ago.
"""

from ..core import approvals, lifecycle
from ..core.approvals import Void, has_lapsed
from ..core.calls import Call
from ..core.change import Change
from ..core.request import Request
from ..core.rules import PolicyFile
from ..core.stops import was_stopped
from ..store import audit_write, grants, requests, stops
from ..store.transaction import Tx
from . import budgets, commit, notes


def why_void(
    tx: Tx, now: float, request: Request, rules: PolicyFile | None = None, *, releasing: bool = False
) -> Void | None:
    """Why an unused approval no longer holds. None if it holds, or if the request is no unused approval.

    Args:
        rules: Those that this process enforces. A command has none, and leaves them to the bot.
        releasing: The caller is about to act on it, and is not just reading how it ended.
    """
    if request.ending is None or not request.is_unused:
        return None
    # A stop ends all that is open, so an approval that was asked for before one was also given before it.
    for stop in stops.covering(tx, request.asker, request.run_id):
        if stop.seq > request.opened_seq:
            return Void(stop.reason, "rejected", stop=stop)
    if approvals.is_too_late(request, now):
        return approvals.TOO_LATE
    if (cut := stops.cut_off_at(tx, request.asker)) is not None and cut >= request.opened_seq:
        return approvals.CUT_OFF
    if not releasing and not request.awaits_claim:  # Its call may have run while all was well.
        return None
    if rules is not None and (why := _by_rules(request, rules, now)):
        return why
    if request.ending.source == "grant":
        grant = grants.get(tx, request.ending.rule or "")
        if grant is None or not grant.backs_its_uses(now) or (rules and rules.sha256 != grant.rules):
            return approvals.GRANT_ENDED
    return None


def take_back(tx: Tx, now: float, request: Request, why: Void) -> None:
    """End an unused approval. Its key can then ask again."""
    change = Change(request, now)
    approvals.take_back(change, why)
    if request.claim_grace is not None:  # Its caller sees the decision only after the claim.
        notes.give_back(tx, request.asker, request.run_id, request.id)
    commit.commit(tx, change)


def withdraw(tx: Tx, now: float, request: Request, why: Void) -> None:
    """End a request that could still release a call: one that is open, or an unused approval."""
    if request.is_unused:
        take_back(tx, now, request, why)
    else:
        change = Change(request, now)
        lifecycle.withdraw(change, why.reason or "", already_ran=why.already_ran)
        commit.commit(tx, change)


def unused(tx: Tx, now: float) -> list[Request]:
    """The approvals that await their claim and still hold, oldest first."""
    return [each for each in requests.unused(tx) if not why_void(tx, now, each)]


def release(tx: Tx, now: float, request: Request, rules: PolicyFile) -> Request:
    """Call this before an agent may act on a stored request. It takes back an approval that is void."""
    if why := why_void(tx, now, request, rules, releasing=True):
        take_back(tx, now, request, why)
    elif no_room := budgets.charge_again(tx, now, request, rules.rulebook):
        take_back(tx, now, request, Void(no_room))
    return request


def cut_off(tx: Tx, asker: str) -> None:
    """Void the approval of all that this name has asked so far."""
    stops.cut_off(tx, asker, audit_write.head(tx)[0])


def was_taken_back(request: Request) -> bool:
    return was_stopped(request) or has_lapsed(request)


def was_judged_by(request: Request, rules: PolicyFile) -> bool:
    """Whether these rules can have nothing new to say. An edit may have met others, and time passes."""
    return request.rules == rules.sha256 and not request.patch and not rules.rulebook.denies_by_time


def _by_rules(request: Request, rules: PolicyFile, now: float) -> Void | None:
    if was_judged_by(request, rules):
        return None
    return approvals.by_rules(request, rules.rulebook, Call.of(request, {}), now)
