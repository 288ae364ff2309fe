"""How far the agents are, from their journals."""

import json
from pathlib import Path


class Progress:
    def __init__(self, journals: list[Path]) -> None:
        self.entries: list[dict] = []
        self.begun: set[int] = set()
        self.finished: dict[int, None] = {}  # Jobs' numbers, in the order in which they finished.
        self._read = dict.fromkeys(journals, 0)

    def catch_up(self) -> list[dict]:
        """Returns the new entries. A line that is still being written is left for the next time."""
        known = len(self.entries)
        for path, start in self._read.items():
            with path.open("rb") as journal:
                journal.seek(start)
                *lines, rest = journal.read().split(b"\n")
                self._read[path] = journal.tell() - len(rest)
            for entry in map(json.loads, lines):
                self.entries.append(entry)
                if entry["entry"] == "began":
                    self.begun.add(entry["job"])
                elif entry["entry"] == "finished":
                    self.finished[entry["job"]] = None
        return self.entries[known:]
