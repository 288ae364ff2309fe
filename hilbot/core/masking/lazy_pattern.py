"""Most text needs few of the masks' patterns, and compiling all would slow each run of `hilbot hook`."""

import re
from typing import Any, cast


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
