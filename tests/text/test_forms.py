"""A form's fields, drawn in a modal and read back."""

import pytest

from hilbot.core.forms import read_values
from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.form import Form, FormField
from hilbot.core.kinds.supervision import Supervision
from hilbot.slack.render.modals import Submission, draw_modal, field_errors, read_submission, submitted_values
from tests.text.inspection import assert_sound_view, nodes
from tests.text.samples import request
from tests.text.submitting import submit


def form(*fields):
    return request(Form(prompt="Details", fields=list(fields)))


def field(type, name="a", **rules):
    return FormField(name=name, label=name, type=type, **rules)


def filled(asked, entries):
    view = submit(draw_modal("fill", asked, None), entries)
    return read_values(asked.content.fields, submitted_values(view, "fill", asked))


@pytest.mark.parametrize(
    ("asked", "entry", "value"),
    [
        (field("text"), "a <b>\r\nc", "a <b>\nc"),
        (field("integer"), " +12345678901234567890 ", 12345678901234567890),
        (field("integer", minimum=0, maximum=0), "0", 0),
        (field("number"), "1e3", 1000.0),
        (field("decimal"), "12.50", "12.50"),
        (field("boolean"), "No", False),
        (field("date"), "2030-01-31", "2030-01-31"),
        (field("datetime"), "2030-01-31 14:30Z", "2030-01-31T14:30:00+00:00"),
        (field("json"), '{"a": [1]}', {"a": [1]}),
        (field("choice", options=[5, 0, "x"]), "0", 0),
        (field("choice", options=["a", "b", "c"], many=True), ["a", "c"], ["a", "c"]),
        (field("integer", many=True), "1\n\n 2", [1, 2]),
        (field("boolean", many=True), "yes\nNo", [True, False]),
        # Left as they were drawn.
        (field("boolean", initial=False), None, False),
        (field("date", initial="2030-01-31"), None, "2030-01-31"),
        (field("choice", options=[1, True], initial=True), None, True),
        (field("text", many=True, initial=["a", "b"]), None, ["a", "b"]),
    ],
)
def test_an_entry_comes_back_with_its_type(asked, entry, value):
    values, errors = filled(form(asked), {"a": entry})

    assert (repr(values), errors) == (repr({"a": value}), {})


@pytest.mark.parametrize(
    ("asked", "entry", "why"),
    [
        (field("text"), "  ", "Fill this in"),
        (field("boolean"), None, "Fill this in"),
        (field("text", min_length=2), "a", "Too few characters"),
        (field("text", many=True, max_length=1), "a\nb", "Too many items"),
        (field("integer"), "1.0", "whole number"),
        (field("integer"), "1_000", "whole number"),
        (field("integer", minimum=1), "0", "1 or more"),
        (field("decimal", maximum=0.3), "0.30000000000000001", "0.3 or less"),
        (field("decimal"), "1,500", "no commas"),
        (field("number"), "nan", "Enter a number"),
        (field("number"), "1e999", "kept exactly"),
        (field("number"), "9007199254740993", "kept exactly"),
        (field("boolean", many=True), "maybe", "yes or no"),
        (field("date", many=True), "2030-02-30", "year-month-day"),
        (field("datetime"), "soon", "date and time"),
        (field("json"), "{“a”: 1}", "straight"),
        (field("json"), '{"a": 1, "a": 2}', "repeated key"),
        (field("json"), "[NaN]", "NaN"),
        pytest.param(field("json"), "[" * 60 + "]" * 60, "deep nesting", id="deep"),
    ],
)
def test_a_bad_entry_is_explained(asked, entry, why):
    values, errors = filled(form(asked), {"a": entry})

    assert values == {}
    assert why in errors["a"]


def test_a_blank_optional_field_is_left_out():
    assert filled(form(field("integer", required=False)), {}) == ({}, {})


def test_a_secret_default_is_not_put_in_its_box():
    assert "hunter2" not in str(draw_modal("fill", form(field("text", "password", initial="hunter2")), None))


def test_a_form_too_large_for_menus_takes_typed_choices():
    options = [f"{n} {'x' * 60}" for n in range(100)]
    asked = form(*(field("choice", f"f{n}", options=options, required=False) for n in range(25)))

    view = draw_modal("fill", asked, None)
    first, second, *_ = (each["label"]["text"] for each in nodes(view, "input") if "hint" in each)

    assert_sound_view(view)
    assert filled(asked, {first: options[7].upper(), second: "7"}) == (
        {first: options[7]},
        {second: "Pick one of the options."},
    )


def test_errors_go_on_their_field_or_else_on_the_first():
    asked = form(field("text", "a"), field("text", "b"))
    first, second = (block["block_id"] for block in nodes(draw_modal("fill", asked, None), "input"))

    assert field_errors("fill", asked, {"b": "Bad", "": "Worse"}) == {second: "Bad", first: "Worse"}


def test_a_note_comes_back_with_its_request_and_revision():
    asked = request(Approval(action="drop"), revision=2)

    view = submit(draw_modal("note", asked, "1.000001"), {"Note": "In use"})

    assert_sound_view(draw_modal("note", asked, None))
    assert read_submission(view) == Submission("note", "request-1", 2, "C1", "1.000001")
    assert submitted_values(view, "note", asked) == {"note": "In use"}


def test_a_retry_gives_the_agents_position_and_the_feedback():
    asked = request(Supervision(output="Draft", agents=["researcher", "writer"]))

    view = submit(draw_modal("retry", asked, None), {"Agent": "writer"})

    assert submitted_values(view, "retry", asked) == {"agent": "1", "feedback": ""}


@pytest.mark.parametrize("metadata", [None, "", "{}", '["launch", "r", 1, "C1", null]'])
def test_a_view_that_is_not_ours_is_refused(metadata):
    with pytest.raises(ValueError):
        read_submission({"private_metadata": metadata})
