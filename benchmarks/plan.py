"""What one run of the benchmark measures, and how much of it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sizes:
    warm_up: int  # Decisions that are thrown away.
    rounds: int  # Of the race between hilbot and its peers.
    scaling_rounds: int  # Of a race between a loaded hilbot and a fresh one.
    audit_records: int
    most_audit_records: int
    team_seconds: float
    input_bytes: int  # Of the largest request.


FULL = Sizes(
    warm_up=20,
    rounds=15,
    scaling_rounds=8,
    audit_records=15_000,
    most_audit_records=1_000_000,
    team_seconds=60,
    input_bytes=3_950_000,
)
QUICK = Sizes(
    warm_up=5,
    rounds=3,
    scaling_rounds=2,
    audit_records=5000,
    most_audit_records=50_000,
    team_seconds=15,
    input_bytes=400_000,
)


@dataclass(frozen=True)
class Plan:
    wanted: frozenset[str]
    sizes: Sizes
    scratch: Path
    calls: Path | None = None  # Recorded calls of coding agents.
    dippy: Path | None = None  # A checkout, as it is not on PyPI.

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))
