"""Diffs, tables and long texts on cards."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.supervision import Supervision
from hilbot.slack.render.arguments import changes_text
from hilbot.slack.render.cards import attachments, draw_card
from hilbot.slack.render.diffs import compare
from hilbot.slack.render.exact_text import draw_exact_modal
from hilbot.slack.render.kinds import view_of
from hilbot.slack.render.modals import draw_modal
from tests.text import strategies as any_
from tests.text.inspection import assert_sound_message, assert_sound_view, buttons, nodes, words
from tests.text.samples import TOKEN, request
from tests.text.strategies import seeded

FILE = "".join(f'value_{n} = "{n}"\n' for n in range(400))
DRAFT = " ".join(random.Random(1).choices(["we", "ship", "the", "new", "release", "on", "time."], k=1500))


def call(**arguments):
    return request(Approval(action="Edit", arguments=arguments))


def shown(asked):
    assert_sound_message(drawn := draw_card(asked))
    return words(drawn.blocks)


def retried(old, new):
    return request(Supervision(output=new), revision=2, earlier_outputs=[old])


def test_a_one_line_edit_shows_that_line_and_needs_no_file():
    asked = call(old_string=FILE, new_string=FILE.replace('"200"', '"two"'), file_path="a.py")

    assert (
        'Edit\nfile_path: "a.py"\nold_string → new_string: +1 −1 line, 399 unchanged\n⋯ 199 unchanged lines\n'
        '  value_199 = "199"\n- value_200 = "200"\n+ value_200 = "two"\n'
    ) in shown(asked)
    leaves = nodes(draw_card(asked).blocks, "text")
    assert [leaf["text"] for leaf in leaves if "underline" in leaf.get("style", ())] == ["200", "two"]
    assert attachments(asked) == []
    assert FILE in "".join(leaf["text"] for leaf in nodes(view_of(asked).in_full(1).elements, "text"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"old": "a\nb", "new": "a\nb "}, "- b\n+ b·\n"),
        ({"old": "a\n", "new": "a\r\n"}, "- a\n+ a\\u000d\n"),
        ({"old": "a\r\nb\r\n", "new": "a\r\nc\r\n"}, "Lines end with CRLF\n  a\n- b\n+ c\n"),
        ({"old": "a\r\nb\r\n", "new": "a\r\nb\n"}, "endings differ\n  a\n- b\\u000d\n+ b\n"),
        ({"old": "a\r\na\n", "new": "a\na\r\n"}, "a\\u000d"),
        ({"old": "a\r\n", "new": "a\rb\r\n"}, "- a\n+ a\\u000db\n"),
        ({"patch": "--- a/x\n+++ b/x\n@@\n-a\r\n+b\r\n"}, "CRLF\n--- a/x\n+++ b/x\n@@\n-a\n+b\n"),
        ({"patch": "--- a/x\n+++ b/x\n@@\n-a\n+a\r\n"}, "-a\n+a\\u000d\n"),
        ({"content": "a\r\nb\r\n"}, "2 lines. Lines end with CRLF\n│ a\n│ b"),
        ({"old": "a\nb\n", "new": "a\nb"}, "+0 −1 line"),
        ({"old": "a\n", "new": "a\n"}, "no change"),
        ({"old": "a\n", "new": "\n"}, "+1 −1 line"),
        ({"old": "a\nb\n", "new": "a\r\nb\r\n"}, "+2 −2 lines. Only line endings differ"),
        ({"old": "\ta\n\tb\n", "new": "  a\n  b\n"}, "indentation differs\n- →a\n- →b\n+ ··a\n+ ··b"),
        ({"old": "a\tb\nc\td\n", "new": "a b\nc d\n"}, "- a→b\n- c→d\n+ a b\n+ c d"),
        ({"old_string": "a\\u200b", "new_string": "a\u200b"}, "- a\\u200b\n+ a⟨U+200B⟩"),
        ({"old_string": "⟨U+200B⟩\\u200b", "new_string": "\u200b\\u200b"}, "+ ⟨⟨U+200B⟩\\u200b"),
        (
            {"old": f"{'x ' * 150}a\n  log(1)\n  drop()", "new": f"{'x ' * 150}b\n  log(2)\ndrop()"},
            "a ↵·· log(1) ↵·· b ↵·· log(2) ↵ drop()",
        ),
        ({"input": "*** Begin Patch\n*** Delete File: a.db\n*** End Patch\n"}, "−0 lines, deletes 1 file"),
        (
            {"text": f"From {'a' * 40} Mon\n- why\n---\ndiff --git a b\n@@ -1 +1 @@\n-x\n+y\n-- \n2.39\n\n"},
            "patch, +1 −1 line\n",
        ),
        ({"old_string": "", "new_string": "a\nb\n"}, "+2 −0 lines"),
        ({"old": f"a\nk {TOKEN}", "new": f"a\nk {TOKEN}x"}, "only what is masked can differ\n│ k [masked]"),
        ({"old": f"a\n{TOKEN}", "new": f"b\n{TOKEN}x"}, "1 unchanged. What is masked may differ too"),
        ({"patch": f"From {'a' * 40} Mon\n\ndiff --git a b\n" + "+x\n" * 5000}, "lines\ndiff --git a b\n+x"),
        ({"before": "2030-01-01", "after": "2029-01-01"}, 'before: "2030-01-01"\nafter: "2029-01-01"'),
        (
            {"edits": [{"old": "a", "new": "b", "all": True}] * 2},
            "edits 2 of 2: +1 −1 line\nall: true\n- a\n+ b",
        ),
        ({"patch": "--- a\n+++ b\n@@ -1,2 +1 @@\n--- note\n-x\n+y\n"}, "patch: patch, +1 −2 lines"),
        ({"path": "\\\\srv\\share"}, "path: text\n\\\\srv\\share\n"),
        ({"body": FILE, "to": "bob"}, 'Edit\nto: "bob"\nbody: text, 400 lines\n│ value_0 = "0"\n'),
    ],
)
def test_a_card_shows_what_would_change(arguments, expected):
    assert expected in shown(call(**arguments))


def test_each_long_text_is_its_own_file():
    files = attachments(call(path="a.py", content=FILE, sql="SELECT 1;\n" * 900))

    assert {file.filename: file.text for file in files} == {
        "approval-1-content.py": FILE,
        "approval-1-sql.sql": "SELECT 1;\n" * 900,
    }


def test_texts_too_long_to_compare_are_both_attached():
    asked = call(old=FILE * 20, new=FILE * 21)

    assert "too long to compare (over 200,000 characters)" in shown(asked)
    assert [file.text for file in attachments(asked)] == [FILE * 20, FILE * 21]


def test_texts_too_long_for_show_all_are_attached_beside_their_diff():
    asked = call(old=FILE * 10, new=FILE * 10 + "x\n")

    assert "+ x" in shown(asked)
    assert [file.text for file in attachments(asked)][:2] == [FILE * 10, FILE * 10 + "x\n"]


def test_a_revealed_argument_is_never_masked():
    arguments = {"token": "a1b2c3d4e5", "script": f"{TOKEN}\n" * 300}
    asked = request(Approval(action="run", arguments=arguments, revealed=[*arguments]))

    assert "[masked]" not in str([draw_card(asked), attachments(asked), view_of(asked).in_full(1)])


def test_like_records_are_a_table_whose_types_show():
    asked = call(rows=[{"id": "7", "to": "Ann", "sum": 5}, {"to": "", "id": "b", "sum": None}])

    (table,) = nodes(draw_card(asked).blocks, "table")

    assert [[cell["text"] for cell in row] for row in table["rows"]] == [
        ["id", "to", "sum"],
        ['"7"', "Ann", "5"],
        ["b", '""', "null"],
    ]
    assert not nodes(draw_card(asked, compact=True).blocks, "table")


def test_a_record_that_is_unlike_the_rest_is_not_lost():
    assert '"admin": true' in shown(call(rows=[{"id": 1}, {"id": 2}, {"id": 3, "admin": True}]))


def test_a_retried_draft_opens_with_its_changed_words():
    blocks = draw_card(retried(f"{DRAFT} See you on Monday", f"{DRAFT} See you on Friday")).blocks

    marked = {leaf["text"]: [*leaf["style"]] for leaf in nodes(blocks[1], "text") if "style" in leaf}

    assert words(blocks[1]).startswith("What changed: +1 −1 word, 1,503 unchanged\n… ")
    assert (marked["Monday"], marked["Friday"]) == (["strike"], ["bold", "code"])
    assert buttons(blocks) == ["Continue", "Stop", "Stop with reason", "Show all"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("same", "same", "nothing"),
        ("one two", "three four", "it was rewritten"),
        ("a " * 60_000, "b " * 60_000, "too long to compare"),
        ("if a:\n    b()\n", "if a:\n    c()\n", "+1 −1 line"),
        ("a\nb", "a\r\nb", "no change. Only line endings differ"),
        (f"Use {TOKEN}", f"Use {TOKEN}x", "no change. What is masked may differ too"),
        ("pay admin now", "pay ad\u200dmin now", "+1 −1 word, 2 unchanged\npay admin· ad\\u200dmin· now"),
    ],
    ids=["same", "rewritten", "long", "code", "line endings", "masked", "joiner"],
)
def test_a_retry_says_how_much_changed(old, new, expected):
    assert f"What changed: {expected}" in shown(retried(old, new))


@seeded(150)
@given(st.text("abc", max_size=40), st.text("abc", max_size=40), st.sampled_from([0, 50, 10_000]))
def test_a_comparison_is_true_however_few_steps_it_has(old, new, steps):
    spans = compare(old, new, steps)

    assert ("".join(span[1] for span in spans), "".join(span[2] for span in spans)) == (old, new)
    assert all(changed or was == now for changed, was, now in spans)


@seeded(25)
@given(st.lists(st.tuples(any_.texts, any_.texts), min_size=1, max_size=4), any_.arguments, st.booleans())
def test_any_edits_make_a_sound_card_and_modal(pairs, others, compact):
    edits = call(**others | {"edits": [{"old": old, "new": new} for old, new in pairs]})

    for asked in (edits, retried(*pairs[0])):
        assert_sound_message(draw_card(asked, compact=compact))
        assert_sound_view(draw_exact_modal(view_of(asked).in_full(asked.revision)))


def test_the_edit_dialog_shows_a_long_change_as_its_diff():
    arguments = {"old_string": FILE, "new_string": FILE.replace('"200"', '"two"'), "path": "a.py"}
    arguments["rows"] = [{"a": "x" * 99}] * 3
    asked = request(Approval(action="Edit", arguments=arguments, editable=True, locked=["rows"]))

    assert_sound_view(view := draw_modal("edit", asked, None))
    assert '- value_200 = "200"\n+ value_200 = "two"\n' in words(view["blocks"])


def test_a_persons_edit_of_a_long_value_is_a_diff():
    text = changes_text({"text": FILE, "n": 1}, {"text": FILE.replace('"399"', '"x"'), "n": 2})
    assert text.startswith("text: +1 −1 line, 399 unchanged\n")
    assert text.endswith('\n- value_399 = "399"\n+ value_399 = "x"\nn: 1 → 2')
    rows = [{"n": n} for n in range(50)]
    assert '\n-   {"n": 49}\n' in changes_text({"rows": rows}, {"rows": rows[:-1]})
