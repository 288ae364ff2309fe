"""What one run of the benchmark measures, and how much of it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sizes:
    warm_up: int  # Decisions that are thrown away.
    rounds: int  # Of the race between hilbot and its peers.
    scaling_rounds: int  # Of a race between a loaded hilbot and a fresh one.
    open_requests: int
    idle_seconds: float
    audit_events: int
    paced_asks: int
    team_seconds: float
    share_of_noise: float  # Of each backlog that a quiet run comes behind.
    imports: int
    input_bytes: int  # Of a large request.


FULL = Sizes(
    warm_up=20,
    rounds=25,
    scaling_rounds=8,
    open_requests=100_000,
    idle_seconds=20,  # As long as an agent's long poll, so that it takes in every periodic task.
    audit_events=1_000_000,
    paced_asks=100,
    team_seconds=120,
    share_of_noise=1,
    imports=11,
    input_bytes=3_950_000,
)
QUICK = Sizes(
    warm_up=5,
    rounds=3,
    scaling_rounds=2,
    open_requests=5000,
    idle_seconds=3,
    audit_events=50_000,
    paced_asks=10,
    team_seconds=15,
    share_of_noise=0.2,
    imports=3,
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
