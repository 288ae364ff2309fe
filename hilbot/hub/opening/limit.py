"""The limit on an asker's open requests."""

from ...core.errors import TooManyRequests
from ...store import audit_write, requests
from ...store.transaction import Tx
from ..hub import Hub


def check_room(tx: Tx, hub: Hub, owner: str) -> None:
    """Every opening on any replica adds to the chain, so they are counted only once it has grown enough."""
    seq, _ = audit_write.head(tx)
    if seq < hub.room_until.get(owner, 0):
        return
    if (room := hub.max_open - requests.count_open(tx, owner)) <= 0:
        raise TooManyRequests(
            f"{owner} already has {hub.max_open:,} open requests, which is the limit. "
            "Withdraw some, give them time-outs, or raise HILBOT_MAX_OPEN."
        )
    hub.room_until[owner] = seq + room
