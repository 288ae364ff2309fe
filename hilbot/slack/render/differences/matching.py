"""Comparing two texts in bounded time."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

MOST_STEPS = 300_000

Span = tuple[bool, Sequence[str], Sequence[str]]  # Whether it changed, the old pieces and the new.


class _BoundedMatcher(SequenceMatcher[str]):
    """difflib can take cubic time. Once its steps are spent, what is left counts as replaced whole."""

    def __init__(self, old: Sequence[str], new: Sequence[str], steps: int) -> None:
        super().__init__(None, old, new, autojunk=len(new) > 2000)
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._steps_before = [0, *accumulate(1 + len(places.get(piece, ())) for piece in old)]
        self._steps = steps

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        steps = self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if steps > self._steps:
            return Match(alo, blo, 0)
        self._steps -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)


def compare(old: Sequence[str], new: Sequence[str], steps: int = MOST_STEPS) -> list[Span]:
    """Spans that cover both in order. With too few steps they are coarser, and still true."""
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    old_rest, new_rest = old[start : len(old) - end], new[start : len(new) - end]
    spans = [
        (False, old[:start], new[:start]),
        *(
            (tag != "equal", old_rest[a:b], new_rest[c:d])
            for tag, a, b, c, d in _BoundedMatcher(old_rest, new_rest, steps).get_opcodes()
        ),
        (False, old[len(old) - end :], new[len(new) - end :]),
    ]
    return [span for span in spans if span[1] or span[2]]


def _common_length(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(old), len(new)))
