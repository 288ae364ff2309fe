"""What an erasure is to take, and which requests it must leave."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .erasure import ERASED, PRUNED
from .request import Request
from .text_search import Match, SearchText

# How long after its approval a call may still be running. An agent that died never says that it ended.
RUNNING_SECONDS = 3600


@dataclass
class Findings:
    """What a search for a text came across, for the operator to check."""

    is_preview: bool = False  # Otherwise a search ends at the first match.
    matches: dict[str, dict[Match, str]] = field(default_factory=dict)  # By run, with where each first was.
    longer: set[str] = field(default_factory=set)  # Words that include the text, and are not it.
    in_doubt: set[str] = field(default_factory=set)  # Words that may be it, in what is not erased anyway.

    def note(self, matches: Iterable[Match], run_id: str | None, place: str) -> bool:
        """Whether any is whole."""
        is_held, in_doubt = False, set()
        for match in matches:
            if match.is_in_doubt:
                in_doubt.add(match.word)
            elif not match.is_whole:
                self.longer.add(match.word)
            elif not self.is_preview:
                return True
            else:
                is_held = True
                self.matches.setdefault(run_id or "", {}).setdefault(match, place)
        if not is_held:
            self.in_doubt |= in_doubt
        return is_held


@dataclass(frozen=True)
class Selection:
    """Exactly one of the first three is set. A search that is given a `place` adds to the findings."""

    run_id: str | None = None
    text: SearchText | None = None
    before: float | None = None
    findings: Findings = field(default_factory=Findings)

    @property
    def kind(self) -> str:
        return ERASED if self.before is None else PRUNED

    def holds(self, *texts: str | None, run_id: str | None = None, place: str = "") -> bool:
        if (search := self.text) is None:
            return False
        return self._any((match for text in texts for match in search.matches(text or "")), run_id, place)

    def is_in_file(self, content: bytes, run_id: str | None = None, place: str = "") -> bool:
        return self.text is not None and self._any(self.text.matches_in_bytes(content), run_id, place)

    def takes(self, run_id: str | None, at: float, stored: str, place: str = "") -> bool:
        """Whether it takes a row of JSON that belongs to that run and was last changed `at`."""
        if self.text is not None:
            return self._any(self.text.matches_in_row(stored), run_id, place)
        return run_id == self.run_id if self.before is None else at < self.before

    def _any(self, matches: Iterable[Match], run_id: str | None, place: str) -> bool:
        return self.findings.note(matches, run_id, place) if place else any(m.is_whole for m in matches)


def why_kept(request: Request, now: float) -> str | None:
    if request.ending is None:
        return "is open"
    if request.awaits_claim and not request.unclaimed:
        return "is approved, and its agent is about to make the call"
    if request.use and request.use.status == "claimed" and now < request.ending.at + RUNNING_SECONDS:
        return "has a call that may still be running"
    return None
