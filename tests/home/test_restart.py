"""App Home across a restart of the bot."""

import asyncio

from hilbot import SlackHandler, connect


async def test_an_open_home_is_kept_up_to_date_by_the_next_process(slack):
    with connect() as first:
        await SlackHandler(connection=first).say("Starting.")
        assert "Nothing is waiting" in (await slack.alice.home()).text
        await slack.alice.click_in_home("Refresh")

    with connect() as second:
        asking = asyncio.create_task(SlackHandler(connection=second).ask("Deploy?", ["go"]))
        await slack.until(lambda: "Deploy?" in slack.alice.current_home.text)
        await slack.bob.click(await slack.card("Deploy?"), "go")
        await asking
        await slack.until(lambda: "Nothing is waiting" in slack.alice.current_home.text)

    assert slack.bob.current_home.blocks == []
