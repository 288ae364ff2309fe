"""Connections that never finish a request. Each goes to the test's own server, on loopback."""

import asyncio
import logging
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from hilbot import SlackHandler, connect
from hilbot.server import connections
from tests.harness import ServerInThread

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
UNFINISHED = [
    b"",
    b"GET /v1/requests HTTP/1.1\r\nHost: x\r\n",
    b"POST /v1/requests HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n{",
    b"POST /slack/events HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n{",
    HEALTH,
]


@pytest.fixture
async def dial():
    writers = []

    async def opened(server, sent=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(server.url).port)
        writers.append(writer)
        writer.write(sent)
        return reader, writer

    yield opened
    for writer in writers:
        writer.close()
        with suppress(ConnectionError):
            await writer.wait_closed()


async def is_closed(reader):
    with suppress(ConnectionError):
        await asyncio.wait_for(reader.read(), 8)
    return True


async def status(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(head.split(b"Content-Length: ")[1].split()[0]))
    return int(head.split()[1])


def listing(token):
    return f"GET /v1/requests HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n\r\n".encode()


async def test_only_connections_with_no_token_are_timed_out(slack, dial, monkeypatch, timings):
    monkeypatch.setenv("SLACK_APP_TOKEN", "")
    monkeypatch.setenv("SLACK_SIGNING_SECRET", slack.signing_secret)
    with ServerInThread() as server:
        slack.deliver_to(f"{server.url}/slack/events")
        token = server.token()
        async with connect(url=server.url, token=token) as connection:
            asking = asyncio.create_task(SlackHandler(connection=connection).get_input("Go?", ["go"]))
            card = await slack.card("Go?")
            idle, writer = await dial(server, listing(token))
            assert await status(idle) == 200
            strangers = [await dial(server, sent) for sent in [*UNFINISHED, listing("wrong")]]

            usual, timings.first_request = timings.first_request, 0.3
            assert all([await is_closed(reader) for reader, _ in strangers])
            timings.first_request = usual

            writer.write(listing(token))
            assert await status(idle) == 200
            await slack.alice.click(card, "go")
            assert await asking == "go"


async def test_a_full_server_drops_the_oldest_stranger_and_never_an_agent(
    slack, dial, monkeypatch, timings, caplog
):
    monkeypatch.setattr(connections, "_capacity", lambda: 6)
    timings.first_request = 600
    with ServerInThread() as server:
        token = server.token()
        strangers = [await dial(server, UNFINISHED[1]) for _ in range(40)]
        agents = []
        for _ in range(6):
            agents.append(await dial(server, listing(token)))
            assert await status(agents[-1][0]) == 200

        assert all([await is_closed(reader) for reader, _ in [*strangers, await dial(server)]])
        for reader, writer in agents:
            writer.write(listing(token))
            assert await status(reader) == 200

    assert caplog.messages == [connections.CROWDED, connections.FULL.format(most=6)]


async def test_strangers_are_capped_long_before_the_server_is_full(server, dial, monkeypatch, timings):
    monkeypatch.setattr(connections, "MOST_WAITING", 3)
    timings.crowded_first_request, timings.first_request = 0, 600

    *older, (newest, writer) = [await dial(server) for _ in range(10)]

    assert all([await is_closed(reader) for reader, _ in older[:7]])
    writer.write(HEALTH)
    assert await status(newest) == 200


async def test_bytes_that_are_not_http_fill_no_log(server, dial, caplog):
    for sent in (b"GET / HTTP/1.1\r\nno colon\r\n\r\n", b"GET / HTTP/9\r\n\r\n"):
        reader, _ = await dial(server, sent)
        assert b" 400 " in await reader.readline()

    assert [entry for entry in caplog.records if entry.levelno >= logging.WARNING] == []
