"""What a schema makes of an edit's fields, and of what is typed in them."""

import pytest

from hilbot.core.forms import read_edit
from hilbot.core.kinds.approval import Approval
from hilbot.core.schemas import DECIMAL
from hilbot.slack.render.modals import draw_modal, submitted_values
from tests.text.inspection import nodes
from tests.text.samples import request
from tests.text.submitting import submit

TEXT_OR_NULL = {"type": ["string", "null"]}
NOON = "2030-01-31T12:00:00"


def asking(entry, value, stands_for=None, **root):
    schema = {"properties": {"a": entry}, "required": ["a"], "$defs": {"Size": {"enum": [1, 2]}}, **root}
    formats = {"a": stands_for} if stands_for else {}
    arguments = {"a": value, "b": 1}
    return request(
        Approval(action="run", arguments=arguments, editable=True, formats=formats, argument_schema=schema)
    )


def edited(asked, typed):
    view = submit(draw_modal("edit", asked, None), {} if typed is None else {"a": typed})
    return read_edit(asked, submitted_values(view, "edit", asked))


@pytest.mark.parametrize(
    ("entry", "before", "typed", "after"),
    [
        ({"type": "number"}, 250, "99.5", 99.5),
        ({"type": "number", "multipleOf": 0.01}, 1, "19.99", 19.99),
        ({"type": "number", DECIMAL: True}, 1, "0.10", "0.10"),
        ({"type": "number", "format": "decimal"}, 1, "0.10", 0.1),
        ({"$ref": "#/$defs/Size"}, 1, "2", 2),
        ({"enum": ["eu", "us"]}, "mars", "eu", "eu"),
        ({"enum": ["eu", None]}, "eu", "null", None),
        ({"type": ["boolean", "null"]}, None, "false", False),
        ({"type": "boolean"}, True, "No", False),
        (TEXT_OR_NULL, None, "12345", "12345"),
        (TEXT_OR_NULL, None, "null", "null"),
        (TEXT_OR_NULL, "x", "", None),
        ({"type": ["integer", "null"]}, 3, "", None),
        ({"type": ["string", "null"], "format": "date-time"}, None, NOON, NOON),
        ({"type": ["integer", "string"]}, 1, '"all"', "all"),
        ({"type": "integer"}, "5", "6", 6),
        ({"type": "integer"}, 1.5, "6", 6),
        ({"type": "array", "items": {"type": ["integer", "string"]}}, [1], '["x"]', ["x"]),
        ({"type": "string", "pattern": "^(?!x)"}, "a", "b", "b"),
        ({"type": "string"}, "a\nb\n", "a\nc ", "a\nc\n"),
        ({}, "a", "b\u00a0", "b"),
        (True, 1, "2", 2),
    ],
)
def test_an_edit_takes_the_declared_type_and_no_edit_changes_nothing(entry, before, typed, after):
    asked = asking(entry, before)

    assert repr(edited(asked, typed)) == repr(({"a": after}, {}))
    assert edited(asked, None) == ({}, {})


@pytest.mark.parametrize(
    ("entry", "before", "typed", "why"),
    [
        ({"type": "number", "exclusiveMinimum": 0}, 1, "0", "more than 0"),
        ({"type": "integer", "multipleOf": 5}, 5, "7", "multiple of 5"),
        ({"type": "string"}, "x", " ", "Fill this in"),
        ({"type": "string", "pattern": "^(a+)+$"}, "a", "a" * 99 + "!", "matches ^(a+)+$"),
        ({"type": "string", "format": "email"}, "a@b.c", "ada", "an email address"),
        ({"enum": [f"n{n}" for n in range(101)]}, "n1", "x", "one of"),
        (
            {"type": "array", "items": {"type": "integer"}},
            [],
            '[1, "2"]',
            "At [1]: Enter a value of type integer",
        ),
        ({"type": "object"}, {"force": True}, '{"force": "false"}', "true or false"),
        ({"type": "object", "required": ["id"]}, {"id": 1}, "{}", "must have"),
        ({"$ref": "#/properties/a"}, 1, "2", "cannot be used"),
        ({"$ref": "elsewhere.json"}, 1, "2", "cannot be used"),
    ],
)
def test_what_the_schema_forbids_is_refused_on_its_field(entry, before, typed, why):
    patch, errors = edited(asking(entry, before), typed)

    assert patch == {}
    assert why in errors["a"]


@pytest.mark.parametrize("kind", ["string", "number"])
def test_a_decimal_stays_one_whichever_way_the_schema_takes_it(kind):
    assert edited(asking({"type": kind}, "1.50", "decimal"), "2.50") == ({"a": "2.50"}, {})


def test_only_what_the_edit_breaks_is_held_against_it():
    rule = {"if": {"properties": {"a": {"const": 9}}}, "then": {"properties": {"b": {"minimum": 5}}}}
    asked = asking({"type": "integer"}, 1, required=["a", "omitted"], **rule)

    assert edited(asked, "2") == ({"a": 2}, {})
    assert edited(asked, "9") == ({}, {"a": "At b: Enter 5 or more."})


@pytest.mark.parametrize(
    ("entry", "value", "optional"),
    [
        ({"type": "string"}, "x", False),
        ({}, "x", False),
        ({"type": "string"}, "", True),
        (TEXT_OR_NULL, "x", True),
    ],
)
def test_text_is_optional_only_if_it_may_be_empty(entry, value, optional):
    assert next(iter(nodes(draw_modal("edit", asking(entry, value), None), "input")))["optional"] is optional
