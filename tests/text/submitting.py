"""A modal as Slack sends it back."""

from tests.text.inspection import nodes


def submit(view, entries):
    """`entries` are by label. Inputs that are left out keep what they were drawn with."""
    values = {
        block["block_id"]: {
            block["element"]["action_id"]: _state(block["element"], entries.get(block["label"]["text"]))
        }
        for block in nodes(view, "input")
    }
    return {**view, "state": {"values": values}}


def _state(element, entry):
    if element["type"] == "plain_text_input":
        return {"value": (element.get("initial_value") if entry is None else entry) or None}
    if element["type"] == "datepicker":
        return {"selected_date": entry or element.get("initial_date")}
    options = {option["text"]["text"]: option for option in element["options"]}
    if element["type"] == "multi_static_select":
        chosen = element.get("initial_options", []) if entry is None else [options[each] for each in entry]
        return {"selected_options": chosen}
    return {"selected_option": element.get("initial_option") if entry is None else options[entry]}
