"""Ephemeral messages with buttons, and replies that are also sent to the channel, as they are on the wire."""

import asyncio

import pytest

from hilbot.sandbox.state.model import Impossible
from tests.browser import visit
from tests.sandbox.blocks import actions, button


async def test_a_private_button_is_its_readers_alone_and_its_response_url_rewrites_it(slack, api, bot):
    clicks = asyncio.Queue()

    @bot.action("go")
    async def go(ack, body, respond):
        await respond(text="Gone", replace_original=True)
        clicks.put_nowait(body)
        await ack()

    await api.chat_postEphemeral(
        channel="#approvals", user="UALICE", text="?", blocks=[actions(button("Go"))]
    )
    private = await slack.alice.private_message()
    with pytest.raises(Impossible, match="someone else's"):
        await slack.bob.click(private, "Go")
    await slack.alice.click(private, "Go")

    body = await clicks.get()
    assert body["container"]["is_ephemeral"] and "message" not in body
    assert (private.text, private.buttons) == ("Gone", [])
    assert (await api.conversations_history(channel=private.channel))["messages"] == []


async def test_a_private_button_works_on_the_page(slack, api, bot, page):
    @bot.action("go")
    async def go(ack, respond):
        await respond(text="It has gone", replace_original=True)
        await ack()

    visitor = await visit(page, slack.url)
    await api.chat_postEphemeral(
        channel="#approvals", user="UALICE", text="?", blocks=[actions(button("Go"))]
    )

    await page.get_by_role("button", name="Go", exact=True).click()

    await visitor.sees("It has gone")


async def test_a_broadcast_reply_names_its_threads_author_only_in_its_root(slack, bot, events):
    root = await slack.bob.post("#approvals", "Lunch?")
    await events.get()

    await slack.alice.reply(root, "yes", broadcast=True)

    event = await events.get()
    assert "parent_user_id" not in event and event["root"]["user"] == "UBOB"
