"""Pruning by age, as the bot and the command both do it."""

from collections.abc import Callable

from ...core.admin_events import Actor
from ...core.selection import Selection
from ...store.store import Store
from .eraser import Eraser
from .plan import Plan, Track


def pruning(store: Store, keep: float, by: Actor, clock: Callable[[], float], track: Track) -> Eraser:
    now = clock()
    plan = Plan(store, Selection(before=now - keep), now, track)
    return Eraser(plan, by, f"Older than {keep / 86_400:g} days", clock)
