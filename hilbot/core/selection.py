"""What an erasure is to take, and which requests it must leave."""

from dataclasses import dataclass

from .erasure import ERASED, PRUNED
from .request import Request
from .text_search import SearchText

# How long after its approval a call may still be running. An agent that died never says that it ended.
RUNNING_SECONDS = 3600


@dataclass(frozen=True)
class Selection:
    """Exactly one of these is set."""

    run_id: str | None = None
    text: SearchText | None = None
    before: float | None = None

    @property
    def kind(self) -> str:
        return ERASED if self.before is None else PRUNED

    def holds(self, *texts: str | None) -> bool:
        return self.text is not None and any(self.text.is_in(text) for text in texts if text)

    def takes(self, run_id: str | None, at: float, stored: str) -> bool:
        """Whether it takes a row of JSON that belongs to that run and was last changed `at`."""
        if self.text is not None:
            return self.text.is_in_row(stored)
        return run_id == self.run_id if self.before is None else at < self.before


def why_kept(request: Request, now: float) -> str | None:
    if request.ending is None:
        return "is open"
    if request.awaits_claim and not request.unclaimed:
        return "is approved, and its agent is about to make the call"
    if request.use and request.use.status == "claimed" and now < request.ending.at + RUNNING_SECONDS:
        return "has a call that may still be running"
    return None
