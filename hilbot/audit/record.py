"""One audit record, as read from the database or from an export."""

import json
import re
from dataclasses import dataclass

from ..core.audit import AuditEvent, digest_of

_SALT = re.compile(r"[0-9a-f]{32}")


@dataclass(slots=True)
class Record:
    seq: int
    body: str
    salt: str
    digest: str
    previous: str
    hash: str
    permalink: str | None
    event: AuditEvent | None  # None if the body cannot be read.
    is_omitted: bool = False  # From an export, by its filter.

    @property
    def is_altered(self) -> bool:
        return not _SALT.fullmatch(self.salt) or digest_of(self.salt, self.body) != self.digest


def read_event(body: str) -> AuditEvent | None:
    try:
        return AuditEvent.model_validate_json(body)
    except ValueError:
        pass
    try:
        return AuditEvent.model_validate(json.loads(body))  # Only this parser takes a lone surrogate.
    except (ValueError, RecursionError):
        return None
