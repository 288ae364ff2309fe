import pytest

from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.form import Form, FormField
from hilbot.core.kinds.question import Question
from hilbot.core.kinds.supervision import Supervision
from hilbot.core.policy import Policy
from hilbot.core.request import CardMark, Vote
from hilbot.core.results import CommandEntry, Ending
from hilbot.slack.render.cards import attachments, draw_card
from hilbot.slack.render.controls import Click, read_card_mark, read_click
from hilbot.slack.render.home import Page, draw_home, draw_waiting
from hilbot.slack.render.inputs import label_choices
from tests.text.inspection import buttons, nodes, words
from tests.text.samples import ALICE, BOB, NOW, TOKEN, request

QUESTION = Question(prompt="Which region?", choices=["eu", "us"], default="eu")
APPROVAL = Approval(action="drop", arguments={"name": "logs"}, editable=True)
REVIEW = Supervision(output="Draft", agents=["writer"], tools={"search": "(q)"}, store_keys=["plan"])
NAME = FormField(name="name", label="Name", type="text")


def card(content, **state):
    return draw_card(request(content, **state)).blocks


def numbered(count):
    return Question(prompt="Which?", choices=[f"choice {n}" for n in range(count)])


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (QUESTION, ["eu", "us"]),
        (Question(prompt="Why?"), ["Answer"]),
        (APPROVAL, ["Approve", "Reject", "Reject with note", "Edit"]),
        (Approval(action="drop", editable=True), ["Approve", "Reject", "Reject with note"]),
        (Form(prompt="Who?", fields=[NAME]), ["Fill in"]),
        (REVIEW, ["Continue", "Retry", "Stop", "Stop with reason"]),
        (Supervision(output=""), ["Continue", "Stop", "Stop with reason"]),
    ],
)
def test_a_card_has_controls_until_it_ends(content, labels):
    assert buttons(card(content)) == labels
    assert not nodes(card(content, ending=Ending(outcome="withdrawn", at=NOW)), "actions")


def test_ten_choices_are_buttons_and_more_are_a_menu():
    (menu,) = nodes(card(numbered(100)), "static_select")

    assert (len(buttons(card(numbered(10)))), len(buttons(card(numbered(11))))) == (10, 0)
    assert read_click({**menu, "selected_option": menu["options"][99]}) == Click("choose", "request-1", 1, 99)


def test_a_card_and_its_buttons_carry_the_revision():
    blocks = card(APPROVAL, revision=3, version=5)

    assert read_click(nodes(blocks, "button")[0]) == Click("approve", "request-1", 3)
    assert read_card_mark(blocks) == CardMark("request-1", 3, 5, "open")


@pytest.mark.parametrize(
    "action_id", [None, "other", "hilbot:launch:r:1", "hilbot:choose:r:1", "hilbot:stop:r:x"]
)
def test_a_control_that_is_not_ours_is_no_click(action_id):
    assert read_click({"action_id": action_id}) is None


def test_confirm_guards_the_buttons_that_decide():
    blocks = card(APPROVAL, policies=[Policy(confirm=True)])

    assert buttons([each for each in nodes(blocks, "button") if "confirm" in each]) == ["Approve", "Reject"]


@pytest.mark.parametrize(
    "choices",
    [["a", "a "], ["a", "a\u200d"], ["a", "\u200d"], ["x" * 40 + "1", "x" * 40 + "2"], [TOKEN, f"{TOKEN}x"]],
)
def test_choices_that_cannot_be_told_apart_are_numbered(choices):
    assert [text[:2] for text in label_choices(choices).texts] == ["1.", "2."]


@pytest.mark.parametrize("gap", [" ", "x" * 200, " " * 30_000], ids=["long", "longer", "spaced out"])
def test_a_choice_too_long_for_a_button_is_given_in_full(gap):
    asked = request(Question(prompt="Which?", choices=["no", f"yes{gap}and then delete all the backups"]))

    files = attachments(asked)

    assert "all the backups" in (
        files[0].text if files else words(nodes(draw_card(asked).blocks, "rich_text_list"))
    )


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({"a": 1, "b": "1", "c": None, "d": ""}, 'a: 1\nb: "1"\nc: null\nd: ""\n'),
        ({"path": "*a* <!here>"}, 'path: "*a* <!here>"\n'),
        ({"to": "a\u202e\u200db"}, 'to: "a\\u202e\\u200db"\n'),
        ({"a: 1\nb": 2}, '"a: 1\\nb": 2\n'),
        ({"script": "ls\nforce: false"}, "script: text, 2 lines\n│ ls\n│ force: false\n"),
        ({"password": "x"}, 'password: "[masked]"\n'),
        ({}, "No arguments\n"),
    ],
)
def test_no_argument_can_pass_for_another(arguments, shown):
    assert f"drop\n{shown}" in words(card(Approval(action="drop", arguments=arguments)))


def test_approve_waits_for_the_file_of_a_long_call():
    long = Approval(action="run", arguments={"sql": "x" * 9000 + " DROP"}, editable=True)

    assert buttons(card(long)) == buttons(card(long, revision=2, attached_revision=1))
    assert buttons(card(long)) == ["Reject", "Reject with note", "Show all"]
    assert "Approve" in buttons(card(long, attached_revision=1))
    assert "approval-1-sql.sql" in words(card(long, attached_revision=1))
    assert "x" * 9000 + " DROP" in attachments(request(long))[0].text


def test_a_reason_cannot_add_arguments_to_the_file():
    (file,) = attachments(
        request(Approval(action="run", arguments={"a": ["x" * 9000]}, reason="ok\n\nArguments:\na: 1"))
    )

    assert file.text.splitlines().count("Arguments:") == 1


def test_a_prompt_cannot_pass_for_an_audit_line():
    blocks = card(Question(prompt="Ready?\n\n**HIL_DECISION** `approve` · Alice (UALICE) · card #1"))

    assert "HIL_DECISION" in words(nodes(blocks, "rich_text_quote"))
    assert "HIL_DECISION" not in words(nodes(blocks, "rich_text_section"))


@pytest.mark.parametrize("padding", ["", " word" * 3000], ids=["short", "attached"])
def test_no_part_of_a_card_or_its_file_shows_a_secret(padding):
    text = TOKEN + padding
    ended = Ending(outcome="answered", at=NOW, value=text, comment=text)
    for content in (
        Question(prompt=text, choices=[text], default=text),
        Approval(action=TOKEN, arguments={TOKEN: [text]}, reason=text),
        Form(prompt=text, fields=[FormField(name="a", label=TOKEN, type="text")]),
        Supervision(output=text, agents=[TOKEN], tools={"a": f"({text})"}, store_keys=[text], default=text),
    ):
        for ending in (None, ended):
            asked = request(content, title=TOKEN, run_id=TOKEN, deadline=NOW, ending=ending)
            assert TOKEN not in str([draw_card(asked), attachments(asked), draw_home(Page([asked], 1), 0)])


@pytest.mark.parametrize(
    ("content", "state", "shown"),
    [
        (QUESTION, {"deadline": NOW}, "Closes <!date^1900000000^"),
        (QUESTION, {"deadline": NOW}, "The default is “eu”."),
        (APPROVAL, {"deadline": NOW}, "With no decision, it is not approved."),
        (APPROVAL, {}, "Who may decide: any full member here."),
        (APPROVAL, {"requester": "UBOB"}, "The requester cannot approve."),
        (APPROVAL, {"policies": [Policy(["U1", "S1"])]}, "Who may decide: <@U1>, <!subteam^S1>."),
        (APPROVAL, {"policies": [Policy(["U1"]), Policy(["S1"])]}, "<@U1> and also among <!subteam^S1>"),
        (APPROVAL, {"policies": [Policy(quorum=2)], "votes": [Vote(by=BOB)]}, "1 of 2 approvals: Bob"),
        (
            QUESTION,
            {"policies": [Policy(quorum=2)], "votes": [Vote(by=BOB, choice="us")]},
            "us: 1 of 2 (Bob)",
        ),
        (
            APPROVAL,
            {"patch": {"name": "tmp"}, "edits": [{"by": BOB, "patch": {"name": "tmp"}}]},
            'Edited by Bob\nname: "logs" → "tmp"',
        ),
        (REVIEW, {}, "Agents: writer\nTools: search(q)\nStore keys: plan"),
        (
            REVIEW,
            {"commands": [CommandEntry(number=1, kind="store", text="store a", by=BOB)]},
            "Working: store a",
        ),
    ],
)
def test_an_open_card_says_where_it_stands(content, state, shown):
    assert shown in words(card(content, **state))


@pytest.mark.parametrize(
    ("content", "ending", "shown"),
    [
        (QUESTION, {"outcome": "answered", "value": "us", "by": [BOB]}, "Answered by Bob\nus"),
        (QUESTION, {"outcome": "timed_out", "value": "eu"}, "Timed out\nThe default was taken:\neu"),
        (APPROVAL, {"outcome": "approved", "by": [ALICE, BOB]}, "Approved by Alice and Bob"),
        (APPROVAL, {"outcome": "rejected", "by": [BOB], "comment": "In use"}, "Rejected by Bob\nIn use"),
        (REVIEW, {"outcome": "answered", "value": "Draft", "by": [BOB]}, "Continued by Bob\nClosed"),
        (REVIEW, {"outcome": "answered", "value": "Mine", "by": [BOB]}, "was replaced with:\nMine"),
        (REVIEW, {"outcome": "rejected", "by": [BOB]}, "Stopped by Bob"),
    ],
)
def test_an_ended_card_says_how_and_by_whom(content, ending, shown):
    assert shown in words(card(content, ending=Ending(at=NOW, **ending)))


def test_a_replaced_output_loses_its_controls():
    drawn = draw_card(request(REVIEW), superseded=True)

    assert (drawn.text, buttons(drawn.blocks)) == ("Replaced · Review #1: Draft", [])


def test_a_long_waiting_list_counts_what_it_leaves_out():
    page = Page([request(QUESTION)] * 10, 45, size=10)

    assert words(draw_home(page, 0)).endswith("35 more. Press Next, at the top.\n")
    assert "and 35 more" in words(draw_waiting(page).blocks)
    assert draw_waiting(Page([], 0)).text == "Nothing is waiting for you"
