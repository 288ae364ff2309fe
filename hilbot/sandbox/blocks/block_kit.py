"""Block Kit's shapes and limits: https://docs.slack.dev/reference/block-kit"""

from collections.abc import Iterator

from ..state.model import Json
from .reading import options_of
from .schema import Check, array, boolean, by_type, integer, matching, one_of, record, repeats, string, text


def _options_agree(element: Json) -> Iterator[str]:
    if ("options" in element) == ("option_groups" in element):
        yield "must provide either options or option_groups"
    options = options_of(element)
    yield from repeats("value", options)
    for initial in [element.get("initial_option"), *element.get("initial_options", ())]:
        if initial and initial not in options:
            yield "an initial option must be exactly one of the options"


def _number_agrees(element: Json) -> Iterator[str]:
    if not element["is_decimal_allowed"]:
        for key in ("initial_value", "min_value", "max_value"):
            if "." in element.get(key, ""):
                yield f"{key} must be a whole number"
    if float(element.get("min_value", "-inf")) > float(element.get("max_value", "inf")):
        yield "min_value cannot be greater than max_value"


def _lengths_agree(element: Json) -> Iterator[str]:
    if element.get("min_length", 0) > element.get("max_length", 3000):
        yield "min_length cannot be greater than max_length"


def _has_content(section: Json) -> Iterator[str]:
    if "text" not in section and "fields" not in section:
        yield "must provide text or fields"


def _option(*, markup: bool) -> Check:
    # Slack's libraries disagree on a value's length (75 or 150), so the smaller holds.
    return record(
        {"text": text(75, markup=markup), "value": string(75)}, {"description": text(75, markup=markup)}
    )


_CONFIRM = record(
    {"title": text(100), "text": text(300, markup=True), "confirm": text(30), "deny": text(30)},
    {"style": one_of("primary", "danger")},
)
_ACTION = {"action_id": string(255), "confirm": _CONFIRM}
_FIELD = {"action_id": string(255), "placeholder": text(150), "focus_on_load": boolean}
_OPTION, _TICK = _option(markup=False), _option(markup=True)
_MENU = {
    **_ACTION,
    **_FIELD,
    "options": array(_OPTION, 100),
    "option_groups": array(record({"label": text(75), "options": array(_OPTION, 100)}), 100),
}
_NUMBER = matching(r"-?\d+(\.\d+)?")

_CLICKABLE = {
    "button": record(
        {"text": text(75)},
        {
            **_ACTION,
            "value": string(2000),
            "url": string(3000),
            "style": one_of("primary", "danger"),
            "accessibility_label": string(75),
        },
    ),
    "static_select": record({}, {**_MENU, "initial_option": _OPTION}, _options_agree),
}
_FILLABLE = {
    "static_select": _CLICKABLE["static_select"],
    "multi_static_select": record(
        {},
        {**_MENU, "initial_options": array(_OPTION), "max_selected_items": integer(1, 10_000)},
        _options_agree,
    ),
    "checkboxes": record(
        {"options": array(_TICK, 10)},
        {**_ACTION, "focus_on_load": boolean, "initial_options": array(_TICK)},
        _options_agree,
    ),
    "radio_buttons": record(
        {"options": array(_TICK, 10)},
        {**_ACTION, "focus_on_load": boolean, "initial_option": _TICK},
        _options_agree,
    ),
    "datepicker": record({}, {**_ACTION, **_FIELD, "initial_date": matching(r"\d{4}-\d\d-\d\d")}),
    "plain_text_input": record(
        {},
        {
            **_FIELD,
            "initial_value": string(3000, least=0),
            "multiline": boolean,
            "min_length": integer(0, 3000),
            "max_length": integer(1, 3000),
        },
        _lengths_agree,
    ),
    "number_input": record(
        {"is_decimal_allowed": boolean},
        {**_FIELD, "initial_value": _NUMBER, "min_value": _NUMBER, "max_value": _NUMBER},
        _number_agrees,
    ),
}

_STYLE = {"style": record({}, dict.fromkeys(("bold", "italic", "strike", "code", "underline"), boolean))}
_LEAVES = {
    "text": record({"text": string()}, _STYLE),
    "link": record({"url": string(3000)}, {**_STYLE, "text": string(), "unsafe": boolean}),
    "user": record({"user_id": matching(r"[UW][A-Z0-9]+")}, _STYLE),
    "usergroup": record({"usergroup_id": matching(r"S[A-Z0-9]+")}, _STYLE),
    "channel": record({"channel_id": matching(r"[CDG][A-Z0-9]+")}, _STYLE),
    "broadcast": record({"range": one_of("here", "channel", "everyone")}, _STYLE),
    "emoji": record({"name": string()}, {**_STYLE, "unicode": string()}),
    "date": record(
        {"timestamp": integer(0, 10**12), "format": string()},
        {**_STYLE, "fallback": string(), "url": string()},
    ),
}
_LINE = {"elements": array(by_type(_LEAVES))}
_BORDER = {"border": integer(0, 1)}
_RICH_TEXT = {
    "rich_text_section": record(_LINE),
    "rich_text_quote": record(_LINE, _BORDER),
    "rich_text_preformatted": record(
        {"elements": array(by_type({kind: _LEAVES[kind] for kind in ("text", "link")}))},
        {**_BORDER, "language": string()},
    ),
    "rich_text_list": record(
        {
            "style": one_of("bullet", "ordered"),
            "elements": array(by_type({"rich_text_section": record(_LINE)})),
        },
        {**_BORDER, "indent": integer(0, 8), "offset": integer(0, 10**9)},
    ),
}

_ID = {"block_id": string(255)}
_BLOCKS = {
    "header": record({"text": text(150)}, _ID),
    "divider": record({}, _ID),
    "section": record(
        {},
        {
            **_ID,
            "text": text(3000, markup=True),
            "fields": array(text(2000, markup=True), 10),
            "accessory": by_type(_CLICKABLE),
            "expand": boolean,
        },
        _has_content,
    ),
    "context": record({"elements": array(text(3000, markup=True), 10)}, _ID),
    "actions": record(
        {"elements": array(by_type(_CLICKABLE), 25)},
        _ID,
        lambda block: repeats("action_id", block["elements"]),
    ),
    "rich_text": record({"elements": array(by_type(_RICH_TEXT))}, _ID),
    "input": record(
        {"label": text(2000), "element": by_type(_FILLABLE)},
        {**_ID, "hint": text(2000), "optional": boolean, "dispatch_action": boolean},
    ),
}

_CELL = by_type({"raw_text": record({"text": string()}), "rich_text": _BLOCKS["rich_text"]})
_COLUMN = record({}, {"align": one_of("left", "center", "right"), "is_wrapped": boolean})
# Messages and App Home take it. Modals do not.
_TABLE = {
    "table": record({"rows": array(array(_CELL, 20), 100)}, {**_ID, "column_settings": array(_COLUMN, 20)})
}


def _one_table(surface: Json) -> Iterator[str]:
    if sum(block["type"] == "table" for block in surface["blocks"]) > 1:
        yield "only_one_table_allowed"


def _unique_blocks(surface: Json) -> Iterator[str]:
    return repeats("block_id", surface["blocks"])


def _can_be_submitted(modal: Json) -> Iterator[str]:
    if "submit" not in modal and any(block["type"] == "input" for block in modal["blocks"]):
        yield "must define `submit` to use an input block in modals"


_VIEW_BLOCKS = {"blocks": array(by_type(_BLOCKS), 100, least=0)}
_VIEW = {
    "private_metadata": string(3000, least=0),
    "callback_id": string(255, least=0),
    "external_id": string(255, least=0),
}

MESSAGE = record(
    {
        "blocks": array(
            by_type({**_BLOCKS, **_TABLE, "markdown": record({"text": string(12_000)}, _ID)}), 50, least=0
        )
    },
    {},
    _unique_blocks,
    _one_table,
)
VIEWS = {
    "home": record(
        {"blocks": array(by_type(_BLOCKS | _TABLE), 100, least=0)}, _VIEW, _unique_blocks, _one_table
    ),
    "modal": record(
        {**_VIEW_BLOCKS, "title": text(24)},
        {
            **_VIEW,
            "submit": text(24),
            "close": text(24),
            "clear_on_close": boolean,
            "notify_on_close": boolean,
        },
        _unique_blocks,
        _can_be_submitted,
    ),
}
