"""One audit record, as read from the database or from an export."""

import json
import re
from dataclasses import dataclass

from ..core.audit import AuditEvent, canonical, digest_of
from ..core.erasure import NO_SALT, blank, erased_by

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
    def is_erased(self) -> bool:
        """Whether it is blank. Only the chain can tell whether an erasure record accounts for that."""
        if self.salt != NO_SALT or (event := self.event) is None or (erasure := erased_by(event)) is None:
            return False
        return self.body == canonical(blank(event.seq, event.at, event.type, event.kind, erasure))

    @property
    def is_altered(self) -> bool:
        if self.is_erased:
            return False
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
