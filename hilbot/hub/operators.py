"""What an operator does: to requests, to tokens and to the rules in force."""

import time
from collections.abc import Mapping
from typing import Any, Literal

from ..core import lifecycle
from ..core.access import with_deputies
from ..core.admin_events import Actor
from ..core.approvals import Void
from ..core.change import Change
from ..core.errors import InvalidRequest
from ..core.request import Request
from ..core.rules import PolicyFile, recorded_text, without_addresses
from ..core.timings import timings
from ..store import grants, metadata, outbox, requests, threads, tokens
from ..store.tokens import Token
from ..store.transaction import Tx
from . import approvals, batches, commit
from .grants import end as end_grant
from .hub import Hub

# What an operator does to single requests. Each function is part of its caller's transaction.


def cancel(tx: Tx, now: float, request: Request, by: Actor, reason: str | None) -> None:
    """Withdraw an open request, or an approval that has not been used."""
    _record(tx, now, "cancelled", by, request, reason=reason)
    why = f"An operator, {by.operator}, cancelled it{f': {reason}' if reason else '.'}"
    approvals.withdraw(tx, now, request, Void(why, "withdrawn"))


def cut_off(tx: Tx, now: float, asker: str, by: Actor) -> int:
    """Leave a name nothing that could release a call. Returns how many grants that ended."""
    approvals.cut_off(tx, asker)
    in_force = grants.unended(tx, asker)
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
    commit.record_admin_event(
        tx,
        now,
        kind,
        by,
        asker=request.asker,
        run_id=request.run_id,
        post_in=[threads.get(tx, request.thread_id)] if posted else [],
        request=request.id,
        card=request.number or None,
        **data,
    )


# Making and revoking agents' tokens, and withdrawing the requests of a name that has none left.

BATCH = 100  # Small enough that a click waits little behind it.
_REVOKED = "The agent's token was revoked."
_GRACE = "revoke_grace"


def create_token(
    tx: Tx, now: float, asker: str, channels: list[str], by: Actor, person: str | None = None
) -> tuple[str, str]:
    """The new token's id and its secret."""
    if any(
        each.asker == asker and each.revoked_at is None and each.person != person for each in tokens.every(tx)
    ):
        raise InvalidRequest(
            f"{asker} has a token with a different --person, and tokens of one name share their requests. "
            "Choose another name, or revoke that token first."
        )
    # Within the grace it is a rotation. After it, the new token inherits nothing that could release a call.
    if (grace := announced_grace(tx)) is not None and asker in tokens.names_with_none(tx, since=now - grace):
        cut_off(tx, now, asker, by)
    token_id, secret = tokens.create(tx, asker, channels, person)
    personal: dict[str, Any] = {"acts_for": person} if person else {}
    commit.record_admin_event(
        tx, now, "token_created", by, asker=asker, name=asker, id=token_id, channels=channels, **personal
    )
    return token_id, secret


def revoke_tokens(tx: Tx, now: float, id_or_name: str, by: Actor) -> list[Token]:
    """The tokens that were live until now."""
    live = [
        each for each in tokens.every(tx) if each.revoked_at is None and id_or_name in (each.id, each.asker)
    ]
    tokens.revoke(tx, id_or_name)
    for token in live:
        commit.record_admin_event(
            tx, now, "token_revoked", by, asker=token.asker, name=token.asker, id=token.id
        )
    return live


def announce_grace(tx: Tx, seconds: float) -> None:
    """For `hilbot token revoke`, whose own settings may not be the server's."""
    metadata.put(tx, _GRACE, str(seconds))


def announced_grace(tx: Tx) -> float | None:
    """That of the server that started last, or None if none has said."""
    seconds = metadata.get(tx, _GRACE)
    return None if seconds is None else float(seconds)


async def withdraw_orphans(hub: Hub, grace: float) -> float | None:
    """A job for the scheduler. `grace` is how long a name may be without a token."""

    def orphans(tx: Tx) -> list[str]:
        return requests.open_ids(tx, tokens.names_with_none(tx, since=time.time() - grace), BATCH)

    def withdraw(tx: Tx) -> None:
        for request in requests.among(tx, orphans(tx)):
            change = Change(request, hub.clock())
            lifecycle.withdraw(change, _REVOKED)
            commit.commit(tx, change)

    if await hub.database.read(orphans):
        await hub.database.write(withdraw)
        return 0
    return min(grace, timings.idle) or None


# Which rules are in force, by the audit record.

Occasion = Literal["start", "reload"]

_LAST_RECORDED = "rules"


def are_rules_recorded(tx: Tx, file: PolicyFile) -> bool:
    """A record that says nothing of rules means that there were none."""
    return file.sha256 == (metadata.get(tx, _LAST_RECORDED) or PolicyFile().sha256)


def record_rules(tx: Tx, now: float, file: PolicyFile, on: Occasion, by: Actor, pid: int) -> None:
    path = file.path and file.path.encode(errors="replace").decode()
    text = recorded_text(file)
    commit.record_admin_event(
        tx, now, "rules_loaded", by, on=on, pid=pid, file=path, sha256=file.sha256, text=text
    )
    metadata.put(tx, _LAST_RECORDED, file.sha256)


def record_refused_rules(tx: Tx, now: float, why: str, by: Actor, pid: int) -> None:
    reason = without_addresses(why).encode(errors="replace").decode()
    commit.record_admin_event(tx, now, "rules_refused", by, pid=pid, reason=reason)
