"""The table. It goes to stdout as Markdown, and progress goes to stderr."""

import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Literal, Self

from .processes import NotMeasured

_BEGAN = time.monotonic()


@dataclass(frozen=True)
class Row:
    measure: str
    figure: str
    target: str = ""
    result: Literal["met", "missed", "not measured", ""] = ""

    @classmethod
    def judged(cls, measure: str, figure: str, target: str, met: bool) -> Self:
        return cls(measure, figure, target, "met" if met else "missed")

    @classmethod
    def failed(cls, measure: str, error: Exception) -> Self:
        if not isinstance(error, NotMeasured):
            traceback.print_exception(error)
        return cls(measure, str(error).partition("\n")[0][:200] or repr(error), "", "not measured")

    @classmethod
    def compared(cls, measure: str, figure: str, ratio: float | None, limit: float, base: str) -> Self:
        """With no `ratio`, the figure stands but what it is compared with could not be measured."""
        target = f"≤ {limit:g}× {base}"
        if ratio is None:
            return cls(measure, figure, target, "not measured")
        return cls.judged(measure, f"{figure}, {ratio:.2f}×", target, ratio <= limit)


def table(rows: Sequence[Row]) -> str:
    lines = [["Measure", "Figure", "Target", "Result"]]
    lines += [[cell.replace("|", "\\|") for cell in astuple(row)] for row in rows]
    head, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([head, "|---|---|---|---|", *body])


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.1 else 0}f} ms"


def tell(progress: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _BEGAN), 60)
    print(f"{minutes:2}:{seconds:02} {progress}", file=sys.stderr, flush=True)
