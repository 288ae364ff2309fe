"""What is typed is what was meant, and where that is in doubt, its writer is asked."""

import asyncio

import pytest

from hilbot import Policy, SlackHandler, Supervisor, connect
from tests.harness import ServerInThread, audit, kinds

DRAFT = "A long draft. " * 500
LONG_CHOICES = [f"Restore the backup of the production database from {day}" for day in ("Monday", "Friday")]


async def asked(slack, awaitable):
    return asyncio.create_task(awaitable), await slack.card()


async def doubted(person, card, text):
    await person.reply(card, text)
    question = await person.private_message()
    assert "decided nothing" in question.text
    return question


def review(human, output=DRAFT, **options):
    return Supervisor(handler=human, agents={"writer": lambda prompt: prompt}, **options).supervise(output)


async def test_a_note_approves_nothing_until_its_writer_confirms(slack, anyone):
    asking, card = await asked(slack, anyone.approve("refund", {"amount": 5000}))

    for note in ("max $50", "dry run", "exclude prod", "Bob has to sign off too", "solo en staging"):
        question = await doubted(slack.alice, card, f"approve: {note}")
        assert note in question.text and "5000" in question.text
    assert kinds() == [] and kinds("HIL_NOTE") == ["reply_held"] * 5
    await slack.alice.click(question, "Approve as shown")

    decision = await asking
    assert decision and (decision.comment, decision.by) == ("solo en staging", ("UALICE",))
    assert audit()[0].data["comment"] == "solo en staging"


async def test_a_condition_can_be_sent_as_a_rejection_and_an_older_question_is_spent(slack, human):
    asking, card = await asked(slack, human.approve("refund"))
    older = await doubted(slack.alice, card, "approve: all of it")
    newer = await doubted(slack.alice, card, "approve: max $50")

    await slack.alice.click(older, "Approve as shown")
    assert "replied again" in await slack.alice.private_notice()
    await slack.alice.click(newer, "Reject with my note")

    decision = await asking
    assert (decision.outcome, decision.comment) == ("rejected", "max $50")


async def test_confirming_passes_the_access_check_and_is_one_vote_whose_note_is_kept(slack, human):
    policy = Policy(approvers=["UALICE", "UBOB"], quorum=2)
    asking, card = await asked(slack, human.approve("refund", policy=policy))

    await slack.carol.reply(card, "approve: max $50")
    refusal = await slack.carol.private_message()
    assert "refused" in refusal.text and refusal.buttons == []
    question = await doubted(slack.alice, card, "approve: tell the customer")
    await slack.alice.click(question, "Approve as shown")
    await slack.alice.click(question, "Approve as shown")
    assert "already counted" in await slack.alice.private_notice()
    await slack.bob.reply(card, "approve: lgtm")

    assert (await asking).comment == "tell the customer\nlgtm"
    assert question.buttons == [] and "You chose" in question.text


async def test_confirming_does_not_approve_what_was_edited_since(slack, human):
    policy = Policy(approvers=["UALICE", "UBOB"], quorum=2)
    asking, card = await asked(slack, human.approve("refund", {"amount": 5}, editable=True, policy=policy))
    question = await doubted(slack.alice, card, "approve: small enough")
    await slack.bob.click(card, "Edit")
    await (await slack.bob.modal()).submit({"amount": 5000})

    await slack.alice.click(question, "Approve as shown")

    assert "has changed" in await slack.alice.private_notice()
    await slack.alice.click(card, "Reject")
    assert not await asking and kinds() == ["edit", "refused", "reject"]


async def test_another_server_takes_the_confirmation_with_its_note(slack):
    def ask(server):
        with connect(url=server.url, token=token) as connection:
            yield SlackHandler("#approvals", run_id="run", connection=connection).approve("refund", key="k")

    with ServerInThread() as first:
        token = first.token()
        for approving in ask(first):
            asking, card = await asked(slack, approving)
            question = await doubted(slack.alice, card, "approve: tell the customer")
            asking.cancel()
            await asyncio.wait([asking])
    with ServerInThread() as second:
        await slack.connected()
        await slack.alice.click(question, "Approve as shown")
        for approving in ask(second):
            assert (await approving).comment == "tell the customer"


@pytest.mark.parametrize(
    ("text", "outcome", "comment"),
    [
        ("approve: looks good", "approved", "looks good"),
        ("approve: no concerns", "approved", "no concerns"),
        ("approve。", "approved", None),
        ("＃1 approve", "approved", None),
        ("reject：why", "rejected", "why"),
    ],
)
async def test_praise_and_full_width_punctuation_decide_at_once(slack, human, text, outcome, comment):
    asking, card = await asked(slack, human.approve("refund"))

    await slack.alice.reply(card, text)

    decision = await asking
    assert (decision.outcome, decision.comment) == (outcome, comment)


async def test_a_yes_that_is_also_sent_to_the_channel_approves_nothing_in_a_persons_thread(slack):
    root = await slack.bob.post("#approvals", "Lunch?")
    asking, card = await asked(slack, SlackHandler("#approvals", thread_ts=root.ts).approve("refund"))

    await slack.alice.reply(card, "yes", broadcast=True)

    assert "approved nothing" in await slack.alice.private_notice() and kinds() == []
    await slack.alice.reply(card, "approve", broadcast=True)
    assert await asking


async def test_such_a_yes_approves_in_the_bots_own_thread(slack, human):
    asking, card = await asked(slack, human.approve("refund"))

    await slack.alice.reply(card, "yes", broadcast=True)

    assert await asking


@pytest.mark.parametrize(
    ("output", "text", "button", "final"),
    [
        (DRAFT, "Continue - looks good to me", "Keep the output", DRAFT),
        ("Hi", "continue as is", "Keep the output", "Hi"),
        (DRAFT, "continue Back at 10:30", "Replace it", "Back at 10:30"),
        (DRAFT, "continue: as is", None, "as is"),
        ("Hi", "continue Dear customer,\nhello.", "Replace it", "Dear customer,\nhello."),
        ("Hi", "continue chef's kiss", "Keep the output", "Hi"),
    ],
    ids=["remark", "long remark", "short", "colon", "letter", "unusual remark"],
)
async def test_words_after_continue_replace_the_output_only_when_meant(
    slack, human, output, text, button, final
):
    reviewing, card = await asked(slack, review(human, output))

    if button:
        await slack.alice.click(await doubted(slack.alice, card, text), button)
    else:
        await slack.alice.reply(card, text)

    assert await reviewing == final and kinds() == ["continue"]


async def test_chat_is_recorded_and_only_its_writer_gets_the_help(slack, anyone):
    reviewing, card = await asked(slack, review(anyone, "Hi"))

    await slack.bob.reply(card, "Aside: shall we continue?")
    await slack.alice.reply(card, "nice weather")

    assert "accepts the output" in await slack.alice.private_notice()
    line = await slack.message("HIL_DECISION unknown", thread=card)
    assert "nice weather" in line.text and "accepts the output" not in line.text
    await slack.alice.click(card, "Continue")
    assert await reviewing == "Hi" and kinds() == ["unknown", "continue"]


async def test_a_retry_takes_a_full_width_colon_and_its_hint_shows_a_missing_one(slack, human):
    reviewing, card = await asked(slack, review(human, "Hi"))

    await slack.alice.reply(card, "retry writer shorter")
    await slack.message("retry writer: shorter", thread=card)
    await slack.alice.reply(card, "retry writer：x")
    await slack.alice.click(await slack.card("Feedback: x"), "Continue")

    assert await reviewing == "Hi\n\nFeedback: x"


async def test_the_agent_gets_what_the_person_typed(slack, human):
    slack.add_group("finance", [slack.bob])
    texts = [
        "It is @bob",
        "Faster 🎉",
        "ask @finance in #approvals",
        "see #4 on the roadmap",
        "user:100:name",
    ]

    for text in texts:
        asking, card = await asked(slack, human.get_input(f"Question {texts.index(text)}?"))
        await slack.alice.reply(card, text)
        assert await asking == text
        await slack.message(f"card #{texts.index(text) + 1}", thread=card)


@pytest.mark.parametrize(
    ("button", "answer"),
    [("Send all of it", "#1 priority is speed"), ("Leave the number out", "priority is speed")],
)
async def test_its_writer_says_whether_a_number_names_the_card(slack, human, button, answer):
    asking, card = await asked(slack, human.get_input("What matters?"))

    await slack.alice.click(await doubted(slack.alice, card, "#1 priority is speed"), button)

    assert await asking == answer


async def test_a_mention_that_slack_cannot_name_keeps_its_id(slack, human):
    asking, card = await asked(slack, human.get_input("Who?"))

    await slack.alice.reply(card, "It is <@UGONE>", raw=True)

    assert await asking == "It is @UGONE"


@pytest.mark.parametrize(
    ("choices", "text", "answer"),
    [
        (["🚀 Ship it", "Wait"], "🚀 Ship it", "🚀 Ship it"),
        ([":rocket: Ship it", "Wait"], "🚀 ship it", ":rocket: Ship it"),
        (LONG_CHOICES, "2", LONG_CHOICES[1]),
        (["2", *LONG_CHOICES], "2", "2"),
    ],
)
async def test_a_choice_is_typed_as_the_card_shows_it(slack, human, choices, text, answer):
    asking, card = await asked(slack, human.get_input("Which?", choices))

    await slack.alice.reply(card, text)

    assert await asking == answer


async def test_a_number_picks_nothing_where_the_card_shows_none(slack, human):
    asking, card = await asked(slack, human.get_input("Which?", ["eu", "us"]))

    await doubted(slack.alice, card, "2")

    await slack.alice.click(card, "eu")
    assert await asking == "eu"


async def shared_card(slack, calls):
    human = SlackHandler("#approvals", batch=True)
    asking = asyncio.gather(*(human.approve("refund", {"order": order}) for order in range(calls)))
    return asking, await slack.card("refund")


async def test_two_rejections_in_one_reply_are_not_taken_as_one(slack):
    asking, card = await shared_card(slack, 3)

    await slack.alice.reply(card, "#1 reject: too big, #3 reject: duplicate")

    assert "also names #3" in await slack.alice.private_notice() and kinds() == []
    await slack.alice.click(card, "Reject all")
    assert not any(await asking)


@pytest.mark.parametrize(
    ("text", "button", "outcome"),
    [
        ("reject all, wrong list", "Reject all with my note", "rejected"),
        ("approve all - wrong list", "Approve all as shown", "approved"),
    ],
)
async def test_a_near_miss_for_a_shared_card_takes_one_press(slack, text, button, outcome):
    asking, card = await shared_card(slack, 3)

    question = await doubted(slack.alice, card, text)
    assert kinds() == []
    await slack.alice.click(question, button)

    assert [(each.outcome, each.comment) for each in await asking] == [(outcome, "wrong list")] * 3
