"""Clicks in App Home and in modals, and the stack of modals."""

import re

import pytest

from tests.sandbox.blocks import actions, button, modal, refusal, section

HOME = {
    "type": "home",
    "blocks": [section(name) | {"accessory": button("Open", value=name)} for name in "AB"],
}
LEVEL = modal(actions(button("Deeper")))


@pytest.fixture
async def clicks(slack, api, bot):
    clicks = []

    @bot.action(re.compile("open|deeper"))
    async def note(ack, body):
        clicks.append(body)
        await ack()

    await api.views_publish(user_id=slack.alice.id, view=HOME)
    return clicks


async def test_a_click_in_home_names_the_view_and_no_channel(slack, api, clicks):
    assert await slack.alice.click_in_home("Open", on="B")

    (click,) = clicks
    assert (click["actions"][0]["value"], click["view"]["type"]) == ("B", "home")
    assert click["container"] == {"type": "view", "view_id": click["view"]["id"]}
    assert not {"channel", "message", "response_url"} & click.keys()
    assert (await refusal(api.views_push(trigger_id=click["trigger_id"], view=LEVEL)))["error"] == "not_found"
    with pytest.raises(AssertionError, match="no button 'Open'"):
        await slack.bob.click_in_home("Open")


async def test_modals_stack_three_deep_and_only_the_top_takes_clicks(slack, api, clicks):
    await slack.alice.click_in_home("Open")
    views = [(await api.views_open(trigger_id=clicks[-1]["trigger_id"], view=LEVEL))["view"]]
    bottom = await slack.alice.modal()
    for _ in range(2):
        await (await slack.alice.modal()).click("Deeper")
        views.append((await api.views_push(trigger_id=clicks[-1]["trigger_id"], view=LEVEL))["view"])
    await (await slack.alice.modal()).click("Deeper")

    refused = await refusal(api.views_push(trigger_id=clicks[-1]["trigger_id"], view=LEVEL))
    assert refused["error"] == "push_limit_reached"
    top = (await api.views_update(view_id=views[2]["id"], view=LEVEL))["view"]
    assert (top["root_view_id"], top["previous_view_id"]) == (views[0]["id"], views[1]["id"])
    with pytest.raises(AssertionError, match="under another"):
        await bottom.click("Deeper")


async def test_home_is_not_published_over_a_newer_one(slack, api):
    first = (await api.views_publish(user_id=slack.bob.id, view=HOME))["view"]
    newer = {"type": "home", "blocks": [section("Newer")]}
    await api.views_publish(user_id=slack.bob.id, view=newer, hash=first["hash"])

    refused = await refusal(api.views_publish(user_id=slack.bob.id, view=HOME, hash=first["hash"]))

    assert (refused["error"], slack.bob.current_home.text) == ("hash_conflict", "Newer")
