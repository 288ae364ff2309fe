"""Which typed words are taken at once, which are held for their writer, and which decide nothing."""

import pytest

from hilbot.core.actions import Answer, Approve, Confirm
from hilbot.core.behavior import behavior_of
from hilbot.core.kinds.question import Question
from hilbot.core.replies import is_talk, parse_reply, with_glyphs
from hilbot.slack.wire_text import typed_in
from tests.core.scene import ANN, APPROVAL, BOB, CHOICE, FORM, FREE_TEXT, REVIEW, act, outcome, shown, typed

YES_NO = Question(prompt="Go on?", yes_no=True)


def fate(content, text):
    request = shown(content)
    if (reading := typed(text, request)).action is None:
        return "nothing"
    change = act(request, ANN, reading.action, via="reply", doubt=reading.doubt)
    return "held" if change.held else outcome(request).split()[0]


@pytest.mark.parametrize(
    "text",
    [
        "approve: LGTM!",
        "approve, looks good to me 👍",
        "yes: no concerns, thanks",
        "approve：lgtm。",
        "approve👍",
    ],
)
def test_plain_praise_approves(text):
    assert fate(APPROVAL, text) == "approved" and parse_reply(text).approves


@pytest.mark.parametrize(
    "text",
    [
        "approve: looks good, except prod",
        "approve: lgtm?",
        "approve: looks good...",
        "approve... looks good",
        "approve: no",
        "approve: not good",
        "approve: ❌",
        "approve: good for 50",
        "approve: please skip prod",
        "approve: goodbye",
        "approve：只限测试环境",
        "approved - half of it",
        "approve\nnur Staging",
        "yes: dry run",
    ],
)
def test_any_other_note_is_held_and_is_no_approval_away_from_slack(text):
    assert fate(APPROVAL, text) == "held" and not parse_reply(text).approves


@pytest.mark.parametrize(
    "text",
    [
        "approve？",
        "approve:",
        "approve -",
        "approve。。。",
        "approve⛔",
        "approve if Bob agrees",
        "yes, half",
    ],
)
def test_hesitation_is_held(text):
    assert fate(APPROVAL, text) == "held"


@pytest.mark.parametrize("text", ["reject wrong bucket", "no idea, asking around", "reject?"])
def test_what_is_near_a_rejection_can_become_only_a_rejection(text):
    assert fate(APPROVAL, text) == "held" and list(APPROVAL.meanings(text)) == ["meant_reject"]
    assert "reject?" in APPROVAL.doubt_question(text)


@pytest.mark.parametrize(
    "text",
    ["no", "Reject", "false", "0", "*no*", "_no_", "Nooo", "please don’t", "👎", "nein", "不要", "I decline"],
)
def test_a_refusal_is_held_only_where_text_could_pass_for_yes(text):
    assert (fate(YES_NO, text), fate(FREE_TEXT, text)) == ("held", "answered")


@pytest.mark.parametrize(
    "text", ["later", "off", "hayır", "やめて", "🤷", "yes but staging first", "thanks", "go on?"]
)
def test_so_is_all_that_is_not_known_to_mean_yes(text):
    assert fate(YES_NO, text) == "held"


@pytest.mark.parametrize("text", ["yes", "Yes please", "OK!", "👍", "approve"])
def test_a_plain_yes_is_an_answer(text):
    assert fate(Question(prompt="Send the mail?", yes_no=True), text) == "answered"


@pytest.mark.parametrize("text", ["eu", "leave it"])
def test_the_prompt_is_no_reason_to_let_text_pass_for_a_yes(text):
    assert fate(Question(prompt="Which region?", yes_no=True), text) == "held"


@pytest.mark.parametrize(
    ("content", "text", "expected"),
    [
        (APPROVAL, "ａｐｐｒｏｖｅ", "approved"),
        (APPROVAL, "ｒｅｊｅｃｔ：高すぎる", "rejected"),
        (APPROVAL, "ａｐｐｒｏｖｅ：半分", "held"),
        (Question(prompt="Where?", choices=["EU-1", "US"]), "ＥＵ－１", "answered"),
    ],
)
def test_full_width_letters_are_read(content, text, expected):
    assert fate(content, text) == expected


@pytest.mark.parametrize(
    "remark",
    [
        "sieht gut aus",
        "没问题可以继续了",
        "whatever works",
        "chef's kiss",
        "42 checks out",
        "+1",
        "Dear Bob, this is fine",
        "Dear God",
    ],
)
def test_a_remark_that_is_longer_than_the_output_is_held(remark):
    assert fate(REVIEW.model_copy(update={"output": "42"}), f"continue {remark}") == "held"


@pytest.mark.parametrize("text", ["43.5", "Dear Ms Okafor,\nit is 43.", '{"total": 43}', "```x = 43```"])
def test_an_output_replaces_at_once_only_after_a_colon(text):
    assert (fate(REVIEW, f"continue {text}"), fate(REVIEW, f"continue: {text}")) == ("held", "answered")


@pytest.mark.parametrize("text", ["#1 priority is speed", "#1 priority", "#1, #2 and #3", "＃1 优先"])
def test_a_number_that_may_belong_to_the_answer_is_asked_about(text):
    assert fate(FREE_TEXT, text) == fate(YES_NO, text) == "held"
    assert YES_NO.meanings(text)["meant_rest"] == FREE_TEXT.meanings(text)["meant_rest"] != Answer(text)


def test_only_a_yes_no_question_takes_a_boolean():
    assert not any(behavior_of(each).offers(Answer(False), each) for each in map(shown, (FREE_TEXT, CHOICE)))
    with pytest.raises(ValueError, match="Leave out"):
        Question(prompt="Go on?", choices=["a"], yes_no=True)


@pytest.mark.parametrize(("person", "meaning"), [(BOB, "meant_approve"), (ANN, "meant_keep")])
def test_only_its_writer_confirms_a_reply_and_only_as_offered(person, meaning):
    request = shown(APPROVAL)
    held = act(request, ANN, Approve("max $50"), via="reply", doubt="approve: max $50").held

    assert "changed nothing" in act(request, person, Confirm(held.id, meaning)).notice
    assert outcome(request) == "open"


def test_a_note_on_what_was_not_seen_is_refused_and_not_held():
    change = act(
        shown(APPROVAL), ANN, Approve("max $50"), via="reply", revision=None, doubt="approve: max $50"
    )

    assert change.refused and change.held is None


def test_a_kind_with_no_doubts_and_no_numbers_offers_none():
    assert (FORM.doubtful_words(parse_reply("x")), FORM.meanings("x"), FORM.read_position("1")) == (
        None,
        {},
        None,
    )
    assert FORM.doubt_question("x") == ""


@pytest.mark.parametrize(
    ("text", "answer"), [("２", "us"), ("1.", "eu"), ("3", None), ("0", None), ("1?", None)]
)
def test_a_number_picks_a_numbered_choice(text, answer):
    reading = typed(text, shown(CHOICE), numbers_choices=lambda _: True)

    assert reading.action == (answer and Answer(answer))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("#4 on the roadmap", "#4 on the roadmap"),
        ("#412 is the ticket", "#412 is the ticket"),
        ("#4", "#4"),
        ("#4: on Monday", "on Monday"),
        ("#4 Ada", "Ada"),
        ("＃４：好", "好"),
        ("#3 is better", None),
    ],
)
def test_a_number_that_a_sentence_needs_stays_in_the_answer(text, answer):
    reading = typed(text, shown(FREE_TEXT, number=4), cards=4)

    assert reading.action == (answer and Answer(answer))


@pytest.mark.parametrize("text", ["continue👍", "continue。", "continue：OK", "continue: ok"])
def test_a_clear_continue_is_not_held(text):
    assert fate(REVIEW, text) == "answered"


def test_an_aside_needs_its_colon():
    assert all(map(is_talk, ["aside: no", "*Aside:* no", "aside：no"])) and not is_talk("aside from that")


@pytest.mark.parametrize(
    ("wire", "text"),
    [
        ("ok:+1::skin-tone-3:", "ok👍🏼"),
        ("好:tada:好", "好🎉好"),
        ("std::thread::spawn 10:100:1 `:tada:` :our_logo:",) * 2,
    ],
)
def test_shortcodes_become_emoji_and_names_stay(wire, text):
    assert with_glyphs(wire) == text


def test_slacks_own_blocks_say_what_is_an_emoji():
    leaves = [
        {"type": "emoji", "name": "flag-nz", "unicode": "1f1f3-1f1ff"},
        {"type": "text", "text": " :key:"},
    ]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": leaves}]}]

    assert typed_in({"text": ":flag-nz: :key:", "blocks": blocks}, "UBOT", {}) == "🇳🇿 :key:"
