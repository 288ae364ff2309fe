"""What an operator does to single requests. Each function is part of its caller's transaction."""

from collections.abc import Mapping
from typing import Any

from ...core.admin_events import Actor
from ...core.change import Change
from ...core.lapses import Void
from ...core.policy.deputies import with_deputies
from ...core.request import Request
from ...store import grants, outbox, threads
from ...store.transaction import Tx
from .. import admin_events, approvals, batches, commit
from ..grants import end as end_grant


def cancel(tx: Tx, now: float, request: Request, by: Actor, reason: str | None) -> None:
    """Withdraw an open request, or an approval that has not been used."""
    _record(tx, now, "cancelled", by, request, reason=reason)
    why = f"An operator, {by.operator}, cancelled it{f': {reason}' if reason else '.'}"
    approvals.withdraw(tx, now, request, Void(why, "withdrawn"))


def cut_off(tx: Tx, now: float, owner: str, by: Actor) -> int:
    """Leave a name nothing that could release a call. Returns how many grants that ended."""
    approvals.cut_off(tx, owner)
    in_force = grants.unended(tx, owner)
    for grant in in_force:
        end_grant(tx, now, grant, "revoked", by)
    return len(in_force)


def reassign(
    tx: Tx, now: float, request: Request, deputies: Mapping[str, str], by: Actor, reason: str | None
) -> None:
    """Let these people and groups, by id with their names, decide too. Votes and all other terms stay."""
    batches.stop_gathering(tx, request)
    if request.card.batch_id:  # A shared card names one set of approvers.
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
