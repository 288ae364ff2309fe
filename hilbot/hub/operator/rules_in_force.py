"""Which rules are in force, by the audit record."""

from typing import Literal

from ...core.admin_events import Actor
from ...core.policy.file import PolicyFile
from ...core.policy.recorded_text import recorded_text, without_addresses
from ...store import facts
from ...store.transaction import Tx
from .. import admin_events

Occasion = Literal["start", "reload"]

_LAST_RECORDED = "rules"


def are_last_recorded(tx: Tx, file: PolicyFile) -> bool:
    """A record that says nothing of rules means that there were none."""
    return file.sha256 == (facts.get(tx, _LAST_RECORDED) or PolicyFile().sha256)


def record(tx: Tx, now: float, file: PolicyFile, on: Occasion, by: Actor, pid: int) -> None:
    path = file.path and file.path.encode(errors="replace").decode()
    text = recorded_text(file)
    admin_events.record(tx, now, "rules_loaded", by, on=on, pid=pid, file=path, sha256=file.sha256, text=text)
    facts.put(tx, _LAST_RECORDED, file.sha256)


def record_refusal(tx: Tx, now: float, why: str, by: Actor, pid: int) -> None:
    reason = without_addresses(why).encode(errors="replace").decode()
    admin_events.record(tx, now, "rules_refused", by, pid=pid, reason=reason)
