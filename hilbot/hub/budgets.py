"""Charging budgets. Each function is part of its caller's transaction.

Writers go in single file, so no two replicas can take the same room.
"""

from ..core.calls import Call
from ..core.change import Change
from ..core.request import Request
from ..core.rules import Matches, Rulebook
from ..store import budgets, metadata
from ..store.transaction import Tx


def refusal(tx: Tx, now: float, matches: Matches) -> str | None:
    """Why a call that a rule or a grant would allow needs a person all the same."""
    if matches.uncounted:
        budget, why = matches.uncounted
        return budget.cannot_count(why)
    if not matches.charges:
        return None
    lost_until = metadata.lost_until(tx)
    full = []
    for charge in matches.charges:
        if lost_until > now - charge.budget.window:  # Any total may have been spent in the lost time.
            return charge.budget.forgotten(lost_until)
        if (total := budgets.total_if_full(tx, charge, now)) is not None:
            room_at = budgets.room_at(tx, charge, total)
            full.append((room_at or float("inf"), charge.refusal(total, room_at)))
    return max(full)[1] if full else None  # The one that stays full for longest.


def charge(tx: Tx, now: float, request: Request, matches: Matches) -> None:
    for each in matches.charges:
        budgets.add(tx, each, request.id, now)


def give_back_if_unused(tx: Tx, change: Change) -> None:
    """Where no claim was promised, the call may have run without one."""
    request = change.request
    is_given_up = any(entry.kind in ("unclaimed", "lapsed", "voided") for entry in change.entries)
    if is_given_up and request.claim_grace is not None and not request.has_card:
        budgets.give_back(tx, request.id)


def charge_again(tx: Tx, now: float, request: Request, rulebook: Rulebook) -> str | None:
    """For an agent that comes after its approval's amount was given back. Returns why there is no room."""
    if request.has_card or not (request.unclaimed and request.is_unused):
        return None
    if budgets.is_charged(tx, request.id):
        return None
    matches = rulebook.match(Call.of(request, {}))
    if not (why := refusal(tx, now, matches)):
        charge(tx, now, request, matches)
    return why
