"""Small parts from which the Block Kit rules are built. Each check yields the problems that it finds."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..state.model import Json
from . import mrkdwn

Check = Callable[[Any, str], Iterator[str]]
Rule = Callable[[Json], Iterable[str]]


def length(text: str) -> int:
    """Slack does not say what it counts. UTF-16 units are never fewer than characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def problem(message: str, pointer: str) -> str:
    return f"{message} [json-pointer:{pointer}]"


def satisfies(test: Callable[[Any], object], message: str) -> Check:
    def check(value: Any, pointer: str) -> Iterator[str]:
        if not test(value):
            yield problem(message, pointer)

    return check


def string(most: int | None = None, *, least: int = 1) -> Check:
    def check(value: Any, pointer: str) -> Iterator[str]:
        if not isinstance(value, str):
            yield problem("must provide a string", pointer)
        elif len(value) < least:
            yield problem(f"must be more than {least - 1} characters", pointer)
        elif most is not None and length(value) > most:
            yield problem(f"must be less than {most + 1} characters", pointer)

    return check


def matching(pattern: str) -> Check:
    return satisfies(
        lambda value: isinstance(value, str) and re.fullmatch(pattern, value), f"must match {pattern}"
    )


def integer(least: int, most: int) -> Check:
    return satisfies(
        lambda value: type(value) is int and least <= value <= most,
        f"must be an integer from {least} to {most}",
    )


def one_of(*values: str) -> Check:
    return satisfies(lambda value: value in values, f"must be one of: {', '.join(values)}")


boolean = satisfies(lambda value: isinstance(value, bool), "must provide a boolean")


def array(item: Check, most: int | None = None, *, least: int = 1) -> Check:
    def check(value: Any, pointer: str) -> Iterator[str]:
        if not isinstance(value, list):
            yield problem("must provide an array", pointer)
        elif len(value) < least:
            yield problem(f"must provide at least {least} items", pointer)
        elif most is not None and len(value) > most:
            yield problem(f"no more than {most} items allowed", pointer)
        else:
            for position, member in enumerate(value):
                yield from item(member, f"{pointer}/{position}")

    return check


def record(required: Mapping[str, Check], optional: Mapping[str, Check] | None = None, *rules: Rule) -> Check:
    """An object with just these fields. The rules run only once the fields are sound."""
    fields = {**required, **(optional or {})}

    def check(value: Any, pointer: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield problem("must provide an object", pointer)
            return
        found = [problem(f"missing required field: {key}", pointer) for key in required if key not in value]
        for key, member in value.items():
            if key in fields:
                found.extend(fields[key](member, f"{pointer}/{key}"))
            else:
                found.append(problem(f"invalid additional property: {key}", pointer))
        yield from found or (problem(message, pointer) for rule in rules for message in rule(value))

    return check


def by_type(kinds: Mapping[str, Check]) -> Check:
    def check(value: Any, pointer: str) -> Iterator[str]:
        kind = value.get("type") if isinstance(value, dict) else None
        if isinstance(kind, str) and kind in kinds:
            yield from kinds[kind]({key: member for key, member in value.items() if key != "type"}, pointer)
        else:
            yield problem(f"unsupported type: {kind} (the sandbox takes {', '.join(kinds)} here)", pointer)

    return check


def text(most: int, *, markup: bool = False) -> Check:
    """A text object, measured as Slack stores it: escaped."""

    def content(*, markup: bool) -> Check:
        limit = string(most)
        return lambda value, pointer: limit(
            mrkdwn.as_stored(value, markup=markup) if isinstance(value, str) else value, pointer
        )

    kinds = {"plain_text": record({"text": content(markup=False)}, {"emoji": boolean})}
    if markup:
        kinds["mrkdwn"] = record({"text": content(markup=True)}, {"verbatim": boolean})
    return by_type(kinds)


def repeats(field: str, objects: Iterable[Json]) -> Iterator[str]:
    seen = set()
    for value in (each[field] for each in objects if field in each):
        if value in seen:
            yield f'`{field}` "{value}" already exists'
        seen.add(value)
