"""Whatever is asked or typed, the blocks fit Slack and stay inert, and the parsers do not crash."""

import inspect
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hilbot.core.audit import canonical
from hilbot.core.forms import read_edit, read_values
from hilbot.core.kinds.approval import Approval
from hilbot.core.masking import mask, visible
from hilbot.core.replies import parse_reply, read_choice, read_command
from hilbot.core.tool_arguments import read_arguments
from hilbot.slack.render.audit_lines import draw_audit_line
from hilbot.slack.render.blocks import TextFile
from hilbot.slack.render.cards import attachments, draw_card
from hilbot.slack.render.home import PAGE_SIZE, Page, draw_card_modal, draw_home, draw_waiting
from hilbot.slack.render.messages import draw_full_text, draw_plain, draw_remark, draw_reminder
from hilbot.slack.render.modals import draw_modal, draw_notice_modal, submitted_values
from hilbot.slack.wire_text import escape, is_aside, typed_text
from tests.text import strategies as any_
from tests.text.inspection import assert_sound_message, assert_sound_view, nodes, words
from tests.text.samples import HASH, TOKEN, event, request
from tests.text.strategies import seeded
from tests.text.submitting import submit

KINDS = [
    "input",
    "approve",
    "reject",
    "edit",
    "refused",
    "timeout",
    "withdrawn",
    "continue",
    "retry",
    "store",
    "tool",
    "stop",
    "failed",
]
DETAILS = ["value", "comment", "attempt", "reason", "default", "agent_name", "command", "result", "detail"]


@pytest.mark.parametrize("contents", ["questions", "approvals", "forms", "supervisions"])
@seeded(35)
@given(data=st.data(), compact=st.booleans())
def test_any_card_is_sound(contents, data, compact):
    asked = data.draw(any_.requests(getattr(any_, contents)))

    card = draw_card(asked, compact=compact)

    assert_sound_message(card, pings=any_.APPROVERS)


@pytest.mark.parametrize(
    ("verb", "contents"), [("edit", "approvals"), ("fill", "forms"), ("retry", "supervisions")]
)
@seeded(20)
@given(data=st.data())
def test_any_modal_is_sound(verb, contents, data):
    asked = request(data.draw(getattr(any_, contents)))

    assert_sound_view(draw_modal(verb, asked, "1.000001"))


@seeded(60)
@given(
    type=st.sampled_from(["HIL_DECISION", "HIL_DECISION", "HIL_EXECUTION", "HIL_REPORTED"]),
    kind=st.sampled_from(KINDS) | any_.names,
    value=any_.json_values,
    changed=any_.arguments,
    person=st.none() | any_.people,
    name=any_.names,
)
def test_any_audit_line_is_sound(type, kind, value, changed, person, name):
    data = dict.fromkeys(DETAILS, value) | {"before": changed, "after": changed, "votes": 1, "quorum": 2}
    happened = event(kind, data, type=type, person=person, run_id=name, shown={"action": name})

    assert_sound_message(draw_audit_line(happened, HASH))


@seeded(15)
@given(any_.requests(any_.questions | any_.approvals), st.sampled_from([0, 1, 11, 200]))
def test_any_waiting_list_and_reminder_is_sound(asked, count):
    asked.card.permalink = "https://team.example/archives/C1/p1"

    page = Page([asked.model_copy(update={"id": f"r{n}"}) for n in range(min(count, PAGE_SIZE))], count)
    assert_sound_view(draw_home(page, 0), links=[asked.card.permalink])
    assert_sound_view(draw_card_modal(asked), pings=any_.APPROVERS, links=[asked.card.permalink])
    assert_sound_message(draw_waiting(page), links=[asked.card.permalink])
    assert_sound_message(draw_reminder(asked, "reminded", any_.APPROVERS[:count]), pings=any_.APPROVERS)


@seeded(50)
@given(any_.texts, any_.names)
def test_any_remark_or_notice_is_sound(text, name):
    assert_sound_message(draw_remark(text, name, name))
    assert_sound_message(draw_plain(text))
    assert_sound_view(draw_notice_modal(text))


@seeded(25)
@given(any_.texts.map(visible))
def test_a_file_sent_as_messages_loses_nothing(text):
    parts = draw_full_text(TextFile("approval-1.txt", text))

    for part in parts:
        assert_sound_message(part)
    assert "".join(leaf["text"] for part in parts for leaf in nodes(part.blocks, "text")) == text


@seeded(40)
@given(st.lists(any_.texts, max_size=4), st.booleans())
def test_the_end_of_every_argument_is_on_the_card_or_in_its_file(values, compact):
    arguments = {f"name{n}": f"{value} {TOKEN}; end{n}" for n, value in enumerate(values)}
    asked = request(Approval(action="run", arguments=arguments))

    files = "".join(file.text for file in attachments(asked, compact=compact))
    shown = words(draw_card(asked, compact=compact).blocks) + files

    assert all(f"; end{n}" in shown for n in range(len(values)))
    assert f" {TOKEN};" not in shown


@seeded(40)
@given(any_.arguments)
def test_an_edit_modal_submitted_untouched_changes_nothing(arguments):
    asked = request(Approval(action="run", arguments=arguments, editable=True))

    view = submit(draw_modal("edit", asked, None), {})

    assert read_edit(asked, submitted_values(view, "edit", asked)) == ({}, {})


@seeded(80)
@given(any_.json_values)
def test_masking_twice_is_masking_once(value):
    # The agent masks, and then the hub and the card do.
    assert mask(mask(value)) == mask(value)


@seeded(300)
@given(any_.snippets | any_.texts | st.text(st.characters(), max_size=20))
def test_no_typed_text_crashes_a_parser(wire):
    def search(q, limit: int = 3): ...

    text = typed_text(wire, "UBOT")

    assert is_aside(wire, "UBOT") in (True, False)
    assert read_choice(text, ["yes", "1", "*"]) in ("yes", "1", "*", None)
    assert read_command(text, ["search"]).kind in [
        "continue",
        "retry",
        "store",
        "tool",
        "stop",
        "unknown",
        "empty",
    ]
    if parse_reply(text).approves:
        assert "y" in text.lower() or "approve" in text.lower()
    with suppress(ValueError):
        args, kwargs = read_arguments(text, inspect.signature(search))
        assert inspect.signature(search).bind(*args, **kwargs)


@seeded(80)
@given(any_.snippets.map(lambda text: text.replace("\u00a0", " ").strip()).filter(bool))
def test_text_after_continue_and_a_colon_is_taken_as_it_stands(text):
    command = read_command(typed_text(escape(f"continue: {text}"), "UBOT"), [])

    assert (command.kind, command.text) == ("continue", text)


@seeded(80)
@given(any_.fields(), st.none() | st.booleans() | any_.texts | st.lists(any_.snippets, max_size=3))
def test_any_entry_gives_an_error_or_a_value_that_can_be_stored(field, entered):
    values, errors = read_values([field], {"field": entered})

    assert len(values) + len(errors) in ((1,) if field.required else (0, 1))
    assert canonical(values).encode()
