"""A modal's inputs: their values, the checks that Slack's client makes, and the state that it submits.

A value is a string, or a list of strings where several can be chosen. Options go by their `value`.
"""

import datetime
import re

from ..state.model import Json
from .reading import options_of
from .schema import length

Value = str | list[str] | None
SEVERAL = ("multi_static_select", "checkboxes")
SINGLE = ("static_select", "radio_buttons")


def inputs_of(view: Json) -> list[Json]:
    return [block for block in view["blocks"] if block["type"] == "input"]


def initial_value(element: Json) -> Value:
    if element["type"] in SEVERAL:
        return [option["value"] for option in element.get("initial_options", ())]
    if "initial_option" in element:
        return str(element["initial_option"]["value"])
    return element.get("initial_value") or element.get("initial_date")


def complaint(block: Json, value: Value) -> str | None:
    element = block["element"]
    if not value or (isinstance(value, str) and not value.strip()):
        return None if block.get("optional") else "Please complete this required field."
    if isinstance(value, list):
        most = element.get("max_selected_items", len(value))
        return f"You can select up to {most} items." if len(value) > most else None
    if element["type"] == "number_input":
        return _number_complaint(element, value)
    if element["type"] == "datepicker":
        return None if _is_date(value) else "Please enter a valid date."
    if length(value) < element.get("min_length", 0):
        return f"Please enter at least {element['min_length']} characters."
    if length(value) > (most := element.get("max_length", 3000)):
        return f"Please enter no more than {most} characters."
    return None


def state_of(element: Json, value: Value) -> Json:
    kind = element["type"]
    options = {option["value"]: option for option in options_of(element)}
    if kind in SEVERAL:
        return {"type": kind, "selected_options": [options[each] for each in value or ()]}
    if kind in SINGLE:
        return {"type": kind, "selected_option": options[value] if value else None}
    return {"type": kind, "selected_date" if kind == "datepicker" else "value": value or None}


def _number_complaint(element: Json, value: str) -> str | None:
    if not re.fullmatch(r"-?[0-9]*\.?[0-9]+", value):
        return "Please enter a number."
    if "." in value and not element["is_decimal_allowed"]:
        return "Please enter a whole number."
    if float(value) < float(element.get("min_value", "-inf")):
        return f"Please enter a number of at least {element['min_value']}."
    if float(value) > float(element.get("max_value", "inf")):
        return f"Please enter a number of at most {element['max_value']}."
    return None


def _is_date(value: str) -> bool:
    try:
        return datetime.date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
