"""The operator's `hilbot.toml`, once it has been read."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from ..webhook import Webhook
from .rulebook import Rulebook


@dataclass(frozen=True)
class AuditSettings:
    channel: str | None = None  # Where decisions are copied.
    keep: float | None = None  # Seconds after which content is pruned. None keeps it for good.


@dataclass(frozen=True)
class PolicyFile:
    """One value for the whole file, so that it can be replaced in one step. Each section is a field."""

    path: str | None = None  # None if there is no file.
    text: str = ""
    rulebook: Rulebook = field(default_factory=Rulebook, compare=False)
    warnings: tuple[str, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    audit: AuditSettings = AuditSettings()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()
