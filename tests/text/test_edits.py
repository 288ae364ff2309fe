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
    ("name", "value"),
    [
        ("password", "x"),
        ("a", "[masked]"),
        ("a", {"b": TOKEN}),
        ("a", "logs\u200b"),
        ("a", "logs "),
        ("a", "a\r\nb"),
        ("a\nb", 1),
        ("locked", 1),
        pytest.param("a", "x" * 3001, id="long"),
        pytest.param("a", "😀" * 1501, id="long in UTF-16"),
    ],
)
def test_what_a_box_could_not_give_back_is_read_only(name, value):
    asked = editable({name: value, "other": 1}, locked=["locked"])

    assert [field.name for field in edit_fields(asked)] == ["other"]
    assert read_edit(asked, {name: "2", "unknown": "2"}) == ({}, {})
    assert "These cannot be edited" in words(draw_modal("edit", asked, None))


def test_nothing_can_be_edited_unless_the_agent_allows_it():
    assert read_edit(request(Approval(action="run", arguments={"a": 1})), {"a": "2"}) == ({}, {})


def test_a_second_edit_starts_from_the_first():
    asked = editable({"a": 1})
    asked.patch = {"a": 2}

    assert read_edit(asked, {"a": "2"}) == ({}, {})
    assert read_edit(asked, {"a": "1"}) == ({"a": 1}, {})
