"""Sockets that are refreshed, refused, ended at once or left behind."""

import asyncio
import os
import signal
from itertools import pairwise
from types import SimpleNamespace

import pytest

from hilbot import SetupError, SlackHandler, Unavailable, connect
from hilbot.bot import sockets
from hilbot.bot.sockets import SocketLock
from hilbot.cli.checks import Checks
from hilbot.settings import load_settings
from hilbot.slack.client.api import SlackApi
from hilbot.slack.client.socket_mode import ADVICE, Socket, SocketEnded
from tests.harness import Clock, opened_store, outbox_size
from tests.operating.tools import metrics


def calls(slack, method):
    return [call for call in slack.calls if call.method == method]


@pytest.mark.parametrize("warning", [True, False])
async def test_a_refresh_opens_no_gap(slack, human, warning, timings, caplog):
    timings.pong = 30
    asking = asyncio.create_task(human.get_input("Go?", ["go"]))
    card = await slack.card("Go?")

    async with slack.faults.refresh(warning=warning):
        await slack.connected(2)
        for _ in range(2):  # One on each socket.
            assert await slack.faults.redeliver(card)

    assert await slack.alice.click(card, "go")
    assert await asking == "go"
    assert len(calls(slack, "apps.connections.open")) == 2
    assert calls(slack, "conversations.replies") == caplog.messages == []


async def test_a_socket_that_dies_during_its_refresh_leaves_a_gap(slack, human, timings):
    timings.pong = 0.3
    asking = asyncio.create_task(human.approve("deploy"))
    card = await slack.card("deploy")
    ticket = slack.faults.hold("apps.connections.open")

    async with slack.faults.refresh():
        await slack.faults.wedge()
        slack.faults.drop_events()
        await slack.alice.reply(card, "reject: wait")
        ticket.release()
        await slack.connected()
        await slack.bob.click(card, "Approve")

    assert (await asking).comment == "wait"


async def test_sockets_that_end_at_once_are_opened_less_and_less_often(slack, human, caplog, timings):
    timings.steady_socket = 600
    asking = asyncio.create_task(human.get_input("Go?", ["go"]))
    card = await slack.card("Go?")
    slack.faults.end_new_sockets("link_disabled")

    await slack.faults.disconnect(None)
    await slack.until(lambda: len(calls(slack, "apps.connections.open")) >= 4)
    slack.faults.clear()
    await slack.connected()

    times = [call.time for call in calls(slack, "apps.connections.open")[1:4]]
    first, second = (later - earlier for earlier, later in pairwise(times))
    assert first >= 0.25 and second >= 0.5
    assert sum(ADVICE["link_disabled"] in message for message in caplog.messages) == 1
    await slack.alice.click(card, "go")
    assert await asking == "go"


async def test_an_eleventh_socket_is_refused_with_advice(slack):
    slack.faults.ghost_sockets(10)
    api = SlackApi(slack.bot_token, slack.api_url)
    socket = Socket(api, slack.app_token, dispatch=None, on_gap=None)

    with pytest.raises(SocketEnded) as refusal:
        await socket.connect()

    await socket.close()
    await api.close()
    assert isinstance(error := refusal.value.for_caller(), Unavailable) and "the 10 sockets" in str(error)
    assert isinstance(SocketEnded("link_disabled").for_caller(), SetupError)


async def test_the_doctor_sees_a_disconnect_behind_a_hello(slack, capsys):
    slack.faults.end_new_sockets("link_disabled")

    await Checks(load_settings()).run()

    assert "FAIL Socket     Socket Mode is switched off" in capsys.readouterr().out


async def test_ghosts_are_noticed_at_each_hello(slack, server, caplog):
    assert (await metrics(server))["hilbot_unexplained_sockets"] == 0
    slack.faults.ghost_sockets(2)

    await slack.faults.disconnect(None)
    async with asyncio.timeout(10):
        while (await metrics(server))["hilbot_unexplained_sockets"] != 2:
            await asyncio.sleep(0.02)

    assert "Slack counts 3 open sockets" in caplog.text and "dead connection" in caplog.text


async def test_a_lock_is_passed_over_only_while_its_holder_is_still(tmp_path, monkeypatch):
    now = 0
    monkeypatch.setattr(sockets, "time", SimpleNamespace(monotonic=lambda: now))
    holder, second, third = locks = [SocketLock(tmp_path / "hilbot.db") for _ in range(3)]
    assert [lock.try_to_take() for lock in locks] == [True, False, False]

    await asyncio.sleep(0.02)  # A file's time is coarse.
    await holder.beat()
    now += 10
    assert (second.try_to_take(), third.try_to_take()) == (False, False)
    now += 10
    assert (second.try_to_take(), third.try_to_take()) == (True, False)
    await asyncio.sleep(0.02)
    await second.beat()
    now += 10
    assert not third.try_to_take()

    for lock in locks:
        lock.close()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="Windows suspends no process.")
async def test_a_suspended_script_stops_no_other_scripts_time_out(slack, processes, timings):
    timings.lock_stalled = 0.2
    holder = await processes.agent("""
        human = SlackHandler()
        asyncio.run(human.check())
        print(os.getpid())
        time.sleep(600)
    """)
    pid = int(await holder.line())
    with opened_store() as store:  # With the writers' lock held here, it is not suspended while it writes.
        store.write(lambda _: os.kill(pid, signal.SIGSTOP))

    clock = Clock()
    async with connect(clock=clock) as connection:
        asking = asyncio.create_task(SlackHandler(connection=connection).ask("Go?", timeout=60, default="go"))
        await slack.card("Go?")
        await slack.until(lambda: not outbox_size())
        clock.skipped = 61

        await slack.until(asking.done)
        assert asking.result().value == "go"
