"""Recording what people and operators do outside any request."""

from collections.abc import Sequence
from typing import Any

from ..core.admin_events import Actor
from ..core.audit import AuditEvent
from ..store import outbox
from ..store.outbox import Item
from ..store.threads import Thread
from ..store.transaction import Tx
from . import commit


def record(
    tx: Tx,
    now: float,
    kind: str,
    by: Actor,
    *,
    asker: str = "",
    run_id: str = "",
    post_in: Sequence[Thread] = (),
    **data: Any,
) -> AuditEvent:
    """Add an event to the chain, and its line to each thread. It has a `channel` only if it is posted."""
    event = commit.append(
        tx,
        now,
        type="HIL_NOTE",
        kind=kind,
        asker=asker,
        run_id=run_id,
        channel=post_in[0].channel if post_in else "",
        person=by.person,
        via=by.via,
        data=data | by.facts | ({"operator": by.operator} if by.operator else {}),
    )
    for thread in post_in:
        outbox.add(tx, thread.id, thread.channel, Item("line", payload={"seq": event.seq}))
    return event
