"""An operator's webhook: where it goes, which events it gets, and when a message is tried again."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

Events = Literal["decided", "audit"]

GIVE_UP_SECONDS = 3 * 86_400
_PAUSES = (1, 5, 30, 300, 1800, 3600, 7200, 18_000, 36_000)
_LONGEST_AUDIT_PAUSE = 300  # Everything behind it waits too.


@dataclass(frozen=True)
class Webhook:
    place: str  # Where the operator wrote it.
    url: str = field(repr=False)
    secret_env: str
    events: Events = "decided"
    asker: str | None = None
    secret: str = field(default="", repr=False)

    @property
    def id(self) -> str:
        """Names its progress in the database. An address may hold a secret, so it is not stored."""
        return hashlib.sha256(repr((self.url, self.events, self.asker)).encode()).hexdigest()[:12]

    @property
    def name(self) -> str:
        """For logs and metrics."""
        return f"{urlsplit(self.url).hostname} {self.events} {self.id}"

    @property
    def in_order(self) -> bool:
        return self.events == "audit"

    def pause(self, failures: int, age: float, *, gone: bool) -> float | None:
        """Seconds until a failed message's next try, or None to give up. `gone` is for HTTP 410."""
        pause = _PAUSES[min(failures, len(_PAUSES)) - 1]
        if self.in_order:  # Giving up would leave a gap.
            return min(pause, _LONGEST_AUDIT_PAUSE)
        return None if gone or age >= GIVE_UP_SECONDS else pause
