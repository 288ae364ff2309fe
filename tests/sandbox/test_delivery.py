"""How events and clicks reach the bot: sockets, retries and signed HTTP."""

import asyncio

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LocalServer
from slack_bolt.async_app import AsyncApp

from tests.sandbox.blocks import actions, button, post


@pytest.fixture
async def connect(slack, api):
    """Opens bare sockets, which acknowledge nothing by themselves."""
    async with aiohttp.ClientSession() as session:

        async def connect(url=None):
            url = url or (await api.apps_connections_open(app_token=slack.app_token))["url"]
            socket = await session.ws_connect(url)
            socket.greeting = await socket.receive_json()
            return socket

        yield connect


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr("hilbot.sandbox.events.delivery.ACK_SECONDS", 0.05)
    monkeypatch.setattr("hilbot.sandbox.events.delivery.RETRY_DELAYS", (0, 0, 0))


async def test_a_ticket_works_once(slack, api, connect):
    url = (await api.apps_connections_open(app_token=slack.app_token))["url"]

    assert (await connect(url)).greeting["type"] == "hello"
    with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
        await connect(url)


async def test_an_eleventh_socket_is_turned_away(connect):
    *_, tenth, eleventh = [await connect() for _ in range(11)]

    assert (tenth.greeting["num_connections"], eleventh.greeting["reason"]) == (10, "too_many_websockets")


async def test_each_event_goes_to_one_socket(api, connect):
    sockets = [await connect(), await connect()]
    await post(api, text="a")
    await post(api, text="b")

    assert {(await socket.receive_json())["payload"]["event"]["text"] for socket in sockets} == {"a", "b"}


async def test_an_unacknowledged_event_is_retried_three_times(api, connect, hurried):
    socket = await connect()
    await post(api)

    envelopes = [await socket.receive_json() for _ in range(4)]
    assert [envelope["retry_attempt"] for envelope in envelopes] == [0, 1, 2, 3]
    assert len({envelope["payload"]["event_id"] for envelope in envelopes}) == 1


async def test_an_event_from_a_gap_arrives_as_a_retry(slack, connect):
    await slack.alice.post("#approvals", "Anyone?")

    envelope = await (await connect()).receive_json()
    assert (envelope["payload"]["event"]["text"], envelope["retry_reason"]) == ("Anyone?", "timeout")


async def test_a_click_that_is_not_acknowledged_says_so(slack, api, connect, hurried):
    await post(api, actions(button("Go")))
    await connect()

    assert await slack.alice.click(await slack.card(), "Go") is False


async def test_no_events_come_from_a_channel_without_the_bot(slack, bot, events):
    slack.add_channel("lobby", bot=False)
    await slack.alice.post("#lobby", "Unheard")
    await slack.alice.post("#approvals", "Heard")

    assert (await events.get())["text"] == "Heard"


async def test_bolt_accepts_signed_events_clicks_and_commands(slack, api, app, events):
    @app.action("go")
    async def go(ack):
        await ack()

    @app.command("/hilbot")
    async def answer(ack):
        await ack("Nothing waits")

    async with LocalServer(app.web_app()) as server:
        slack.deliver_to(str(server.make_url("/slack/events")))
        await post(api, actions(button("Go")))
        await slack.alice.post("#approvals", "é & more")

        assert (await events.get())["text"] == "é &amp; more"
        assert await slack.alice.click(await slack.card(), "Go")
        assert (await slack.alice.slash("/hilbot")).text == "Nothing waits"


async def test_bolt_with_another_secret_refuses_the_signature(slack, api):
    app = AsyncApp(client=api, signing_secret="another")

    @app.action("go")
    async def go(ack):
        await ack()

    async with LocalServer(app.web_app()) as server:
        slack.deliver_to(str(server.make_url("/slack/events")))
        await post(api, actions(button("Go")))

        assert await slack.alice.click(await slack.card(), "Go") is False


async def test_an_http_retry_is_numbered_and_goes_to_the_next_url(slack):
    attempts = asyncio.Queue()

    async def receive(request):
        attempts.put_nowait((request.path, request.headers.get("X-Slack-Retry-Num")))
        return web.Response(status=500 if request.path == "/broken" else 200)

    receiver = web.Application()
    receiver.router.add_post("/{name}", receive)
    async with LocalServer(receiver) as server:
        slack.deliver_to(str(server.make_url("/broken")), str(server.make_url("/sound")))
        await slack.alice.post("#approvals", "Hi")

        assert [await attempts.get(), await attempts.get()] == [("/broken", None), ("/sound", "1")]
