"""Erasure finds a request's files and cards when they are no longer where they were first posted."""

import asyncio

import pytest

from hilbot import Attachment, SlackHandler
from tests.audit.erasing import bots_messages_holding
from tests.audit.making import all_posted

NAME, ADDRESS = "Zoë Müller", "1 Main St"
BY_TEXT = ("erase", "--containing", NAME, "--reason", "Asked", "--yes")


async def asked(slack, connection):
    human = SlackHandler("#approvals", run_id="case-1", connection=connection)
    await human.say("Starting.")
    attachments = [Attachment("notes.txt", ADDRESS.encode())]
    asking = asyncio.create_task(human.approve("refund", {"to": NAME}, attachments=attachments))
    return human, asking, await slack.message("refund")


async def reject(slack, asking, but=None):
    (card,) = await slack.until(lambda: [m for m in slack.messages() if "Approve" in m.buttons and m != but])
    await slack.bob.click(card, "Reject")
    await asking
    await all_posted(slack)


@pytest.mark.parametrize("mishap", ["card posted again", "card deleted at the end", "file sent as text"])
async def test_a_file_goes_with_its_request(slack, connection, cli, mishap):
    if mishap == "file sent as text":
        slack.faults.error("files.getUploadURLExternal", "file_uploads_disabled")
    _, asking, card = await asked(slack, connection)
    await slack.until(lambda: "Approve" in card.buttons)
    if mishap == "card posted again":
        await slack.alice.delete(card)
    await reject(slack, asking, but=card if card.deleted else None)
    if mishap == "card deleted at the end":
        await slack.alice.delete(card)
    assert bots_messages_holding(slack, ADDRESS)

    assert (await cli(*BY_TEXT)).code == 0

    assert not bots_messages_holding(slack, ADDRESS)


async def test_a_run_is_erased_from_the_thread_that_it_left(slack, connection, cli):
    human, asking, first = await asked(slack, connection)
    await slack.until(lambda: "Approve" in first.buttons)
    slack.faults.error("chat.postMessage", "restricted_action_thread_locked")
    await human.say("Still here.")
    await reject(slack, asking, but=first)

    assert (await cli("erase", "--run", "case-1", "--reason", "Asked", "--yes")).code == 0

    assert not bots_messages_holding(slack, NAME) and not bots_messages_holding(slack, ADDRESS)


async def test_a_request_waits_for_a_file_that_slack_may_still_show(slack, connection, cli):
    late = slack.faults.hold_shares()
    _, asking, card = await asked(slack, connection)
    await slack.until(lambda: any(call.method == "files.completeUploadExternal" for call in slack.calls))
    await slack.bob.click(card, "Reject")
    await asking

    early = await cli(*BY_TEXT)
    late.release()
    await all_posted(slack)

    assert early.code == 1 and "yet to show" in early.out
    assert (await cli(*BY_TEXT)).code == 0 and not bots_messages_holding(slack, ADDRESS)
