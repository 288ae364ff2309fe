"""Regular expressions that are compiled late, and that search long text a stretch at a time."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, cast

# Most text needs few of the masks' patterns, and compiling all would slow each run of `hilbot hook`.


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)  # So only the first use comes here.
        return found


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but it compiles at the first use."""
    return cast("re.Pattern[str]", _Lazy(source, flags))


# Searching long text a stretch at a time, with the results of one search.
#
# A search holds the interpreter's lock, so one over megabytes would stop every other thread.

STRETCH = 8192

# Lower-case ASCII words. Each match of a pattern has one of its hints on the line where it starts, so other
# lines need no search. Looking for a word is some fifty times quicker than trying a pattern at each place.
Hints = tuple[str, ...]
_SAME_LETTER = {"\u0130": "i", "\u0131": "i", "\u017f": "s", "\u212a": "k"}  # All that `re` takes for ASCII.


def has_hint(text: str, hints: Hints) -> bool:
    return any(map(folded(text).__contains__, hints))


def matches(pattern: re.Pattern[str], text: str, hints: Hints = ()) -> Iterator[re.Match[str]]:
    """Like `finditer`, for a pattern that never matches nothing."""
    return pattern.finditer(text) if len(text) <= STRETCH else _in_stretches(pattern, text, hints)


def replaced(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str, hints: Hints = ()
) -> str:
    """Like `sub`."""
    if len(text) <= STRETCH:
        return pattern.sub(replace, text)
    kept, copied = [], 0
    for found in _in_stretches(pattern, text, hints):
        kept += [text[copied : found.start()], replace(found)]
        copied = found.end()
    return "".join([*kept, text[copied:]])


def _in_stretches(pattern: re.Pattern[str], text: str, hints: Hints) -> Iterator[re.Match[str]]:
    # Only where a match may start is limited. It sees all of the text, so no secret is cut in two.
    up_to_next, position = _up_to(pattern.pattern, pattern.flags, r"[^\n]" if hints else "(?s:.)"), 0
    for start, end in _lines_with(hints, text) if hints else [(0, len(text))]:
        position = max(position, start)
        while position < end:
            if (skipped := up_to_next.match(text, position)) is None:
                position = min(position + STRETCH, end)
            else:
                found = pattern.match(text, skipped.end())
                assert found is not None
                yield found
                position = found.end()


@cache
def _up_to(source: str, flags: int, skipped: str) -> re.Pattern[str]:
    return re.compile(rf"{skipped}{{0,{STRETCH}}}?(?={source})", flags)


def _lines_with(hints: Hints, text: str) -> list[tuple[int, int]]:
    """Where each starts and ends, in order."""
    lowered, lines = folded(text), set()
    for hint in hints:
        end = 0
        while (place := lowered.find(hint, end)) >= 0:
            end = lowered.find("\n", place) + 1 or len(lowered)
            lines.add((lowered.rfind("\n", 0, place) + 1, end))
    return sorted(lines)


def folded(text: str) -> str:
    """As small ASCII letters, in the way that a pattern ignores case. Each character keeps its place."""
    if not text.isascii():
        for other, letter in _SAME_LETTER.items():
            text = text.replace(other, letter)
        text = text.encode("ascii", "replace").decode()
    return text.lower()
