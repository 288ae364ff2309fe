"""Dates as people type them. All are UTC unless they name an offset."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator

from ..core.durations import parse_duration
from ..core.errors import InvalidRequest

CLOCK_SKEW_SECONDS = 60  # Allowed between this machine, the bot's and Slack.

_DAY = timedelta(days=1)


_TIME = re.compile(r"(.+?)[t ](\d\d?)(:\d\d)(:\d\d)?(\.\d{1,6})? ?(?:z|utc|(?:utc)?([+-]\d\d(?::?\d\d)?))?")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MONTHS = ("%Y-%m", "%B %Y", "%b %Y")


def stamp(moment: datetime) -> str:
    """As in an event's `at`, so that times compare as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def now() -> str:
    return stamp(datetime.now(UTC))


def seconds(at: str) -> float:
    return datetime.fromisoformat(at).timestamp()


def _checked(text: str) -> str:
    if not text.endswith("+00:00") or stamp(datetime.fromisoformat(text)) != text:
        raise ValueError("is not a time in UTC to the microsecond")
    return text


Stamp = Annotated[str, AfterValidator(_checked)]


def readable(at: str) -> str:
    return f"{at[:10]} {at[11:19]} UTC"


def read_period(typed: str, option: str, present: datetime | None = None) -> tuple[str, str]:
    """The first instant of the month, day, minute or second that is named, and the first one after it."""
    text = " ".join(typed.lower().replace(",", " ").split())
    try:
        start, end = _period(text, present or datetime.now(UTC))
        return stamp(start), stamp(end)
    except (ValueError, OverflowError):
        raise InvalidRequest(
            f"{option} is {typed!r}, which is not a clear date. Write it like 2026-03-31, 2026-03, "
            '"31 March 2026", "2026-03-31 14:30", 2026-03-31T14:30+02:00, yesterday or "7 days ago". '
            "It is UTC unless it has an offset."
        ) from None


def _period(text: str, present: datetime) -> tuple[datetime, datetime]:
    if text == "now":
        return present, present
    if (ago := parse_duration(text.removesuffix(" ago"), needs_unit=True)) is not None:
        then = present - timedelta(seconds=ago)
        return then, then
    if timed := _TIME.fullmatch(text):
        day, hour, minute, second, fraction, offset = timed.groups("")
        clock = f"{hour:0>2}{minute}{second}{fraction}{offset or 'Z'}"
        start = datetime.fromisoformat(f"{_day(day, present).date()}T{clock}")
        return start, start + timedelta(seconds=1e-6 if fraction else 1 if second else 60)
    with suppress(ValueError):
        start = _parse(text, _MONTHS)
        return start, (start + 31 * _DAY).replace(day=1)
    with suppress(ValueError):
        start = _parse(text, ("%Y",))
        return start, start.replace(year=start.year + 1)
    start = _day(text, present)
    return start, start + _DAY


def _day(text: str, present: datetime) -> datetime:
    today = present.replace(hour=0, minute=0, second=0, microsecond=0)
    return {"today": today, "yesterday": today - _DAY}.get(text) or _parse(text, _DAYS)


def _parse(text: str, layouts: tuple[str, ...]) -> datetime:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout).replace(tzinfo=UTC)
    raise ValueError(text)
