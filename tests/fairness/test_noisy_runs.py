"""What a noisy run costs the others, counted in calls to Slack, and what becomes of its own messages."""

import asyncio
import re

import pytest

from hilbot import Policy
from tests.audit.making import sql
from tests.fairness.noise import ask, run
from tests.harness import audit, kinds


def place_of(text, messages):
    return next(place for place, message in enumerate(messages, 1) if text in message.text)


def records_in(messages):
    ids = (block["block_id"].split(":") for message in messages for block in message.blocks)
    return [int(id[1]) for id in ids if id[0] == "audit"]


async def test_many_lines_are_merged_in_order_and_hold_up_no_other_card(slack, limits, connection):
    limits.close()
    for number in range(150):
        await run(connection, "noisy").say(f"step {number} is done")
    await ask(run(connection, "noisy"), "wrap-up")
    await run(connection, "quiet").say("One question.")
    await ask(run(connection, "quiet"), "refund")

    posted = await limits.drain()

    assert place_of("refund", posted) <= 5
    assert len(posted) <= 12
    said = re.findall(r"step (\d+) is done|wrap-up", "".join(message.text for message in posted))
    assert said == [*map(str, range(150)), ""]


async def test_reminders_are_merged_and_hold_up_no_card(slack, limits, connection, clock):
    policy = Policy(approvers=[slack.alice.id], remind_every=600)
    for number in range(20):
        await ask(run(connection, "one" if number < 12 else f"own-{number}"), f"job-{number}", policy=policy)
    await limits.drained()
    limits.close()
    clock.skipped += 601
    await slack.until(lambda: kinds("HIL_NOTE").count("reminded") == 20)
    await run(connection, "one").withdraw("job-3")
    clock.skipped += 200
    await ask(run(connection, "quiet"), "refund")

    posted = await limits.drain()

    assert place_of("refund", posted) <= 5
    assert len(posted) <= 12
    reminders = [message for message in posted if "still waiting" in message.text]
    assert all(slack.alice.id in message.mentions for message in reminders)
    named = re.findall(r"still waiting.*?job-(\d+)", "".join(m.text for m in reminders), re.S)
    assert sorted(map(int, named)) == [number for number in range(20) if number != 3]


async def test_cards_that_expired_unseen_are_merged_and_wait_behind_live_ones(
    slack, limits, connection, clock
):
    limits.close()
    await ask(run(connection, "quiet"), "refund")
    for number in range(20):
        await ask(run(connection, "one" if number < 12 else f"own-{number}"), f"job-{number}.", timeout=60)
    clock.skipped += 61
    await slack.until(lambda: len(kinds()) == 20)

    posted = await limits.drain()

    assert place_of("refund", posted) == 1
    assert len(posted) <= 14
    assert all(sum(f"job-{number}." in message.text for message in posted) == 1 for number in range(20))
    assert sorted(records_in(posted)) == [event.seq for event in audit()]
    assert not sql("SELECT seq FROM hilbot_audit WHERE permalink IS NULL")
    assert not any(call.method == "chat.update" for call in slack.calls)


async def test_a_quiet_channels_card_loses_its_buttons_first(slack, limits, connection):
    slack.add_channel("releases")
    await ask(run(connection, "quiet", "#releases"), "release")
    for number in range(12):
        await ask(run(connection, f"run-{number}"), f"job-{number}")
    await limits.drained()
    quiet, *noisy = sorted(slack.messages(), key=lambda card: "release" not in card.text)
    limits.close("redraw")
    for card in [*noisy[:8], quiet, *noisy[8:]]:
        await slack.alice.click(card, "Approve")

    await limits.drain()

    updated = [call.arguments["ts"] for call in slack.calls if call.method == "chat.update"]
    assert len(updated) == 13 and quiet.ts in updated[:5]


@pytest.mark.parametrize("fault", ["lose_response", "refuse", "rate_limit"])
async def test_a_merged_message_is_posted_once_whatever_slack_answers(slack, limits, connection, fault):
    human = run(connection, "one")
    limits.close()
    await human.say("before")
    await ask(run(connection, "one"), "refund")
    await human.withdraw("refund")
    await human.say("after")
    await human.say("last")
    slack.faults.drop_events()
    if fault == "lose_response":
        slack.faults.lose_response("chat.postMessage")
    elif fault == "refuse":
        slack.faults.error("chat.postMessage", "invalid_blocks")
    else:
        slack.faults.rate_limit("chat.postMessage", retry_after=0)

    (merged,) = await limits.drain()

    assert re.search("before.*refund.*HIL_DECISION withdrawn.*after.*last", merged.text, re.S)
    assert records_in([merged]) == [event.seq for event in audit()]


async def test_a_remark_that_needs_a_message_to_itself_keeps_it_and_its_place(slack, limits, connection):
    human, table = run(connection, "one"), "| a | b |\n|---|---|\n| 1 | {} |"
    limits.close()
    for text in [
        "**one**",
        "**two**",
        table.format("three"),
        table.format("four"),
        "five " * 900,
        "six",
        "seven",
    ]:
        await human.say(text)

    posted = await limits.drain()

    said = ["one\n", "two", "three", "four", "five", "six", "seven"]
    assert [place_of(text, posted) for text in said] == [1, 1, 2, 3, 4, 5, 5]


async def test_what_has_not_had_to_wait_is_not_merged(slack, limits, connection):
    human, held = run(connection, "one"), slack.faults.hold("chat.postMessage")
    await asyncio.gather(*(human.say(f"step {number}") for number in range(3)))
    held.release()
    await limits.drained()

    assert len(slack.messages()) == 3


async def test_a_reply_to_a_summary_is_told_that_it_came_late(slack, limits, connection):
    human = run(connection, "one")
    limits.close()
    await ask(human, "refund")
    await human.withdraw("refund")
    (merged,) = await limits.drain()

    for text in ("approve", "#1 approve", "#1 reject: too much"):
        await slack.alice.reply(merged, text)
        assert "Card #1 had already ended" in await slack.alice.private_notice()
    assert kinds() == ["withdrawn"]
