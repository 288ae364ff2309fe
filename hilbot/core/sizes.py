"""Telling large values from small ones, without reading all of a large one."""

import dataclasses

from pydantic import BaseModel

# In characters. Work on less than this holds nobody up, so it is done where it arises.
SLOW_TO_READ = 16_000
# Content of more than this is stored apart from its request, and is in the audit chain once a revision.
LARGE = 64_000

_TEXT, _NEST = (str, bytes), (list, tuple, dict)  # Made once, as every call is measured several times.


def exceeds(value: object, limit: int) -> bool:
    """Whether `value` would be over about `limit` characters of JSON, not counting models' field names."""
    waiting = [value]
    while waiting and limit >= 0:
        if (part := waiting.pop()) is None:
            continue
        if isinstance(part, _TEXT):
            limit -= len(part)
        elif isinstance(part, _NEST):
            limit -= 2 * len(part)
            if limit >= 0:
                waiting += [*part, *part.values()] if isinstance(part, dict) else part
        elif isinstance(part, int):
            limit -= part.bit_length() // 3
        elif isinstance(part, BaseModel) or dataclasses.is_dataclass(part):
            waiting += vars(part).values()
    return limit < 0
