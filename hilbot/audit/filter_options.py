"""Building a filter from the options of `hilbot audit`."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Literal, get_args

from ..core.audit import EventType
from ..core.errors import InvalidRequest
from ..core.one_line import odd_character
from ..core.people import Who
from ..store import audit_read
from ..store.store import Store
from .dates import read_period
from .history import EXCEPTIONS, OUTCOMES, RESULTS
from .query import Query, compile_where
from .record import read_event
from .wording import counted

_MEMBER_ID = re.compile(r"[UW][A-Z0-9_]{2,20}")
_MENTION = re.compile(r"<@([^|>]+)(?:\|[^>]*)?>")
_SYNONYMS = {
    "approve": "approved",
    "reject": "rejected",
    "denied": "rejected",
    "timeout": "timed_out",
    "pending": "open",
    "result_unknown": "unknown",
}

Tell = Callable[[str], None]


def read_filter(
    store: Store,
    tell: Tell,
    *,
    runs: Sequence[str] = (),
    people: Sequence[str] = (),
    kinds: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    actions: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    where: str | None = None,
    after: int | None = None,
    by: Literal["record", "request"] | None = None,
) -> Query:
    for option, values in {"--run": runs, "--person": people, "--kind": kinds, "--action": actions}.items():
        if not all(value.strip() and not odd_character(value, title=True) for value in values):
            raise InvalidRequest(f"{option} is empty or has a stray character. Give a name, or leave it out.")
    start = None if since is None else read_period(since, "--since")[0]
    end = None if until is None else read_period(until, "--until")[1]
    if start and end and start >= end:
        raise InvalidRequest(f"--since {since} is later than --until {until}. Swap them.")
    if where is not None:
        compile_where(where)  # So that a typo is an error before any record is read.
    everyone = cache(partial(_everyone, store))
    query = Query(
        runs=list(runs),
        people=[_member_id(store, typed, everyone, tell) for typed in people],
        kinds=[_kind(store, typed.strip(), tell) for typed in kinds],
        since=start,
        before=end,
        actions=[action.strip() for action in actions],
        outcomes=[_outcome(typed) for given in outcomes for typed in given.split(",")],
        where=where,
        after=after,
        by=by,
    )
    _warn_of_other_approvals(store, query, tell)
    if warning := erasure_warning(store, query):
        tell(warning)
    return query


def erasure_warning(store: Store, query: Query) -> str | None:
    """An erased record keeps its number, time and kind, so only those can say that it never matched."""
    if query.runs or query.people or (query.asks_about_requests and "erased" not in query.outcomes):
        kinds = query.kinds and [*query.kinds, "HIL_REPORTED"]
    elif query.kinds and "HIL_REPORTED" not in query.kinds:
        kinds = ["HIL_REPORTED"]  # Its kind was the agent's own text, and is gone.
    else:
        return None
    conditions = audit_read.matching(**query.model_dump(include={"since", "before", "after"}), kinds=kinds)
    if not (count := store.read(partial(audit_read.count_erased, conditions=conditions))):
        return None
    return (
        f"Erased calls may be left out: the filter cannot judge {counted(count, 'erased or pruned record')}. "
        "`hilbot audit list --outcome erased` shows them."
    )


def _outcome(typed: str) -> str:
    name = "_".join(_words(typed))
    name, known = _SYNONYMS.get(name, name), list(dict.fromkeys([*OUTCOMES, *RESULTS, *EXCEPTIONS]))
    if name in known:
        return name
    hint = "".join(f"Did you mean {close}? " for close in difflib.get_close_matches(name, known, n=1))
    raise InvalidRequest(f"--outcome cannot be {typed!r}. {hint}It takes: {', '.join(known)}.")


def _warn_of_other_approvals(store: Store, query: Query, tell: Tell) -> None:
    if "approve" not in query.kinds or "HIL_DECISION" in query.kinds:
        return
    others = {"edit": "edited and approved"} if query.by != "request" else {}
    others["allow"] = "allowed by a rule or a grant"
    same = query.model_dump(include={"runs", "people", "since", "before", "after"})
    for kind, how in others.items():
        conditions = audit_read.matching(**same, kinds=[kind])
        if kind not in query.kinds and store.read(partial(audit_read.has_any, conditions=conditions)):
            tell(
                f"--kind approve leaves out calls that were {how}, and there are some. "
                f"Add --kind {kind}, or use --by request --outcome approved."
            )


def _kind(store: Store, typed: str, tell: Tell) -> str:
    if typed.upper() in get_args(EventType):
        return typed.upper()
    for kind in dict.fromkeys([typed, typed.lower()]):
        if store.read(partial(audit_read.has_any, conditions=audit_read.matching(kinds=[kind]))):
            return kind
    # Not an error: "were there any rejections?" may well have the answer no.
    present = ", ".join(store.read(audit_read.kinds)) or "none"
    tell(f"No record has the kind {typed!r}. Those here are: {present}.")
    return typed.lower()


def _member_id(store: Store, typed: str, everyone: Callable[[], list[Who]], tell: Tell) -> str:
    text = _MENTION.sub(r"\1", typed.strip()).removeprefix("@")
    if store.read(partial(audit_read.has_any, conditions=audit_read.matching(people=[text.upper()]))):
        return text.upper()
    found = _called(text, everyone())
    if len({person.id for person in found}) > 1:
        raise InvalidRequest(f"--person {typed} could be {_either(found)}. Give the member id.")
    if found:
        tell(f"{typed} is {_either(found[:1])}.")
        return found[0].id
    if _MEMBER_ID.fullmatch(text):
        return text
    names = difflib.get_close_matches(
        text.lower(), [person.name.lower() for person in everyone()], cutoff=0.5
    )
    close = _either(person for person in everyone() if person.name.lower() in names)
    hint = (
        f"Did you mean {close}?" if close else "Give the name that `hilbot audit list` shows, or a member id."
    )
    if store.read(audit_read.has_erasures):
        hint += " Erased records name nobody."
    raise InvalidRequest(f"Nobody in the record is called {typed!r}. {hint}")


def _everyone(store: Store) -> list[Who]:
    """List the people in the record, once for each name that they have had."""
    events = (read_event(str(row.body)) for row in audit_read.rows(store, audit_read.with_a_person()))
    named = {
        (event.person.id, str(name)): None
        for event in events
        if event and event.person
        for name in (event.person.name, event.data.get("full_name"))
        if name
    }
    return [Who(id=id, name=name) for id, name in named]


def _called(name: str, people: list[Who]) -> list[Who]:
    """A whole name if there is one, or else a part: `alice` for `Alice Adams`."""
    words = _words(name)
    whole = [person for person in people if person.name == name or (words and _words(person.name) == words)]
    return whole or [person for person in people if words and set(words) <= set(_words(person.name))]


def _words(name: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))


def _either(people: Iterable[Who]) -> str:
    return " or ".join(f"{person.name!r} ({person.id})" for person in people)
