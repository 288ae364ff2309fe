"""One field's value, to and from the text in its box. Errors are `ValueError`s worded for the person."""

import json
import math
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal

from pydantic import JsonValue

from ..kinds.form import FormField
from .constraints import violations

_DEEPEST_JSON = 50
_INTEGER = re.compile(r"[+-]?[0-9]{1,3000}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,4})?")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def write_value(field: FormField, value: JsonValue) -> str:
    """The text that stands for `value` in the field's box. A list has one item a line."""
    if field.many and isinstance(value, list):
        return "\n".join(_write_item(field, item) for item in value)
    return _write_item(field, value)


def _write_item(field: FormField, value: JsonValue) -> str:
    if isinstance(value, str) and field.type != "json":
        return value
    text = json.dumps(value, ensure_ascii=False)
    return text if field.many or len(text) <= 60 else json.dumps(value, ensure_ascii=False, indent=2)


def read_item(field: FormField, text: str) -> JsonValue:
    """One value of the field's type. A choice is given by its position among the options."""
    if field.type == "text":
        _check_constraints(field, text)
        return text
    text = text.strip()
    if field.type == "choice":
        if text not in map(str, range(len(field.options))):
            raise ValueError("Pick one of the options.")
        return field.options[int(text)]
    value = _READERS[field.type](text)
    if field.type in ("integer", "number", "decimal"):
        _check_constraints(field, float(str(value)) if field.type == "decimal" else value)
        _check_range(field, Decimal(str(value)))
    return value


def _check_constraints(field: FormField, value: JsonValue) -> None:
    if field.constraints and (found := violations(field.constraints, value)):
        raise ValueError(found[0].message)


def _check_range(field: FormField, number: Decimal) -> None:
    if field.minimum is not None and number < Decimal(str(field.minimum)):
        raise ValueError(f"Enter {field.minimum:.15g} or more.")
    if field.maximum is not None and number > Decimal(str(field.maximum)):
        raise ValueError(f"Enter {field.maximum:.15g} or less.")


def _integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError("Enter a whole number in digits alone, such as 1500.")
    return int(text)


def _decimal(text: str) -> str:
    # "1,500" is fifteen hundred to some people and one and a half to others.
    if not _NUMBER.fullmatch(text):
        raise ValueError("Enter a number with no commas or units, such as 1500 or 12.5.")
    return text.removeprefix("+")


def _number(text: str) -> float:
    number = float(_decimal(text))
    if not math.isfinite(number) or Decimal(repr(number)) != Decimal(text):
        raise ValueError("That number cannot be kept exactly. Use at most 15 digits.")
    return number


def _boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise ValueError("Enter yes or no.")
    return _BOOLEANS[text.lower()]


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Enter a date as year-month-day, such as 2030-01-31.") from None


def _datetime(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Enter a date and time, such as 2030-01-31 14:30+00:00.") from None


def _json(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text, object_pairs_hook=_without_repeats)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        _check_depth(value, _DEEPEST_JSON)
    except json.JSONDecodeError as error:
        raise ValueError(
            f'This is not JSON (line {error.lineno}, column {error.colno}). Text needs straight "quotes".'
        ) from None
    except (ValueError, RecursionError):
        raise ValueError("Enter JSON with no repeated key, NaN, broken character or deep nesting.") from None
    return value


def _without_repeats(pairs: list[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return members


def _check_depth(value: JsonValue, levels: int) -> None:
    if levels < 0:
        raise ValueError("too deep")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, levels - 1)


_READERS: dict[str, Callable[[str], JsonValue]] = {
    "integer": _integer,
    "number": _number,
    "decimal": _decimal,
    "boolean": _boolean,
    "date": _date,
    "datetime": _datetime,
    "json": _json,
}
