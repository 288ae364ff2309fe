"""Whether Slack's events arrive. It is in the database, as one replica may post and another hear the echo."""

from dataclasses import dataclass

from ..store import facts
from ..store.transaction import Tx


@dataclass(frozen=True)
class Echoes:
    """Both times are Slack's."""

    last_event: float = 0
    unechoed_post: float = 0

    @property
    def are_missing(self) -> bool:
        return self.unechoed_post > self.last_event


def load(tx: Tx) -> Echoes:
    return Echoes(*(float(facts.get(tx, name) or 0) for name in vars(Echoes())))


def merge(tx: Tx, seen: Echoes) -> Echoes:
    """Each time only ever rises."""
    stored = vars(load(tx))
    for name, at in vars(seen).items():
        if at > stored[name]:
            facts.put(tx, name, repr(at))
    return load(tx)
