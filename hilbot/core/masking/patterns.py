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


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """Like `finditer`, for a pattern that never matches nothing."""
    return pattern.finditer(text) if len(text) <= STRETCH else _in_stretches(pattern, text)


def occurs(pattern: re.Pattern[str], text: str) -> bool:
    return bool(pattern.search(text) if len(text) <= STRETCH else next(_in_stretches(pattern, text), None))


def replaced(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    """Like `sub`."""
    if len(text) <= STRETCH:
        return pattern.sub(replace, text)
    kept, copied = [], 0
    for found in _in_stretches(pattern, text):
        kept += [text[copied : found.start()], replace(found)]
        copied = found.end()
    return "".join([*kept, text[copied:]])


def _in_stretches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    # Only where a match may start is limited. It sees all of the text, so no secret is cut in two.
    up_to_next, position = _up_to(pattern.pattern, pattern.flags), 0
    while position < len(text):
        if (skipped := up_to_next.match(text, position)) is None:
            position += STRETCH
        else:
            found = pattern.match(text, skipped.end())
            assert found is not None
            yield found
            position = found.end()


@cache
def _up_to(source: str, flags: int) -> re.Pattern[str]:
    return re.compile(rf"(?s:.){{0,{STRETCH}}}?(?={source})", flags)
