"""What the report opens with: counts, the time to a decision, and the requests that deserve a look."""

import sqlite3
from collections import Counter
from dataclasses import dataclass
from math import ceil

from .. import accounts
from ..history import EXCEPTIONS, OUTCOMES, RESULTS, History

MOST_EXAMPLES = 20


@dataclass(frozen=True)
class Waits:
    median: float
    ninetieth: float
    longest: float


class Summary:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE waits (seconds REAL)")
        self.requests = self.erased = self._waits = 0
        self._outcomes: Counter[str | None] = Counter()
        self._sources: Counter[str | None] = Counter()
        self._results: Counter[str | None] = Counter()
        self.exceptions: Counter[str] = Counter()
        self.examples: dict[str, list[tuple[int, str]]] = {name: [] for name in EXCEPTIONS}

    def add(self, history: History) -> None:
        if not history.events:
            self.erased += len(history.records) * (history.outcome == "erased")
            return
        self.requests += 1
        self._outcomes[history.outcome] += 1
        self._results[history.result] += 1
        self._sources[history.source] += history.ending is not None
        if history.source == "person" and (seconds := history.seconds_to_decide) is not None:
            self._database.execute("INSERT INTO waits VALUES (?)", (seconds,))
            self._waits += 1
        for name in history.exceptions:
            self.exceptions[name] += 1
            if self.exceptions[name] <= MOST_EXAMPLES:
                self.examples[name].append((history.seq, history.action or accounts.subject(history)[:40]))

    def counts(self) -> dict[str, list[tuple[str, int]]]:
        tables = {
            "Outcome": [(accounts.words(name), self._outcomes[name]) for name in OUTCOMES],
            "Ended by": [(label, self._sources[name]) for name, label in accounts.SOURCES.items()],
            "Approved calls": [(accounts.words(name), self._results[name]) for name in RESULTS],
        }
        return {title: [row for row in rows if row[1]] for title, rows in tables.items()}

    def waits(self) -> Waits | None:
        """Of the requests that people decided, by nearest rank."""
        if not self._waits:
            return None
        ranks = [ceil(self._waits * share) for share in (0.5, 0.9, 1)]
        ordered = enumerate(self._database.execute("SELECT seconds FROM waits ORDER BY 1"), 1)
        found = {rank: seconds for rank, (seconds,) in ordered if rank in ranks}
        return Waits(*(found[rank] for rank in ranks))
