"""Each fault, as the real slack_sdk and Bolt meet it."""

import asyncio

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError

from tests.sandbox.blocks import actions, button, post, refusal


def count(slack, method):
    return sum(call.method == method for call in slack.calls)


async def test_a_rate_limit_says_when_to_retry_and_then_ends(slack, api):
    slack.faults.rate_limit("chat.postMessage", retry_after=7)
    refused = await refusal(post(api))

    assert (refused.status_code, refused["error"], refused.headers["Retry-After"]) == (
        429,
        "ratelimited",
        "7",
    )
    assert (await post(api))["ok"]
    assert len(slack.messages()) == 1


async def test_an_error_can_hold_in_one_channel_until_cleared(slack, api):
    slack.faults.error("chat.postMessage", "restricted_action", times=None, channel="#approvals")

    assert [(await refusal(post(api)))["error"] for _ in range(2)] == ["restricted_action"] * 2
    assert (await api.chat_postMessage(channel="#general", text="Hi"))["ok"]
    slack.faults.clear()
    assert (await post(api))["ok"]


async def test_an_http_error_is_not_json(slack, api):
    slack.faults.http_error("chat.postMessage", 503)
    refused = await refusal(post(api))

    assert (refused.status_code, refused.get("error"), slack.messages()) == (503, None, [])


async def test_a_lost_response_still_takes_effect(slack, api):
    slack.faults.lose_response("chat.postMessage")

    with pytest.raises(aiohttp.ClientConnectionError):
        await post(api)
    assert len(slack.messages()) == 1


async def test_a_held_call_takes_effect_before_it_returns(slack, api):
    hold = slack.faults.hold("chat.postMessage")
    posting = asyncio.create_task(post(api, text="Held"))
    message = await slack.message("Held")
    await api.auth_test()

    assert not posting.done()
    hold.release()
    assert (await posting)["ts"] == message.ts


async def test_a_pace_allows_a_burst_in_each_channel(slack, api):
    slack.faults.pace(0.01, burst=2)
    await post(api)
    await post(api)

    assert (await refusal(post(api))).status_code == 429
    assert (await api.chat_postMessage(channel="#general", text="Hi"))["ok"]


async def test_random_faults_repeat_with_their_seed(slack, api):
    async def status():
        try:
            return (await api.auth_test()).status_code
        except SlackApiError as error:
            return error.response.status_code

    runs = []
    for _ in range(2):
        slack.faults.randomly(1, rate_limit=0.3, http_error=0.3)
        runs.append([await status() for _ in range(15)])

    assert runs[0] == runs[1]
    assert set(runs[0]) == {200, 429, 502}


async def test_an_upload_can_fail(slack, api):
    slack.faults.http_error("upload", 500)
    ticket = await api.files_getUploadURLExternal(filename="a.txt", length=2)

    async with aiohttp.request("POST", ticket["upload_url"], data=b"hi") as response:
        assert response.status == 500


async def test_dropped_events_are_lost_but_can_be_read_back(slack, api, bot, events):
    slack.faults.drop_events()
    lost = await slack.alice.post("#approvals", "Lost")
    slack.faults.drop_events(False)
    await slack.alice.reply(lost, "Heard")

    assert (await events.get())["text"] == "Heard"
    assert (await api.conversations_history(channel=lost.channel))["messages"][0]["text"] == "Lost"


async def test_an_event_can_be_redelivered_by_hand_or_by_chance(slack, bot, events):
    assert await slack.faults.redeliver(await slack.alice.post("#approvals", "a"))
    slack.faults.randomly(1, redeliver=1)
    await slack.alice.post("#approvals", "b")

    assert [(await events.get())["text"] for _ in range(4)] == ["a", "a", "b", "b"]


async def test_bolt_comes_back_after_a_disconnect_frame(slack, bot, events):
    await slack.faults.disconnect()
    await slack.connected()
    await slack.alice.post("#approvals", "Back")

    assert (await events.get())["text"] == "Back"
    assert count(slack, "apps.connections.open") == 2


async def test_a_socket_can_drop_without_a_word(slack, api):
    url = (await api.apps_connections_open(app_token=slack.app_token))["url"]
    async with aiohttp.ClientSession() as session, session.ws_connect(url, autoping=False) as socket:
        await slack.connected()
        await slack.faults.disconnect(None)

        frames = [frame.json()["type"] async for frame in socket if frame.type is aiohttp.WSMsgType.TEXT]
        assert frames == ["hello"]


async def test_a_wedged_socket_carries_nothing(slack, api, bot):
    @bot.action("go")
    async def go(ack):
        await ack()

    await post(api, actions(button("Go")))
    card = await slack.card()

    assert await slack.alice.click(card, "Go")
    await slack.faults.wedge()
    assert not await slack.alice.click(card, "Go")


def test_a_fault_that_could_never_happen_is_refused(slack):
    with pytest.raises(ValueError, match=r"no method 'chat\.post'"):
        slack.faults.rate_limit("chat.post")
