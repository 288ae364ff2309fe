"""Requests and events to draw."""

from hilbot.core.audit import AuditEvent
from hilbot.core.people import Who
from tests.core.scene import request_with

TOKEN = "ghp_" + "a1B2" * 9  # Joined here so that secret scanners pass over it.
HASH = "0123456789abcdef" * 4
ALICE, BOB = Who(id="UALICE", name="Alice"), Who(id="UBOB", name="Bob")
NOW = 1_900_000_000.0


def request(content, **state):
    usual = {"id": "request-1", "asker": "local", "run_id": "run-1", "number": 1, "opened_at": NOW}
    return request_with(content=content, channel="C1", thread_id="thread-1", **usual | state)


def event(kind, data, **fields):
    usual = {"type": "HIL_DECISION", "run_id": "run-1", "person": ALICE, "card": 1}
    return AuditEvent(
        seq=7,
        at="2030-01-01T00:00:00+00:00",
        kind=kind,
        asker="local",
        channel="C1",
        data=data,
        **usual | fields,
    )
