"""What a check found."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Verdict = Literal["ok", "warn", "FAIL", "skip"]


class Finding(NamedTuple):
    """`text` never holds what a person typed, so that a report can be shared."""

    verdict: Verdict
    check: str
    text: str


Report = Callable[[Finding], None]
