"""Which rules are in force: in the audit record, and on each of the servers that share a database."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from ...core.admin_events import Actor
from ...core.policy.file import PolicyFile
from ...core.policy.recorded_text import recorded_text, without_addresses
from ...store import facts
from ...store.transaction import Tx
from .. import admin_events

Occasion = Literal["start", "reload"]

_LAST_RECORDED = "rules"
_SERVER = "server:"


@dataclass(frozen=True)
class Server:
    process: str
    rules: str  # The SHA-256 of its file.
    until: float  # It is taken for dead from then on.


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


def announce(tx: Tx, now: float, server_id: str, server: Server) -> None:
    facts.put(tx, _SERVER + server_id, json.dumps(asdict(server)))
    for name, each in _servers(tx).items():
        if each.until <= now:
            facts.remove(tx, name)


def leave(tx: Tx, server_id: str) -> None:
    facts.remove(tx, _SERVER + server_id)


def servers_that_differ(tx: Tx, now: float, server_id: str, rules: str) -> list[Server]:
    others = (each for name, each in sorted(_servers(tx).items()) if name != _SERVER + server_id)
    return [each for each in others if each.until > now and each.rules != rules]


def _servers(tx: Tx) -> dict[str, Server]:
    stored = {name: json.loads(value) for name, value in facts.starting_with(tx, _SERVER).items()}
    return {name: Server(each["process"], each["rules"], each["until"]) for name, each in stored.items()}
