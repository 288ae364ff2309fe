"""The count of calls that were decided with no card. One message shows it, in place of a message for each."""

from pydantic import BaseModel

from .request import Request

LIST_TITLE = "Automatic calls, with times in UTC"
_MOST_ACTIONS = 6  # Named for each rule. An agent can make up any number of them.


class Count(BaseModel):
    allowed: bool
    source: str | None
    rule: str | None
    calls: int = 0
    actions: dict[str, int] = {}


class Tally(BaseModel):
    id: str
    channel: str
    thread_id: str
    asker: str | None = None
    run_id: str | None = None  # None for the one that a channel's runs share while they have no thread.
    counts: list[Count] = []
    failed: int = 0  # Allowed calls that failed, or whose result is not known.
    latest: str | None = None  # A request's id.
    updated_at: float = 0
    version: int = 0
    shown: bool = False  # It has been sent for posting.
    ts: str | None = None

    def calls(self, *, allowed: bool) -> int:
        return sum(count.calls for count in self.counts if count.allowed == allowed)

    def has_denied(self, rule: str | None, action: str | None) -> bool:
        """Whether another such denial would be a repeat."""
        return any(
            (count.allowed, count.rule) == (False, rule)
            and (action in count.actions or len(count.actions) == _MOST_ACTIONS)
            for count in self.counts
        )

    def add(self, request: Request) -> None:
        ending, action = request.ending, request.content.action_name or request.content.kind
        assert ending is not None
        new = Count(allowed=ending.outcome == "approved", source=ending.source, rule=ending.rule)
        alike = (
            c for c in self.counts if (c.allowed, c.source, c.rule) == (new.allowed, new.source, new.rule)
        )
        if (count := next(alike, new)) is new:
            self.counts.append(new)
        count.calls += 1
        if action in count.actions or len(count.actions) < _MOST_ACTIONS:
            count.actions[action] = count.actions.get(action, 0) + 1
        self.latest, self.updated_at = request.id, ending.at
