"""A person deletes a file that an open card relies on. It comes back, and Approve waits for it."""

import asyncio

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from hilbot import Attachment, SetupError, SlackHandler
from tests.audit.making import all_posted

END = "drop table users;"
LONG = {"sql": "select 1;\n" * 900 + END}
BINARY = [Attachment("plan.bin", b"\xff\x00")]
CALLS = pytest.mark.parametrize("call", [{"arguments": LONG}, {"attachments": BINARY}], ids=["text", "file"])


@pytest.fixture(autouse=True)
def quick_looks(timings):
    timings.first_file_look = 0.1


def shares(slack, card):
    return [message for message in slack.thread(card) if message.files and not message.deleted]


async def delete_message(slack, share):
    await slack.alice.delete(share)


async def delete_file(slack, share):
    api = AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])
    thread = await api.conversations_replies(channel=share.channel, ts=share.thread_ts)
    await api.files_delete(file=next(m["files"][0]["id"] for m in thread["messages"] if m["ts"] == share.ts))
    assert "This file was deleted." in share.text


async def approves_only_once_shown(slack, card, late, asking):
    await slack.until(lambda: "Approve" not in card.buttons)
    assert not shares(slack, card) and not asking.done()
    late.release()
    await slack.until(lambda: "Approve" in card.buttons)
    assert len(shares(slack, card)) == 1
    await slack.bob.click(card, "Approve")
    assert await asking


@CALLS
@pytest.mark.parametrize("delete", [delete_message, delete_file])
async def test_a_deleted_file_comes_back_and_an_old_button_waits_for_it(slack, human, call, delete):
    asking = asyncio.create_task(human.approve("migrate", **call))
    card = await slack.card("migrate")
    late = slack.faults.hold_shares()

    await delete(slack, *shares(slack, card))

    await slack.until(lambda: "Approve" not in card.buttons)
    await slack.bob.click(card, "Approve")
    assert "and then approve" in await slack.bob.private_notice()
    await approves_only_once_shown(slack, card, late, asking)


async def test_a_deleted_file_is_noticed_with_no_event_for_its_message(slack, human, monkeypatch):
    asking = asyncio.create_task(human.approve("migrate", LONG))
    card = await slack.card("migrate")
    late = slack.faults.hold_shares()

    with monkeypatch.context() as patch:
        patch.setattr("hilbot.sandbox.events.timeline.Timeline._event", lambda *_: None)
        await delete_file(slack, *shares(slack, card))

    await approves_only_once_shown(slack, card, late, asking)


@pytest.mark.parametrize("delete", [delete_message, delete_file])
async def test_a_read_back_finds_the_deletion_before_it_applies_an_approval(slack, human, delete):
    asking = asyncio.create_task(human.approve("migrate", LONG))
    card = await slack.card("migrate")
    late = slack.faults.hold_shares()
    slack.faults.drop_events()
    await delete(slack, *shares(slack, card))
    await slack.bob.reply(card, "approve")

    slack.faults.drop_events(False)
    await slack.faults.disconnect(None)

    assert "refused" in await slack.bob.private_notice()
    await approves_only_once_shown(slack, card, late, asking)


@CALLS
@pytest.mark.parametrize("fate", ["deleted", "locked"])
async def test_files_follow_a_card_to_its_new_thread(slack, human, call, fate):
    asking = asyncio.create_task(human.approve("migrate", **call))
    first = await slack.card("migrate")
    late = slack.faults.hold_shares()

    if fate == "deleted":
        await slack.alice.delete(*shares(slack, first))
        await slack.alice.delete(first)
    else:
        slack.faults.error("chat.postMessage", "restricted_action_thread_locked")
        await human.say("Still here.")

    (card,) = await slack.until(lambda: [m for m in slack.messages() if "migrate" in m.text and m != first])
    await approves_only_once_shown(slack, card, late, asking)


async def test_an_approval_ends_if_its_file_cannot_come_back(slack, human):
    asking = asyncio.create_task(human.approve("migrate", attachments=BINARY))
    card = await slack.card("migrate")
    slack.faults.error("files.getUploadURLExternal", "file_uploads_disabled", times=None)

    await slack.alice.delete(*shares(slack, card))

    with pytest.raises(SetupError, match=r"did not show plan\.bin"):
        await asking


async def test_any_part_of_a_file_sent_as_text_is_missed(slack, human):
    slack.faults.error("files.getUploadURLExternal", "file_uploads_disabled")
    asking = asyncio.create_task(human.approve("migrate", LONG))
    card = await slack.card("migrate")
    late = slack.faults.hold_shares()

    await slack.alice.delete(await slack.message("part 1 of 2"))

    await approves_only_once_shown(slack, card, late, asking)


async def test_a_question_gets_its_file_back_and_can_be_answered_meanwhile(slack, human):
    asking = asyncio.create_task(human.ask("Which?", ["left", "right"], attachments=BINARY))
    card = await slack.card("Which?")
    (share,) = await slack.until(lambda: shares(slack, card))
    late = slack.faults.hold_shares()

    await slack.alice.delete(share)
    await slack.alice.reply(card, "left")

    assert (await asking).value == "left"
    late.release()
    await slack.until(lambda: shares(slack, card))


async def test_a_file_deleted_after_the_decision_stays_deleted(slack, human):
    asking = asyncio.create_task(human.approve("migrate", attachments=BINARY))
    card = await slack.card("migrate")
    await slack.bob.click(card, "Approve")
    await asking

    await slack.alice.delete(*shares(slack, card))

    await human.say("Done.")  # A thread's posts keep their order.
    await slack.message("Done.")
    assert not shares(slack, card)


async def test_the_sandbox_says_why_it_has_no_card_yet(slack, human):
    late = slack.faults.hold_shares()
    asking = asyncio.create_task(human.approve("migrate", LONG))
    card = await slack.message("migrate")

    with pytest.raises(AssertionError, match="waiting for its files"):
        await slack.card("migrate", timeout=0.01)

    await approves_only_once_shown(slack, card, late, asking)


@pytest.mark.parametrize(("calls", "typed"), [(1, "approve"), (2, "approve all")])
async def test_an_approval_typed_while_its_card_is_deleted_is_refused(slack, connection, calls, typed):
    human = SlackHandler("#approvals", connection=connection, batch=calls > 1)
    await human.say("Starting.")
    asking = asyncio.gather(*(human.approve("migrate", {"step": n}) for n in range(calls)))
    root, first = await slack.message("Starting."), await slack.message("migrate")
    await all_posted(slack)
    slack.faults.drop_events()
    await slack.alice.delete(first)
    await slack.bob.reply(root, typed)

    slack.faults.drop_events(False)
    await slack.faults.disconnect(None)

    assert "before the request was shown" in await slack.bob.private_notice()
    await slack.until(lambda: [m for m in slack.messages() if m.buttons and m != first])
    assert not asking.done()
    await slack.bob.reply(root, typed)
    assert all(await asking)
