"""Editing an approval's arguments in its modal."""

import pytest

from hilbot.core.forms import edit_fields, read_edit
from hilbot.core.kinds.approval import Approval
from hilbot.slack.render.modals import draw_modal, submitted_values
from tests.text.inspection import words
from tests.text.samples import TOKEN, request
from tests.text.submitting import submit

NOON = "2030-01-31T12:00:00"


def editable(arguments, **options):
    return request(Approval(action="run", arguments=arguments, editable=True, **options))


def edited(value, entry, stands_for=None):
    asked = editable({"a": value, "other": 1}, formats={"a": stands_for} if stands_for else {})
    view = submit(draw_modal("edit", asked, None), {"a": entry})
    return read_edit(asked, submitted_values(view, "edit", asked))


@pytest.mark.parametrize(
    ("before", "entry", "after", "stands_for"),
    [
        ("logs", "12", "12", None),
        ("logs", "", "", None),
        ("こんにちは", ":wave:", ":wave:", None),
        ("a\r\nb\r\n", "a\nc\nd", "a\r\nc\r\nd\r\n", None),
        ("a\r\nb", "a\r\nc\n", "a\r\nc", None),
        (1, "2", 2, None),
        (1.5, "2", 2.0, None),
        (True, "No", False, None),
        (None, '"x"', "x", None),
        ([1], "[1, 2.5]", [1, 2.5], None),
        ([1, "a"], "[true]", [True], None),
        ({"n": 1}, '{"n": null, "m": "x"}', {"n": None, "m": "x"}, None),
        ("12.50", "13", "13", "decimal"),
        ("2030-01-31", "2030-02-01", "2030-02-01", "date"),
        (NOON, "2030-01-31 13:00", "2030-01-31T13:00:00", "datetime"),
    ],
)
def test_an_edit_patches_only_what_changed(before, entry, after, stands_for):
    assert repr(edited(before, entry, stands_for)) == repr(({"a": after}, {}))


@pytest.mark.parametrize(
    ("before", "entry", "stands_for"),
    [
        ("a\nb\n", "a\r\nb", None),
        ("a\r\nb\r\n", "a\nb", None),
        ("Done 🎉", "Done :tada:", None),
        (1, "+1", None),
        ({"a": 1, "b": 2}, '{"b":2,"a":1}', None),
        (NOON, "2030-01-31 12:00", "datetime"),
    ],
)
def test_another_spelling_is_no_edit(before, entry, stands_for):
    assert edited(before, entry, stands_for) == ({}, {})


@pytest.mark.parametrize(
    ("before", "entry", "why", "stands_for"),
    [
        (1, "1.5", "whole number", None),
        (1, "", "Fill this in", None),
        (["a"], '"a"', "a [list]", None),
        (["a"], "null", "a [list]", None),
        ({}, "[]", "an {object}", None),
        ([1, 2], '[1, "2"]', "a number", None),
        ({"x": {"force": True}}, '{"x": {"force": "false"}}', "true or false", None),
        ("12.50", "lots", "Enter a number", "decimal"),
        (NOON, f"{NOON}Z", "Leave out the time zone", "datetime"),
        (f"{NOON}+01:00", NOON, "Keep a time zone", "datetime"),
    ],
)
def test_an_edit_must_keep_the_type(before, entry, why, stands_for):
    patch, errors = edited(before, entry, stands_for)

    assert patch == {}
    assert why in errors["a"]


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("password", "x", "masked"),
        ("a", "[masked]", "masked"),
        ("a", {"b": TOKEN}, "masked"),
        ("a", "logs\u200b", "cannot be seen"),
        ("a", "logs ", "with a space"),
        ("a", "a\r\nb\nc", "line ends"),
        ("a", "a\rb", "line ends"),
        ("a", "a\r\r\nb", "line ends"),
        ("a\nb", 1, "name"),
        ("locked", 1, "The agent"),
        pytest.param("a", "x" * 3001, "3,000 characters", id="long"),
        pytest.param("a", "x" * 9000, "3,000 characters", id="very long"),
        pytest.param("a", "😀" * 1501, "3,000 characters", id="long in UTF-16"),
    ],
)
def test_what_a_box_could_not_give_back_is_read_only_and_the_dialog_says_why(name, value, why):
    asked = editable({name: value, "other": 1}, locked=["locked"])

    assert [field.name for field in edit_fields(asked)] == ["other"]
    assert read_edit(asked, {name: "2", "unknown": "2"}) == ({}, {})
    *blocks, reasons, _ = draw_modal("edit", asked, None)["blocks"]
    assert "These cannot be edited" in words(blocks) and why in words(reasons)


@pytest.mark.parametrize(
    ("declared", "entry", "result"),
    [
        ({"type": "string", "pattern": "\r\n"}, "a\nc", ({"a": "a\r\nc"}, [])),
        ({"type": "string", "maxLength": 4}, "a\nbc", ({}, ["a"])),
        ({"enum": ["a\r\nb", "c\nd"]}, "1", ({"a": "c\nd"}, [])),
        ({"enum": ["a\r\nb", "c\nd"]}, "0", ({}, [])),
    ],
)
def test_a_schema_judges_text_with_its_real_line_ends(declared, entry, result):
    asked = editable({"a": "a\r\nb"}, argument_schema={"properties": {"a": declared}})

    patch, errors = read_edit(asked, {"a": entry})

    assert (patch, list(errors)) == result


def test_a_full_dialog_says_so_and_still_takes_what_fits():
    asked = editable({f"long_{number}": "é" * 2900 for number in range(40)} | {"short": 1})

    names = [field.name for field in edit_fields(asked)]

    assert names[0] == "long_0" and names[-1] == "short" and "long_39" not in names
    assert "no room" in words(draw_modal("edit", asked, None)["blocks"])


def test_nothing_can_be_edited_unless_the_agent_allows_it():
    assert read_edit(request(Approval(action="run", arguments={"a": 1})), {"a": "2"}) == ({}, {})


def test_a_second_edit_starts_from_the_first():
    asked = editable({"a": 1})
    asked.patch = {"a": 2}

    assert read_edit(asked, {"a": "2"}) == ({}, {})
    assert read_edit(asked, {"a": "1"}) == ({"a": 1}, {})
