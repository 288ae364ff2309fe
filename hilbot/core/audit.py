"""The audit record and its hash chain."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, JsonValue
from pydantic_core.core_schema import any_schema

from .people import Who

GENESIS = "0" * 64
PERSON_FACTS = ("full_name", "acted_at")
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)

# It was checked as it came in. To check or write a `JsonValue` calls Python for each of its parts.
_CheckedJson = Annotated[JsonValue, GetPydanticSchema(lambda *_: any_schema())]

EventType = Literal["HIL_REQUEST", "HIL_DECISION", "HIL_COMMAND", "HIL_EXECUTION", "HIL_REPORTED", "HIL_NOTE"]


class AuditEvent(BaseModel):
    """One thing that happened. Secrets in it are masked. docs/audit-format.md lists the kinds."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    version: int = 1
    seq: int
    at: str  # ISO 8601, in UTC, to the microsecond.
    type: EventType
    kind: str
    asker: str
    run_id: str
    channel: str
    request_id: str | None = None
    card: int | None = None
    revision: int | None = None
    requester: str | None = None
    person: Who | None = None
    via: Literal["button", "modal", "reply"] | None = None
    policies: list[dict[str, _CheckedJson]] = []
    shown: dict[str, _CheckedJson] | None = None  # The request's content as the person saw it.
    data: dict[str, _CheckedJson] = {}


def stamp_of(seconds: float) -> str:
    """A time as an event holds it."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def person_facts(full_name: str | None, typed_at: float | None) -> dict[str, str]:
    """What `data` says of whoever acted. A reply can be stored long after it was typed, unlike a click."""
    facts = {"full_name": full_name, "acted_at": typed_at and stamp_of(typed_at)}
    return {name: value for name, value in facts.items() if value}


def canonical(value: object) -> str:
    return _CANONICAL.encode(value)


def digest_of(salt: str, body: str) -> str:
    """The salt lets a record's content be erased later without its digest giving it away."""
    return hashlib.sha256((salt + body).encode()).hexdigest()


def link(previous: str, digest: str) -> str:
    return hashlib.sha256((previous + digest).encode()).hexdigest()
