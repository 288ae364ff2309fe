"""A filter together with the options that ask about whole requests."""

import re
from collections import Counter
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Literal, get_args

from ..core.audit import AuditEvent, EventType
from ..core.errors import InvalidRequest, SetupError
from ..core.people import Who
from ..core.policy.conditions import Condition, Doubt
from .filters import Filter
from .history import History, giver
from .record import call_in
from .wording import counted

_IN_HEADER = "query:"
_EVERY_TYPE = list(get_args(EventType))
_MOST_REASONS = 3


class Query(Filter):
    """By request, a request is chosen whole if one of its records meets the filter."""

    after: int | None = None
    actions: list[str] = []  # Patterns.
    outcomes: list[str] = []  # Outcomes, results or exceptions.
    where: str | None = None
    by: Literal["record", "request"] | None = None  # None is the format's own view.

    @classmethod
    def of(cls, wanted: Filter) -> "Query":
        """Exports of versions 1 and 2 kept a query as one more kind, after every type."""
        *types, last = wanted.kinds or [""]
        if types == _EVERY_TYPE and last.startswith(_IN_HEADER) and wanted == Filter(kinds=wanted.kinds):
            with suppress(ValueError):
                return cls.model_validate_json(last.removeprefix(_IN_HEADER))
        return cls(**wanted.model_dump())

    @property
    def filter(self) -> Filter:
        """The part that asks about single records."""
        return Filter(**self.model_dump(include=set(Filter.model_fields)))

    @property
    def asks_about_requests(self) -> bool:
        return bool(self.actions or self.outcomes or self.where)

    @property
    def needs_histories(self) -> bool:
        return self.asks_about_requests or (self.by == "request" and not self.keeps_all)

    @property
    def is_plain(self) -> bool:
        return not (self.after or self.needs_histories)

    @property
    def keeps_all(self) -> bool:
        return super().keeps_all and not (self.after or self.asks_about_requests)

    def matches(self, event: AuditEvent) -> bool:
        return (not self.after or event.seq > self.after) and super().matches(event)

    def __str__(self) -> str:
        parts = {
            "after record": self.after,
            "action": " or ".join(self.actions),
            "outcome": " or ".join(self.outcomes),
            "where": self.where,
        }
        words = [super().__str__(), *(f"{name} {value}" for name, value in parts.items() if value)]
        return ", ".join(filter(None, words)) + ", by request" * (self.by == "request")


class Matcher:
    """Puts a query to requests, and keeps count of those that its condition could not judge."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._condition = None if query.where is None else compile_where(query.where)
        self._doubts: Counter[str] = Counter()

    def chosen(self, history: History) -> set[int]:
        """The numbers of the request's records that the query keeps."""
        query = self._query
        if query.by != "request":
            kept = {event.seq for event in history.events if query.matches(event)}
        else:
            is_met = any(query.matches(like) for event in history.events for like in _counts_as(event))
            kept = {event.seq for event in history.events} if is_met else set()
        return kept if kept and self._admits(history) else set()

    def _admits(self, history: History) -> bool:
        query, action = self._query, history.action
        if query.actions and not (action and any(_fits(action, pattern) for pattern in query.actions)):
            return False
        if query.outcomes and {history.outcome, history.result, *history.exceptions}.isdisjoint(
            query.outcomes
        ):
            return False
        if self._condition is None:
            return True
        if (call := call_in(history.events[0], history.shown)) is None:
            return False
        if isinstance(verdict := self._condition.test(call), Doubt):
            is_listed = verdict.why in self._doubts or len(self._doubts) < _MOST_REASONS
            self._doubts[verdict.why if is_listed else "other reasons"] += 1
        return verdict is True

    @property
    def warning(self) -> str | None:
        if not self._doubts:
            return None
        reasons = "; ".join(f"{_plainer(why)} ({count:,})" for why, count in self._doubts.items())
        return (
            f"--where could not judge {counted(self._doubts.total(), 'call')}, and left them out: {reasons}."
        )


def compile_where(text: str) -> Condition:
    try:
        return Condition(text)
    except ValueError as error:
        raise InvalidRequest(
            f"--where is not a condition: {error}. Write it as in a rule, such as 'args.amount > 1000'."
        ) from None
    except ImportError:
        raise SetupError(
            "--where needs the extra `rules`. In hilbot's checkout: pip install '.[rules]'"
        ) from None


def _fits(action: str, pattern: str) -> bool:
    return action == pattern or fnmatchcase(action.casefold(), pattern.casefold())


def _plainer(why: str) -> str:
    return re.sub(r'^Key not found in map ?: "?(\w+)"?$', r"there is no \1", why)


def _counts_as(event: AuditEvent) -> list[AuditEvent]:
    """An edit that approves is an approval too, and a call that a grant allowed is its giver's."""
    if event.type == "HIL_DECISION" and event.kind == "edit" and event.data.get("votes") != 0:
        return [event, event.model_copy(update={"kind": "approve"})]
    if event.kind == "allow" and (who := giver(event)):
        return [event, event.model_copy(update={"person": Who.model_construct(**who)})]
    return [event]
