"""Lengths of time, as code gives them and as people type them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .errors import InvalidRequest, quoted

if TYPE_CHECKING:
    from datetime import timedelta

LONGEST_WAIT = 10 * 365 * 86_400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)?"
)


def parse_duration(text: str, *, needs_unit: bool = False) -> float | None:
    """Seconds, from a time as people type it, or None if it is not one."""
    match = _DURATION.fullmatch(text.strip().lower())
    if match is None or (needs_unit and match[2] is None):
        return None
    return float(match[1]) * _UNITS[(match[2] or "s")[0]]


def read_duration(text: str, name: str) -> float:
    if (duration := parse_duration(text)) is None:
        raise InvalidRequest(
            f'{name} is {quoted(text)}. Write a number of seconds, or a time such as "30m" or "2h".'
        )
    return duration


def seconds(duration: float | timedelta | None, name: str = "timeout") -> float | None:
    """A duration as a checked number of seconds."""
    if duration is None:
        return None
    from datetime import timedelta  # `hilbot hook` reads a duration before every call, and needs none.

    value = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if isinstance(value, bool) or not isinstance(value, int | float) or not value > 0:
        raise InvalidRequest(
            f"{name} must be a positive number of seconds or a timedelta, not {quoted(duration)}."
        )
    if value > LONGEST_WAIT:
        raise InvalidRequest(f"{name} is over ten years. Leave it out for no limit.")
    return float(value)
