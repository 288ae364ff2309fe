"""What an operator does to single requests. Each function is part of its caller's transaction."""

from collections.abc import Mapping
from typing import Any

from ...core import lapses, lifecycle
from ...core.admin_events import Actor
from ...core.change import Change
from ...core.policy.deputies import with_deputies
from ...core.request import Request
from ...store import notes, outbox, threads
from ...store.transaction import Tx
from .. import admin_events, batches, commit
from ..lapses import is_void


def is_unused(tx: Tx, now: float, request: Request) -> bool:
    """Whether it is an approval that has yet to release its call, and still could."""
    return lifecycle.awaits_claim(request) and not is_void(tx, now, request)


def cancel(tx: Tx, now: float, request: Request, by: Actor, reason: str | None) -> None:
    """Withdraw an open request, or an approval that has not been used."""
    _record(tx, now, "cancelled", by, request, reason=reason)
    change = Change(request, now)
    why = f"An operator, {by.operator}, cancelled it{f': {reason}' if reason else '.'}"
    if request.is_open:
        lifecycle.withdraw(change, why)
    else:
        lapses.lapse(change, why, "withdrawn")
        notes.give_back(tx, request.owner, request.run_id, request.id)
    commit.commit(tx, change)


def reassign(
    tx: Tx, now: float, request: Request, deputies: Mapping[str, str], by: Actor, reason: str | None
) -> None:
    """Let these people and groups, by id with their names, decide too. Votes and all other terms stay."""
    batches.stop_gathering(tx, request)
    if request.batch_id:  # A shared card names one set of approvers.
        outbox.add(tx, request.thread_id, request.channel, *batches.leave(request))
    told = {"deputies": ", ".join(deputies), "names": dict(deputies), "reason": reason}
    _record(tx, now, "reassigned", by, request, posted=True, **told)
    request.policies = with_deputies(request.policies, list(deputies))
    request.deputies = list(dict.fromkeys([*request.deputies, *deputies]))
    commit.commit(tx, Change(request, now, reminders=[("reassigned", list(deputies))], changed=True))


def _record(
    tx: Tx, now: float, kind: str, by: Actor, request: Request, *, posted: bool = False, **data: Any
) -> None:
    admin_events.record(
        tx,
        now,
        kind,
        by,
        asker=request.owner,
        run_id=request.run_id,
        post_in=[threads.get(tx, request.thread_id)] if posted else [],
        request=request.id,
        card=request.number or None,
        **data,
    )
