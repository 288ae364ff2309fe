"""Finding edits in a call's arguments. The diff is worked out here, so it is never the agent's claim."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

# These name texts whatever they hold.
_TEXT_PAIRS = [
    (f"old{ending}", f"new{ending}")
    for ending in ("_string", "_str", "_text", "_content", "_source", "String", "Text", "Content")
]
# These may as well be two dates or two names, which read better side by side.
_VAGUE_PAIRS = [("old", "new"), ("before", "after")]
_MOST_EDITS = 100


@dataclass(frozen=True)
class Edit:
    place: str  # In a list of edits, such as "2 of 3".
    old_name: str
    new_name: str
    old: str
    new: str
    rest: dict[str, JsonValue]  # What else a listed edit holds, such as `replace_all`.


def edits_in(arguments: Mapping[str, JsonValue]) -> Iterator[tuple[list[str], list[Edit]]]:
    """The edits, each with the names of the arguments that it stands for."""
    if pair := _pair_in(arguments, vague=False):
        old, new = pair
        yield [old, new], [Edit("", old, new, str(arguments[old]), str(arguments[new]), {})]
    for name, value in arguments.items():
        if isinstance(value, list) and 0 < len(value) <= _MOST_EDITS:
            edits = [_listed(f"{n} of {len(value)}", item) for n, item in enumerate(value, 1)]
            if all(edits):
                yield [name], list(filter(None, edits))


def _listed(place: str, item: JsonValue) -> Edit | None:
    if not isinstance(item, dict) or not (pair := _pair_in(item, vague=True)):
        return None
    rest = {name: value for name, value in item.items() if name not in pair}
    return Edit(place, *pair, str(item[pair[0]]), str(item[pair[1]]), rest)


def _pair_in(members: Mapping[str, JsonValue], *, vague: bool) -> tuple[str, str] | None:
    for pair in _TEXT_PAIRS + _VAGUE_PAIRS:
        old, new = members.get(pair[0]), members.get(pair[1])
        if isinstance(old, str) and isinstance(new, str):
            is_text = len(old) + len(new) > 120 or "\n" in old + new or (old + new).count(" ") > 2
            if vague or is_text or pair in _TEXT_PAIRS:
                return pair
    return None
