import asyncio

import pytest

from hilbot import Conflict, InputTimeout, InvalidRequest, Policy, SlackHandler, run_context
from tests.harness import audit, kinds


async def test_a_button_answers_and_the_thread_records_it(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Which region?", ["eu", "us"]))
    card = await slack.card("Which region?")
    assert card.buttons == ["eu", "us"]
    assert "Which region?" in card.notification

    await slack.alice.click(card, "us")

    decision = await asking
    assert (decision.outcome, decision.value, decision.by) == ("answered", "us", (slack.alice.id,))
    assert card.permalink.startswith(decision.permalink)
    line = await slack.message("HIL_DECISION input", thread=card)
    assert slack.alice.id in line.text
    assert card.buttons == []


async def test_a_second_click_changes_nothing(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Deploy?", choices=["go", "stop"]))
    card = await slack.card("Deploy?")

    await slack.alice.click(card, "stop")
    await slack.bob.click(card, "go")

    assert (await asking).value == "stop"
    assert "already" in await slack.bob.private_notice()
    assert kinds() == ["input"]


async def test_a_hundred_choices_are_a_select(slack, anyone):
    asking = asyncio.create_task(anyone.get_input("Which host?", [f"host-{n}" for n in range(100)]))
    card = await slack.card("Which host?")

    await slack.alice.click(card, "host-99")

    assert await asking == "host-99"
    assert "static_select" not in str((await slack.message("Answered", thread=card)).blocks)


@pytest.mark.parametrize("how", [{}, {"broadcast": True}])
async def test_a_reply_is_the_answer_as_it_was_typed(slack, anyone, how):
    asking = asyncio.create_task(anyone.get_input("What next?"))
    card = await slack.card("What next?")

    await slack.alice.reply(card, "run main.py if a < b && see https://example.com/?a=1&b=2", **how)

    assert await asking == "run main.py if a < b && see https://example.com/?a=1&b=2"


async def test_only_a_persons_own_new_reply_decides(slack, anyone):
    asking = asyncio.create_task(anyone.get_input("Deploy?", ["go", "stop"]))
    card = await slack.card("Deploy?")

    await slack.robot.reply(card, "go")
    await slack.alice.reply(card, "// go")
    await slack.alice.reply(card, "@bob go")
    await slack.alice.reply(card, "go", via_app=True)
    assert "through an app" in await slack.alice.private_notice()
    unclear = await slack.alice.reply(card, "maybe")
    assert "decided nothing" in await slack.alice.private_notice()
    await slack.alice.edit(unclear, "go")
    assert "edit decides nothing" in await slack.alice.private_notice()
    assert kinds() == []

    answer = await slack.bob.reply(card, "Stop")
    assert await slack.faults.redeliver(answer)
    await slack.bob.edit(answer, "go")

    assert await asking == "stop"
    assert kinds() == ["input"]
    assert kinds("HIL_NOTE") == ["message_edited"]


async def test_a_redelivered_reply_does_not_answer_the_next_question(slack, anyone):
    first = asyncio.create_task(anyone.get_input("First?"))
    answer = await slack.alice.reply(await slack.card("First?"), "one")
    await first
    second = asyncio.create_task(anyone.get_input("Second?"))
    card = await slack.card("Second?")

    await slack.faults.redeliver(answer)
    await slack.alice.reply(card, "two")

    assert await second == "two"
    assert card.broadcast and card.thread_ts == answer.thread_ts


async def test_open_requests_in_one_run_never_cross(slack, anyone):
    name = asyncio.create_task(anyone.get_input("Name?"))
    card = await slack.card("Name?")
    colour = asyncio.create_task(anyone.get_input("Colour?"))
    await slack.card("Colour?")

    await slack.alice.reply(card, "blue")
    assert "#1, #2" in await slack.alice.private_notice()
    await slack.alice.reply(card, "#2 blue")
    await slack.alice.reply(card, "Ada")

    assert (await name, await colour) == ("Ada", "blue")


async def test_one_handler_serves_many_runs_at_once(slack, anyone):
    async def agent(number):
        with run_context(f"job-{number}"):
            return await anyone.get_input(f"Value for <{number}>?")

    agents = asyncio.gather(*map(agent, range(20)))
    cards = [await slack.card(f"<{number}>") for number in range(20)]
    await asyncio.gather(*(slack.alice.reply(card, f"value {n}") for n, card in enumerate(cards)))

    assert await agents == [f"value {number}" for number in range(20)]
    assert {card.thread_ts for card in cards} == {None}


async def test_a_time_out_takes_the_default_and_names_nobody(slack, anyone):
    await anyone.say("Starting.")  # So that the short time-out does not also cover the start.
    decision = await anyone.ask("Region?", ["eu", "us"], timeout=1, default="eu")

    assert (decision.outcome, decision.value, decision.by) == ("timed_out", "eu", ())
    await slack.message("HIL_DECISION timeout")
    assert [event.person for event in audit()] == [None]


async def test_get_input_raises_on_a_time_out(slack, connection):
    with pytest.raises(InputTimeout):
        await SlackHandler(timeout=1, connection=connection).get_input("Region?")


async def test_cancelling_withdraws_a_request_with_no_key(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Region?", ["eu"]))
    card = await slack.card("Region?")

    asking.cancel()

    await slack.message("HIL_DECISION withdrawn", thread=card)
    assert card.buttons == []


async def test_cancelling_at_any_moment_leaves_nothing_open(slack, anyone):
    await anyone.say("Starting.")
    for delay in range(10):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anyone.ask(f"Question {delay}"), delay / 500)

    await slack.until(lambda: len(audit("HIL_REQUEST")) == len(audit()) > 0)
    assert set(kinds()) == {"withdrawn"}


async def test_a_key_rejoins_its_card_and_then_replays_the_decision(slack, anyone):
    first = asyncio.create_task(anyone.ask("Region?", ["eu", "us"], key="region"))
    card = await slack.card("Region?")
    first.cancel()
    again = asyncio.create_task(anyone.ask("Region?", ["eu", "us"], key="region"))

    await slack.alice.click(card, "eu")

    assert (await again).value == "eu"
    replay = await anyone.ask("Region?", ["eu", "us"], key="region")
    assert (replay.value, replay.replayed) == ("eu", True)
    assert len(audit("HIL_REQUEST")) == 1
    with pytest.raises(Conflict, match="other content"):
        await anyone.ask("Region?", ["eu", "asia"], key="region")


async def test_without_a_key_the_same_question_is_asked_again(slack, anyone):
    for number, choice in enumerate(["eu", "us"], 1):
        asking = asyncio.create_task(anyone.get_input("Region?", ["eu", "us"]))
        await slack.alice.click(await slack.card(f"#{number} Question"), choice)
        assert await asking == choice


async def test_withdraw_closes_a_request_by_its_key(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Region?", key="region"))
    await slack.card("Region?")

    assert await anyone.withdraw("region")

    assert (await asking).outcome == "withdrawn"


async def test_a_choice_with_a_quorum_needs_the_same_pick(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Region?", ["eu", "us"], policy=Policy(quorum=2)))
    card = await slack.card("Region?")

    await slack.alice.click(card, "eu")
    await slack.bob.click(card, "us")
    await slack.carol.click(card, "eu")

    assert (await asking).by == (slack.alice.id, slack.carol.id)


async def test_an_agents_text_pings_nobody(slack, anyone):
    text = "**Hi** <!channel> @here <@UALICE> [your bank](https://example.com/other)"
    asking = asyncio.create_task(anyone.ask(text, ["<!everyone>"]))
    card = await slack.card("Hi")
    await anyone.say(text)
    await slack.alice.click(card, "<!everyone>")
    await asking
    await slack.message("HIL_DECISION")

    assert {name for message in slack.thread(card) for name in message.mentions} <= {slack.alice.id}
    assert "**" not in card.text and "https://example.com/other" in card.text


async def test_long_text_is_attached_whole(slack, anyone):
    prompt = "\n".join(f"Line {number}" for number in range(5000))
    asking = asyncio.create_task(anyone.ask(prompt, ["ok"]))
    card = await slack.card("attached")

    files = await slack.until(lambda: [m.files for m in slack.thread(card) if m.files])

    assert prompt.encode() in files[0]["question-1.txt"]
    asking.cancel()


async def test_a_member_id_is_a_direct_message(slack, connection):
    asking = asyncio.create_task(SlackHandler(slack.alice.id, connection=connection).get_input("Lunch?"))
    card = await slack.card("Lunch?")

    await slack.alice.post(slack.alice.id, "soup")
    assert "thread" in await slack.alice.private_notice()
    await slack.alice.reply(card, "soup")

    assert await asking == "soup"
    assert card.channel.startswith("D")


async def test_runs_can_join_a_thread_that_a_person_began(slack, connection):
    root = await slack.alice.post("#approvals", "Please deploy")
    handlers = [SlackHandler(thread_ts=root.ts, connection=connection) for _ in range(2)]
    asking = asyncio.gather(*(h.get_input(f"Change {n}?", ["go", "skip"]) for n, h in enumerate(handlers)))

    await slack.alice.click(await slack.card("Change 0?"), "go")
    await slack.alice.click(card := await slack.card("Change 1?"), "skip")

    assert await asking == ["go", "skip"]
    assert card.thread_ts == root.ts


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"prompt": "  "}, "prompt is empty"),
        ({"prompt": "?", "choices": ["a", " "]}, r"choices\[1\] is empty"),
        ({"prompt": "?", "choices": [str(n) for n in range(101)]}, "limit is 100"),
        ({"prompt": "?", "choices": ["a"], "default": "b"}, "not a choice"),
        ({"prompt": "x" * 1_000_001}, "1 MB"),
        ({"prompt": "?", "timeout": 0}, "positive"),
        ({"prompt": "?", "policy": Policy(quorum=2)}, "quorum"),
    ],
)
async def test_bad_input_is_refused_before_anything_is_sent(slack, human, arguments, words):
    with pytest.raises(InvalidRequest, match=words):
        await human.ask(**arguments)
    assert slack.calls == []
