"""The filter that selects records for a listing or an export."""

from pydantic import BaseModel, ConfigDict

from ..core.audit import AuditEvent
from .dates import Stamp, readable


class Filter(BaseModel):
    """A record must meet every part that is given. This is also the `filter` of a JSONL export."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    runs: list[str] = []
    people: list[str] = []
    kinds: list[str] = []  # Kinds, or types.
    since: Stamp | None = None
    before: Stamp | None = None

    @property
    def is_only_dates(self) -> bool:
        return not (self.runs or self.people or self.kinds)

    @property
    def keeps_all(self) -> bool:
        return self.is_only_dates and not (self.since or self.before)

    def matches(self, event: AuditEvent) -> bool:
        return (
            (not self.runs or event.run_id in self.runs)
            and (not self.people or (event.person is not None and event.person.id in self.people))
            and (not self.kinds or event.kind in self.kinds or event.type in self.kinds)
            and (not self.since or event.at >= self.since)
            and (not self.before or event.at < self.before)
        )

    def __str__(self) -> str:
        parts = {
            "run": " or ".join(self.runs),
            "person": " or ".join(self.people),
            "kind": " or ".join(self.kinds),
            "from": self.since and readable(self.since),
            "before": self.before and readable(self.before),
        }
        return ", ".join(f"{name} {value}" for name, value in parts.items() if value)
