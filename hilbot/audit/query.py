"""What an auditor asks for. Each option is declared here, and the command line offers what it finds."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict

from ..core.audit import AuditEvent
from ..core.durations import parse_duration
from ..core.errors import InvalidRequest
from .records import Stamp, readable, stamp

_DAY = timedelta(days=1)
_TIME = re.compile(r"(.+?)[t ](\d\d?)(:\d\d)(:\d\d)?(\.\d{1,6})? ?(?:z|utc|(?:utc)?([+-]\d\d(?::?\d\d)?))?")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MONTHS = ("%Y-%m", "%B %Y", "%b %Y")


class Grouping(StrEnum):
    record = "record"
    request = "request"


class Breakdown(StrEnum):
    action = "action"
    policy = "policy"
    person = "person"


class Option(NamedTuple):
    flag: str
    metavar: str | None
    help: str


class Query(BaseModel):
    """A record must meet every part that is given. By request, one that does brings its whole request."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    runs: Annotated[list[str], Option("--run", "ID", "A run's id, or its start. Repeatable.")] = []
    askers: Annotated[list[str], Option("--asker", "NAME", "A token's name, or local. Repeatable.")] = []
    people: Annotated[list[str], Option("--person", "WHO", "A member id or a name. Repeatable.")] = []
    kinds: Annotated[
        list[str], Option("--kind", "KIND", "A kind (approve) or a type (HIL_DECISION). Repeatable.")
    ] = []
    since: Annotated[
        Stamp | None,
        Option(
            "--since",
            "DATE",
            'From the start of 2026-03-31, 2026-03, "2026-03-31 14:30", yesterday or 7d. '
            "UTC, unless it ends in an offset like +02:00.",
        ),
    ] = None
    before: Annotated[Stamp | None, Option("--until", "DATE", "To the end of this month, day or minute.")] = (
        None
    )
    after: Annotated[int | None, Option("--after", "SEQ", "Only what came after this record.")] = None
    actions: Annotated[
        list[str], Option("--action", "NAME", "An action, or a pattern like 'drop_*'. Repeatable.")
    ] = []
    outcomes: Annotated[
        list[str],
        Option(
            "--outcome",
            "HOW",
            "How a request ended (approved, rejected, timed_out), whether it ran (succeeded, failed, "
            "unknown) or an exception (edited, self_approved). Repeatable.",
        ),
    ] = []
    where: Annotated[
        str | None,
        Option("--where", "CEL", "A condition on the call as approved, such as 'args.amount > 1000'."),
    ] = None
    by: Annotated[
        Grouping | None,
        Option("--by", None, "A row for each. Default: request in HTML, and otherwise record."),
    ] = None

    @property
    def asks_about_requests(self) -> bool:
        return bool(self.actions or self.outcomes or self.where)

    @property
    def asks_about_content(self) -> bool:
        """Whether it asks about what an erasure removes."""
        return bool(self.runs or self.askers or self.people or self.asks_about_requests)

    @property
    def is_only_dates(self) -> bool:
        return not (self.asks_about_content or self.kinds or self.after)

    @property
    def keeps_all(self) -> bool:
        return self.is_only_dates and not (self.since or self.before)

    @property
    def needs_histories(self) -> bool:
        """Whether a record can be judged only together with the rest of its request."""
        return self.asks_about_requests or (self.by == Grouping.request and not self.keeps_all)

    def matches(self, event: AuditEvent) -> bool:
        """The parts that ask about single records."""
        return (
            (not self.runs or event.run_id in self.runs)
            and (not self.askers or event.asker in self.askers)
            and (not self.people or (event.person is not None and event.person.id in self.people))
            and (not self.kinds or event.kind in self.kinds or event.type in self.kinds)
            and (not self.since or event.at >= self.since)
            and (not self.before or event.at < self.before)
            and (not self.after or event.seq > self.after)
        )

    def names_action(self, action: str) -> bool:
        return any(action == each or fnmatchcase(action.casefold(), each.casefold()) for each in self.actions)

    def __str__(self) -> str:
        parts = {
            "run": " or ".join(self.runs),
            "asker": " or ".join(self.askers),
            "person": " or ".join(self.people),
            "kind": " or ".join(self.kinds),
            "from": self.since and readable(self.since),
            "before": self.before and readable(self.before),
            "after record": self.after,
            "action": " or ".join(self.actions),
            "outcome": " or ".join(self.outcomes),
            "where": self.where,
        }
        words = ", ".join(f"{name} {value}" for name, value in parts.items() if value)
        return words + ", by request" * (self.by == Grouping.request)


OPTIONS = {
    name: next(each for each in field.metadata if isinstance(each, Option))
    for name, field in Query.model_fields.items()
}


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
