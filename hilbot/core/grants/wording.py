"""A grant in words. The thread, App Home and the command line all use these."""

import re

from ..policy.call import Call
from ..wording import literal
from .offer import names_in
from .terms import Terms

ENDINGS = {
    "time": "Its time ran out.",
    "uses": "It was used up.",
    "revoked": "It was revoked.",
    "stop": "Its run was stopped.",
    "rules": "The operator's rules changed.",
    "giver": "Its giver may no longer approve such calls.",
}
_LONGEST_VALUE = 80
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def scope_words(call: Call, terms: Terms, card: int) -> str:
    """A line for the action, and one for each argument."""
    lines = [f"{_name(name)} {_condition(call, name, terms, card)}" for name in names_in(call)]
    on = f" on the same object as card #{card}" if call.receiver else ""
    return "\n".join([f"{_name(call.action or '')}{on}, {'where' if lines else 'with no arguments'}", *lines])


def length_words(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds % size == 0), ("second", 1))
    return f"{seconds / size:.12g} {unit}{'s' * (seconds != size)}"


def _condition(call: Call, name: str, terms: Terms, card: int) -> str:
    if name in terms.unpinned:
        return "is anything"
    if name in terms.prefixes:
        return f"starts with {literal(' '.join(terms.prefixes[name]))}"
    if name in call.objects:
        return f"is the same object as on card #{card}"
    value = literal(call.arguments[name])
    return f"is {value}" if len(value) <= _LONGEST_VALUE else f"is exactly as on card #{card}"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_.-]+", name) else literal(name)
