"""How often people are asked, how often they agree and how fast, for `hilbot audit stats` and the report."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import accumulate
from math import ceil

from . import words
from .history import History
from .query import Breakdown
from .records import Directory

HEADINGS = ("Cards", "Approved", "Timed out", "Median wait", "90% within", "With no card")


class Waits:
    """Times to a decision, by whole seconds, which is all that is shown."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, seconds: float | None) -> None:
        if seconds is not None:
            self._counts[int(seconds)] += 1

    def within(self, share: float) -> str:
        """By nearest rank, in words. Empty if there are none."""
        if not (seconds := sorted(self._counts)):
            return ""
        totals = list(accumulate(self._counts[each] for each in seconds))
        return words.duration(seconds[bisect_left(totals, ceil(totals[-1] * share))])


@dataclass
class Figures:
    cards: int = 0
    automatic: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    waits: Waits = field(default_factory=Waits)

    def add_card(self, outcome: str, seconds: float | None) -> None:
        self.cards += 1
        self.outcomes[outcome] += 1
        self.waits.add(seconds)

    def cells(self) -> list[str]:
        approved = self.outcomes["approved"]
        judged = approved + self.outcomes["rejected"]
        # Rounded down, so that 100% means that none was rejected.
        share = f"{100 * approved // judged}%" if judged else ""
        waits = map(self.waits.within, (0.5, 0.9))
        return [f"{self.cards:,}", share, f"{self.outcomes['timed_out']:,}", *waits, f"{self.automatic:,}"]


class Stats:
    def __init__(self, by: Breakdown) -> None:
        self.by, self.total = by, Figures()
        self._groups: defaultdict[str, Figures] = defaultdict(Figures)
        self._directory = Directory()

    def add(self, history: History) -> None:
        if (opening := history.opening) is None:
            return
        if self.by == Breakdown.person:
            if opening.card is not None:
                self._add_people(history)
            names = []
        elif self.by == Breakdown.policy:
            names = history.policy_names or ["(no policy)"]
        else:
            names = [history.action or f"({history.shown.get('kind')})"]
        for figures in (self.total, *(self._groups[name] for name in names)):
            if opening.card is None:
                figures.automatic += 1
            else:
                figures.add_card(*_ending(history))

    def _add_people(self, history: History) -> None:
        """A card counts for each who voted on it, and a time-out for each who was named and did not."""
        for event in history.events:
            self._directory.learn(event)
        acts = {event.person.id: event for event in (*history.votes, *history.deciders) if event.person}
        for person, event in acts.items():
            if event.data.get("source") != "stop":
                vote = {"approve": "approved", "edit": "approved", "reject": "rejected"}.get(event.kind, "")
                self._groups[person].add_card(vote, history.seconds_until(event))
        if history.outcome == "timed_out":
            for name in history.asked or [words.ANY_MEMBER]:
                if name not in acts:
                    self._groups[name].add_card("timed_out", None)

    def rows(self) -> Iterator[list[str]]:
        """Most cards first."""
        for name in sorted(self._groups, key=lambda name: (-self._groups[name].cards, name)):
            yield [self._directory.label(name), *self._groups[name].cells()]


def _ending(history: History) -> tuple[str, float | None]:
    """A stop says nothing of any one call, and a call that an edit moved is judged on its new card."""
    if history.source == "person":
        return "" if history.moved_to else history.outcome, history.seconds_to_decide
    return "timed_out" if history.outcome == "timed_out" else "", None


class Days:
    """Calls a day, by who or what decided them."""

    def __init__(self) -> None:
        self._calls: defaultdict[str, Counter[str | None]] = defaultdict(Counter)

    def add(self, history: History) -> None:
        if history.opening and history.action:
            self._calls[history.opening.at[:10]][history.source] += 1

    def latest(self, most: int) -> list[tuple[str, Counter[str | None]]]:
        """Up to the last day that has a call, with the quiet days between."""
        try:
            first, last = date.fromisoformat(min(self._calls)), date.fromisoformat(max(self._calls))
        except ValueError:  # There are no calls, or a record's time was tampered with.
            return []
        days = (str(last - timedelta(ago)) for ago in reversed(range(min(most, (last - first).days + 1))))
        return [(day, self._calls.get(day, Counter())) for day in days]
