"""Reading a query as it was typed: names become ids, dates become times, and doubts are told."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, get_args

from ..core.audit import EventType
from ..core.errors import InvalidRequest
from ..core.people import Who
from ..core.wire import odd_character
from ..core.wording import counted
from ..store import audit_read
from ..store.store import Store
from .history import EXCEPTIONS, OUTCOMES, RESULTS, compile_where
from .query import OPTIONS, Grouping, Query, read_period

_MEMBER_ID = re.compile(r"[UW][A-Z0-9_]{2,20}")
_MENTION = re.compile(r"<@([^|>]+)(?:\|[^>]*)?>")
_SYNONYMS = {
    "approve": "approved",
    "reject": "rejected",
    "denied": "rejected",
    "timeout": "timed_out",
    "pending": "open",
    "result_unknown": "unknown",
    "running": "unknown",
}

Tell = Callable[[str], None]


def read_query(store: Store, given: Mapping[str, Any], tell: Tell) -> Query:
    """`given` has the text of each option that was given, by its name in `Query`."""
    typed = Query.model_construct(**given)
    for name in ("runs", "askers", "people", "kinds", "actions"):
        if not all(value.strip() and not odd_character(value, title=True) for value in getattr(typed, name)):
            raise InvalidRequest(
                f"{OPTIONS[name].flag} is empty or has a stray character. Give a name, or leave it out."
            )
    start = None if typed.since is None else read_period(typed.since, "--since")[0]
    end = None if typed.before is None else read_period(typed.before, "--until")[1]
    if start and end and start >= end:
        raise InvalidRequest(f"--since {typed.since} is later than --until {typed.before}. Swap them.")
    if typed.where is not None:
        compile_where(typed.where)  # So that a typo is an error before any record is read.
    everyone = cache(partial(_everyone, store))
    understood = {
        "runs": [_run_id(store, run, tell) for run in typed.runs],
        "askers": [_asker(store, asker.strip(), tell) for asker in typed.askers],
        "people": [_member_id(store, person, everyone, tell) for person in typed.people],
        "kinds": [_kind(store, kind.strip(), tell) for kind in typed.kinds],
        "since": start,
        "before": end,
        "actions": [action.strip() for action in typed.actions],
        "outcomes": [_outcome(outcome) for several in typed.outcomes for outcome in several.split(",")],
    }
    query = Query.model_validate({**given, **understood})
    _warn_of_other_approvals(store, query, tell)
    if warning := erasure_warning(store, query):
        tell(warning)
    return query


def erasure_warning(store: Store, query: Query) -> str | None:
    """An erased record keeps its number, time and kind, so only those can say that it never matched."""
    names = query.runs or query.askers or query.people
    if names or (query.asks_about_requests and "erased" not in query.outcomes):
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


def _run_id(store: Store, typed: str, tell: Tell) -> str:
    if store.read(partial(audit_read.has_any, conditions=audit_read.matching(runs=[typed]))):
        return typed
    if (found := store.read(partial(audit_read.run_starting_with, start=typed))) is not None:
        tell(f"{typed} is the start of the run {found}.")
    return found or typed


def _asker(store: Store, typed: str, tell: Tell) -> str:
    if not store.read(partial(audit_read.has_any, conditions=audit_read.matching(askers=[typed]))):
        tell(f"No record has the asker {typed!r}. See `hilbot token list`. Embedded agents are local.")
    return typed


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
    others = {"edit": "edited and approved"} if query.by != Grouping.request else {}
    others["allow"] = "allowed by a rule or a grant"
    same = query.model_dump(include={"runs", "askers", "people", "since", "before", "after"})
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
    events = (audit_read.read_event(row.body) for row in audit_read.rows(store, audit_read.with_a_person()))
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
