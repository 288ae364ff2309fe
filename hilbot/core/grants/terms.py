"""What a person chooses in "Allow for a while"."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Terms:
    """Every argument that is not named here stays pinned."""

    seconds: float
    unpinned: frozenset[str] = frozenset()
    prefixes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By a shell argument's name.
    uses: int | None = None
