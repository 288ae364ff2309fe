"""Making and revoking agents' tokens, and withdrawing the requests of a name that has none left."""

import time

from ...core import lifecycle
from ...core.admin_events import Actor
from ...core.change import Change
from ...core.timings import timings
from ...store import facts, requests, tokens
from ...store.tokens import Token
from ...store.transaction import Tx
from .. import admin_events, commit
from ..hub import Hub
from .operating import cut_off

BATCH = 100  # Small enough that a click waits little behind it.
_REVOKED = "The agent's token was revoked."
_GRACE = "revoke_grace"


def create(tx: Tx, now: float, owner: str, channels: list[str], by: Actor) -> tuple[str, str]:
    """The new token's id and its secret."""
    # Within the grace it is a rotation. After it, the new token inherits nothing that could release a call.
    if (grace := announced_grace(tx)) is not None and owner in tokens.names_with_none(tx, since=now - grace):
        cut_off(tx, now, owner, by)
    token_id, secret = tokens.create(tx, owner, channels)
    admin_events.record(tx, now, "token_created", by, asker=owner, name=owner, id=token_id, channels=channels)
    return token_id, secret


def revoke(tx: Tx, now: float, id_or_name: str, by: Actor) -> list[Token]:
    """The tokens that were live until now."""
    live = [
        each for each in tokens.every(tx) if each.revoked_at is None and id_or_name in (each.id, each.owner)
    ]
    tokens.revoke(tx, id_or_name)
    for token in live:
        admin_events.record(tx, now, "token_revoked", by, asker=token.owner, name=token.owner, id=token.id)
    return live


def announce_grace(tx: Tx, seconds: float) -> None:
    """For `hilbot token revoke`, whose own settings may not be the server's."""
    facts.put(tx, _GRACE, str(seconds))


def announced_grace(tx: Tx) -> float | None:
    """That of the server that started last, or None if none has said."""
    seconds = facts.get(tx, _GRACE)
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
