"""Which calls share a card, what its rows show, and what one press does to them."""

import pytest

from hilbot import AuditEvent
from hilbot.core.actions import Approve, Begin, Reject
from hilbot.core.batches import MOST_CALLS, Batch, Press, may_join, may_share, numbered, press
from hilbot.core.kinds.approval import Approval
from hilbot.core.policy import Policy
from hilbot.core.results import Use
from hilbot.sandbox.api.content import message_blocks
from hilbot.slack.render.audit_lines import draw_audit_groups, read_audit_marks
from hilbot.slack.render.batches import Rows, draw_batch, fits_one_card
from tests.core.scene import ANN, APPROVAL, BOB, CHOICE, OPENED, act, outcome, shown, typed


def batch_of(*contents):
    calls = [shown(each.for_storage(), number=n, batch_id="call-1") for n, each in enumerate(contents, 1)]
    return Batch([call.model_copy(update={"id": f"call-{call.number}"}) for call in calls])


def pay(**arguments):
    return Approval(action="pay", arguments=arguments)


def test_numbers_are_given_in_runs():
    assert numbered([7, 1, 2, 3, 9, 10]) == "#1–#3, #7, #9–#10"


@pytest.mark.parametrize(
    "other",
    [{"policies": [Policy(quorum=2)]}, {"policy_names": ["x"]}, {"requester": "UANN"}, {"timeout": 5}],
)
def test_calls_on_other_terms_do_not_join(other):
    assert may_join(batch_of(APPROVAL), shown(APPROVAL))
    assert not may_join(batch_of(APPROVAL), shown(APPROVAL).model_copy(update=other))


def test_questions_cautions_and_calls_past_the_limit_do_not_share():
    assert may_share(shown(APPROVAL))
    assert not any(map(may_share, [shown(CHOICE), shown(APPROVAL, warning="!"), shown(APPROVAL, doubt="?")]))
    assert not may_join(batch_of(*[APPROVAL] * MOST_CALLS), shown(APPROVAL))


@pytest.mark.parametrize(
    ("first", "second", "row"),
    [
        (pay(to="a", sum=1), pay(to="a", sum=2), "sum: 2"),
        (pay(sum=1), pay(sum=True), "sum: true"),
        (pay(sum=1), pay(sum="1"), 'sum: "1"'),
        (pay(sum=1), pay(sum=1, memo=None), "memo: null"),
        (pay(sum=1), pay(sum=1), "(nothing more)"),
        (pay(to="a"), pay(to='a" · sum: 1\u202e'), 'to: "a\\" · sum: 1\\u202e"'),
        (pay(sum=1), Approval(action="drop all", arguments={"sum": 1}), '"drop all"'),
        (
            pay(),
            Approval(action="pay", reason="Late", omitted=["db"]),
            '(not shown: db) · (the agent\'s reason: "Late")',
        ),
    ],
)
def test_a_row_has_all_that_sets_its_call_apart(first, second, row):
    assert Rows(batch_of(first, second)).text(2) == row


def test_masked_values_are_never_said_to_be_the_same():
    rows = Rows(batch_of(pay(password="correct horse"), pay(password="battery staple")))
    assert rows.common.elements == [] and "password" in rows.text(2) and "staple" not in rows.text(2)


@pytest.mark.parametrize(
    "calls",
    [
        [pay(memo="a"), pay(memo="two\nlines")],
        [pay(memo="a"), pay(memo="word " * 70)],
        [pay(memo="word " * 550)] * 2,
        [pay(memo="word " * 100_000)] * 2,
        [Approval(action="pay", reason="word " * 300)] * 2,
        [pay(memo=f"{number} " + "word " * 50) for number in range(MOST_CALLS)],
    ],
)
def test_what_a_card_cannot_show_whole_does_not_fit(calls):
    assert not fits_one_card(batch_of(*calls))


@pytest.mark.parametrize("memo", ["", "<&>" * 7, "word " * 50])
def test_the_fullest_card_is_within_slacks_limits_however_its_calls_end(memo):
    calls = [pay(memo=f"{number}{memo}", common="word " * 200) for number in range(MOST_CALLS)]
    while not fits_one_card(batch := batch_of(*calls)):
        calls.pop()
    for call in batch.calls[1:]:
        act(call, ANN, Approve(f"{call.number} " + "<&>" * 200))
        call.use = Use(token="t" * 16, status="unknown")

    for compact in (False, True):
        assert message_blocks(draw_batch(batch, compact=compact).blocks)
    assert len(calls) > 5


def test_the_longest_lines_of_one_press_fit_one_message_and_keep_their_marks():
    about = {
        "at": "",
        "type": "HIL_DECISION",
        "asker": "a",
        "run_id": "r",
        "channel": "C1",
        "person": ANN.who,
    }
    data = {"comment": "word " * 600, "votes": 2, "quorum": 2, "final": True}
    lines = [
        (
            AuditEvent(
                seq=seq,
                kind="reject" if seq % 2 else "approve",
                card=seq,
                shown={"action": "a" * 255},
                data=data,
                **about,
            ),
            "f" * 64,
        )
        for seq in range(10**9, 10**9 + MOST_CALLS)
    ]

    blocks = message_blocks(draw_audit_groups([lines]).blocks)

    assert sorted(read_audit_marks(blocks)) == [(event.seq, hash) for event, hash in lines]


def pressed(batch, person, actions):
    return press(batch, Press("call-1", actions, "button", OPENED + 1), person, OPENED + 1)


def test_a_press_decides_only_the_calls_that_it_names_and_says_which_it_could_not():
    batch = batch_of(*[APPROVAL] * 7)
    assert pressed(batch, ANN, {1: Begin("choose")}).changes == []
    assert pressed(batch, ANN, dict.fromkeys([1, 2, 3, 4], Reject())).notice is None
    batch.calls[4].card.batch_id = None

    late = pressed(batch, BOB, dict.fromkeys(range(1, 7), Approve()))

    assert list(map(outcome, batch.calls)) == ["rejected by Ann"] * 4 + ["open", "approved by Bob", "open"]
    assert late.notice == (
        "Card #1 was already rejected by Ann, so that changed nothing. 3 more calls were left as they stood. "
        "That did not count for #5: an edited call has its own card. It did count for #6."
    )


def test_only_the_refusals_of_a_partly_refused_press_are_stored():
    batch = batch_of(APPROVAL, APPROVAL)
    batch.calls[1].requester = ANN.id

    result = pressed(batch, ANN, {1: Reject(), 2: Approve()})

    assert result.refused and [change.request.number for change in result.changes] == [2]


@pytest.mark.parametrize(
    ("text", "cards", "expected"),
    [
        ("Approve all", 2, Approve()),
        ("`#2 approve all`", 2, Approve()),
        ("#2 approve all!", 5, Approve()),
        ("#1 approve all: looks good", 2, Approve("looks good")),
        ("reject all: wrong list", 5, Reject("wrong list")),
        *((text, 2, Reject()) for text in ("Reject all.", "*#1 reject all*", "#1 reject *all* please")),
        ("#1 reject all: see ticket #412", 2, Reject("see ticket #412")),
        ("#1 reject all: over 2 days old", 2, Reject("over 2 days old")),
        *((f"approve all{rest}", 2, "held") for rest in (" but the last", "?", " please", ": if paid", ":")),
        *(
            (f"#1 reject all{rest}", 2, "held")
            for rest in (", wrong list", " - wrong list", " over 100", "?")
        ),
        *((f"#1 approve {rest}", 2, "held") for rest in ("both", "all good", "all ok")),
        ("approve all", 3, "`#1 approve all`"),
        *((f"#1 reject {rest}", 2, "also names #2") for rest in ("all: not #2", "all. 2 is ok", "2 and 3")),
        ("#1 approve all: except #2", 2, "also names #2"),
        ("~reject all~", 2, "For the whole card"),
        ("#3 approve all", 3, "No card #3"),
    ],
)
def test_typing_for_all(text, cards, expected):
    reading = typed(text, *batch_of(APPROVAL, APPROVAL).calls, cards=cards)

    if reading.action is None:
        assert expected in reading.hint
    else:
        assert reading.calls == [1, 2] and ("held" if reading.doubt else reading.action) == expected


def test_a_reply_typed_before_the_card_was_shown_is_not_for_it():
    assert typed("#1 approve all", *batch_of(APPROVAL, APPROVAL).calls, at=OPENED - 1).action is None


def test_a_reply_to_a_shared_card_that_has_ended_is_late():
    batch = batch_of(APPROVAL, APPROVAL)
    pressed(batch, ANN, {1: Reject(), 2: Reject()})

    assert "already ended" in typed("#1 approve all", *batch.calls, at=OPENED + 9).hint
