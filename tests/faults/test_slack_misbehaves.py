"""Slack loses, delays, refuses and deletes things. The bot here is a real `hilbot serve`."""

import asyncio
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from hilbot import NotDelivered, Policy, SetupError, SlackHandler, connect
from tests.harness import Clock, ServerInThread, free_port, kinds, make_token, outbox_size


@pytest.fixture
async def remote(slack, processes):
    server = await processes.serve()
    async with connect(url=server.url, token=make_token()) as connection:
        yield lambda *arguments, **options: SlackHandler(*arguments, connection=connection, **options)
        slack.faults.clear()


def showing(slack, words):
    return [message for message in slack.messages() if words in message.text]


def calls(slack, method):
    return [call for call in slack.calls if call.method == method]


async def test_a_post_whose_response_is_lost_leaves_one_card(slack, remote):
    human = remote()
    for number, echoes in enumerate([False, True, False]):  # The root, and then replies.
        slack.faults.drop_events(not echoes)
        slack.faults.lose_response("chat.postMessage")
        asking = asyncio.create_task(human.get_input(f"Question {number}?", ["go"]))
        card = await slack.card(f"Question {number}?")
        await slack.alice.click(card, "go")
        assert await asking == "go"
        await slack.message(f"card #{number + 1}")

        assert showing(slack, f"Question {number}?") == [card]
        assert card.buttons == []


async def test_a_duplicate_that_still_turns_up_is_deleted(slack, remote):
    slack.faults.drop_events()
    slack.faults.lose_response("chat.postMessage")
    slack.faults.error("conversations.history", "missing_scope")
    asking = asyncio.create_task(remote().get_input("Go?", ["go"]))
    await slack.until(lambda: len(showing(slack, "Go?")) == 2)
    first, second = showing(slack, "Go?")
    await slack.alice.click(second, "go")
    await slack.message("HIL_DECISION")

    slack.faults.clear()
    await slack.faults.redeliver(first)

    await slack.until(lambda: first.deleted)
    assert await asking == "go" and showing(slack, "Go?") == [second]


async def test_a_click_or_reply_that_arrives_before_its_post_returns_counts(slack, remote):
    for act in (slack.alice.click, slack.alice.reply):
        slack.faults.drop_events()  # Or the post's own echo would tell the bot.
        hold = slack.faults.hold("chat.postMessage")
        asking = asyncio.create_task(remote().ask(f"By {act.__name__}?", ["go"]))
        card = await slack.card(f"By {act.__name__}?")
        slack.faults.drop_events(False)

        await act(card, "go")

        assert (await asking).value == "go" and card.permalink.startswith((await asking).permalink)
        hold.release()
        await slack.message("HIL_DECISION", thread=card)
        await slack.until(lambda card=card: card.buttons == [])


async def test_a_deleted_card_or_root_is_posted_anew(slack, remote):
    for place, with_replies in (("root", False), ("root", True), ("reply", False)):
        human, prompt = remote(), f"In the {place}, {with_replies}?"
        if place == "reply":
            await human.say("Starting.")
        asking = asyncio.create_task(human.get_input(prompt, ["go"]))
        card = await slack.card(prompt)
        if with_replies:
            await slack.bob.reply(card, "// hmm")

        await slack.alice.delete(card)
        again = await slack.card(prompt)
        await slack.alice.reply(again, "go")

        assert await asking == "go"
        await slack.message("HIL_DECISION", thread=again)
        assert showing(slack, prompt) == [again] != [card]


async def test_a_deletion_that_the_bot_missed_is_found_later(slack, remote):
    human = remote()
    await human.say("Starting.")
    root = await slack.message("Starting.")
    slack.faults.drop_events()
    await slack.alice.delete(root)
    asking = asyncio.create_task(human.get_input("Go?", ["go"]))
    card = await slack.card("Go?")
    assert card.thread_ts is None
    await human.say("Still here.")
    await slack.alice.delete(await slack.message("Still here.", thread=card))
    await slack.alice.delete(card)

    slack.faults.drop_events(False)
    await slack.faults.disconnect(None)
    await slack.alice.reply(await slack.card("Go?"), "go")

    assert await asking == "go"


async def test_a_wedged_socket_is_replaced(slack, remote):
    asking = asyncio.create_task(remote().get_input("Go?"))
    card = await slack.card("Go?")
    slack.faults.drop_events()
    await slack.faults.wedge()

    await slack.alice.reply(card, "typed into the silence")

    assert await asking == "typed into the silence"


@pytest.mark.parametrize("reason", ["warning", "too_many_websockets", None])
async def test_the_socket_comes_back(slack, human, reason):
    asking = asyncio.create_task(human.get_input("Go?", ["go"]))
    card = await slack.card("Go?")
    slack.faults.http_error("apps.connections.open", times=2)

    await slack.faults.disconnect(reason)
    await slack.connected()

    assert await slack.alice.click(card, "go")
    assert await asking == "go"


async def test_a_click_waits_for_a_thread_that_cannot_be_read_back(slack, human):
    asking = asyncio.create_task(human.approve("deploy"))
    card = await slack.card("deploy")
    slack.faults.drop_events()
    await slack.alice.reply(card, "reject: wait")
    slack.faults.http_error("conversations.replies", times=None)
    await slack.faults.disconnect(None)
    await slack.connected()

    await slack.bob.click(card, "Approve")

    assert "Nothing was decided" in await slack.bob.private_notice()
    slack.faults.clear()
    assert (await asking).comment == "wait"


async def test_a_missed_reply_is_read_before_a_default_is_taken(slack, human):
    await human.say("Starting.")
    slack.faults.drop_events()
    asking = asyncio.create_task(human.ask("Go?", ["go", "stop"], timeout=3, default="go"))

    await slack.alice.reply(await slack.card("Go?"), "stop")

    assert (await asking).value == "stop"


async def test_a_request_that_slack_never_showed_takes_no_default(slack, human):
    slack.faults.http_error("chat.postMessage", times=None)

    with pytest.raises(NotDelivered):
        await human.ask("Go?", ["go"], timeout=0.3, default="go")


async def test_a_card_that_slack_finds_too_long_is_sent_smaller(slack, human):
    slack.faults.error("chat.postMessage", "msg_blocks_too_long")
    asking = asyncio.create_task(human.get_input("word " * 1000, ["go"]))

    await slack.alice.click(card := await slack.card("attached"), "go")

    assert await asking == "go"
    await slack.until(lambda: any(message.files for message in slack.thread(card)))


async def test_a_broken_channel_holds_up_no_other(slack, remote):
    slack.faults.error("chat.postMessage", "is_archived", times=None, channel="#general")
    await remote("#general").say("Stuck.")

    with pytest.raises(SetupError, match="archived"):
        await remote("#general").ask("Anyone?")
    asking = asyncio.create_task(remote().get_input("Go?", ["go"]))
    await slack.alice.click(await slack.card("Go?"), "go")

    assert await asking == "go"


async def test_a_thread_keeps_its_order_through_faults(slack, remote):
    human = remote()
    await human.say("Line 0.")
    slack.faults.randomly(7, http_error=0.2, lose_response=0.2, methods=["chat.postMessage"])

    for number in range(1, 20):
        await human.say(f"Line {number}.")

    thread = slack.thread(await slack.message("Line 19.", timeout=60))
    said = " ".join(message.text for message in thread)  # Lines that pile up share a message.
    assert re.findall(r"Line (\d+)\.", said) == [str(number) for number in range(20)]


async def test_a_backlog_puts_cards_first_joins_lines_and_drops_old_redraws(slack, remote):

    voters = [slack.add_person(f"voter{number}") for number in range(4)]
    voting = asyncio.create_task(remote().approve("deploy", policy=Policy(quorum=4)))
    card = await slack.card("deploy")
    slack.calls.clear()
    slack.faults.rate_limit("chat.postMessage", retry_after=4)
    slack.faults.rate_limit("chat.update", retry_after=4)

    for voter in voters:
        await voter.click(card, "Approve")
    asking = asyncio.create_task(remote().ask("Newer?"))

    line = await slack.message("4 of 4", thread=card)
    await slack.card("Newer?")
    await slack.until(lambda: card.buttons == [])
    assert await voting and kinds() == ["approve"] * 4
    assert line.text.count("HIL_DECISION") == 4
    assert len(calls(slack, "chat.update")) == 2
    refused, *posts = calls(slack, "chat.postMessage")
    assert len(posts) == 2 and posts[0].time - refused.time >= 4
    asking.cancel()


async def test_a_plain_decision_costs_two_posts_and_an_update(slack, human):
    for warm in (False, True):
        slack.calls.clear()
        asking = asyncio.create_task(human.ask(f"Warm: {warm}?", ["go"]))
        await slack.alice.click(await slack.card(f"Warm: {warm}?"), "go")
        await asking
        await slack.message(f"card #{1 + warm}")

    assert sorted(call.method for call in slack.calls) == [
        "chat.postMessage",
        "chat.postMessage",
        "chat.update",
    ]


async def test_a_missed_rejection_outlasts_a_failed_look_up(slack, human):
    asking = asyncio.create_task(human.approve("deploy"))
    card = await slack.card("deploy")
    slack.faults.drop_events()
    await slack.alice.reply(card, "reject: wait")
    slack.faults.http_error("users.info", times=6)

    await slack.faults.disconnect(None)

    assert (await asking).comment == "wait" and kinds() == ["reject"]


async def test_a_reply_that_fails_has_its_own_thread_read_back_and_no_other(slack, human, timings):
    timings.echo = 1000  # A lost echo is a gap everywhere.
    asking = asyncio.create_task(human.approve("deploy"))
    other = asyncio.create_task(SlackHandler(run_id="other", connection=human.connection).approve("refund"))
    card, other_card = await slack.card("deploy"), await slack.card("refund")
    await slack.until(lambda: outbox_size() == 0)
    slack.faults.drop_events()
    slack.faults.hold("chat.postMessage")  # While a card is unconfirmed, a reply needs its thread read.
    second = asyncio.create_task(human.approve("migrate"))
    second_card = await slack.card("migrate")
    slack.faults.drop_events(False)
    slack.faults.http_error("conversations.replies", times=None)

    await slack.alice.reply(card, "#1 reject: wait")
    assert "could not record" in await slack.alice.private_notice()
    slack.faults.clear()
    slack.faults.drop_events()  # So that only a read can find it.

    assert (await asking).comment == "wait"
    await slack.bob.click(other_card, "Approve")
    await slack.bob.click(second_card, "Approve")
    assert (await other).approved and (await second).approved
    assert {call.arguments["ts"] for call in calls(slack, "conversations.replies")} == {card.ts}


async def test_an_upload_that_never_gets_through_is_sent_as_messages(slack, human):
    slack.faults.http_error("upload", 403, times=None)
    asking = asyncio.create_task(
        human.approve("run_sql", {"sql": "SELECT 1;\n" * 1500 + "DROP TABLE users;"})
    )

    await slack.alice.click(await slack.message("Too long for a card"), "Approve", timeout=30)

    assert await asking and showing(slack, "DROP TABLE users")


async def test_a_deadline_is_held_while_its_thread_cannot_be_read_and_then_takes_no_default(slack):
    clock = Clock()
    async with connect(clock=clock) as connection:
        asking = asyncio.create_task(SlackHandler(connection=connection).ask("Go?", timeout=60, default="go"))
        await slack.card("Go?")
        await slack.until(lambda: not outbox_size())
        slack.faults.http_error("conversations.replies", times=None)
        clock.skipped = 61
        await slack.until(lambda: len(calls(slack, "conversations.replies")) >= 2)
        assert not asking.done()

        clock.skipped = 130

        decision = await asking
        assert (decision.outcome, decision.value) == ("timed_out", None)
        assert "could not be read" in decision.comment


async def test_a_rate_limit_on_reading_holds_no_deadline_where_nothing_was_missed(slack, human):
    await human.say("Starting.")
    slack.faults.rate_limit("conversations.replies", times=None, retry_after=60)

    assert (await human.ask("Go?", timeout=2, default="go")).value == "go"


async def test_a_waiting_call_rides_through_a_proxy_that_has_lost_its_server(slack):
    async def not_found(_):
        asked.set()
        return web.Response(status=404, text="No route")

    asked, port = asyncio.Event(), free_port()
    async with connect(url=f"http://127.0.0.1:{port}", token=make_token()) as connection:
        with ServerInThread(port):
            asking = asyncio.create_task(SlackHandler(connection=connection).ask("Go?", ["go"]))
            card = await slack.card("Go?")
        async with RawTestServer(not_found, port=port):
            await asked.wait()
        with ServerInThread(port):
            await slack.alice.click(card, "go")
            assert (await asking).value == "go"
