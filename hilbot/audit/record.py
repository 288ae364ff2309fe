"""One audit record, as read from the database or from an export."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.audit import AuditEvent, canonical, digest_of
from ..core.erasure import NO_SALT, blank, erased_by
from ..core.kinds.approval import Approval
from ..core.policy.call import Call

_SALT = re.compile(r"[0-9a-f]{32}")
_JUDGED = ("action", "arguments", "formats", "omitted", "masked", "described")
_BLANK = Approval.model_construct(action="")


class Context(NamedTuple):
    """What the rest of a record's request says about it."""

    shown: dict[str, Any] | None = None  # For a record that shows nothing itself.
    result: str | None = None  # Whether the call ran.
    is_void: bool = False  # A vote that an edit, or its maker's next vote, voided.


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
    context: Context = Context()  # noqa: RUF009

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


def call_in(event: AuditEvent, shown: dict[str, Any]) -> Call | None:
    """The approval that `shown` holds, as the rules see it."""
    if not isinstance(shown.get("action"), str) or not isinstance(shown.get("arguments"), dict):
        return None
    # Not validated again, which would take longer than the rules do.
    content = _BLANK.model_copy(update={name: shown[name] for name in _JUDGED if name in shown})
    return Call(content, event.channel, None, event.asker, event.run_id, event.requester)


def read_event(body: str) -> AuditEvent | None:
    try:
        return AuditEvent.model_validate_json(body)
    except ValueError:
        pass
    try:
        return AuditEvent.model_validate(json.loads(body))  # Only this parser takes a lone surrogate.
    except (ValueError, RecursionError):
        return None
