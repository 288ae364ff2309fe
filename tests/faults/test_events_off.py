"""Slack has switched events off, while clicks and the socket still work."""

import asyncio

import pytest

from hilbot import RunStopped, SlackHandler, connect
from hilbot.cli.checks import Checks
from hilbot.settings import load_settings
from hilbot.slack.inbound import gaps, read_back
from hilbot.slack.inbound.gaps import EVENTS_BACK, EVENTS_MISSING
from tests.harness import Clock, ServerInThread, kinds, outbox_size
from tests.operating.tools import get, metrics


@pytest.fixture
def watchful(timings):
    timings.echo = 0
    timings.echo_check = 0.02


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.01)


async def test_typed_replies_count_while_events_are_off(slack, watchful, timings, caplog, capsys):
    timings.missing_events_poll = 0.05
    slack.faults.drop_events()
    with ServerInThread() as server:
        async with connect(url=server.url, token=server.token()) as connection:
            human = SlackHandler(connection=connection)
            for prompt in ("First?", "Second?"):
                asking = asyncio.create_task(human.get_input(prompt))
                await slack.alice.reply(card := await slack.card(prompt), "typed")
                assert await asking == "typed"
            await slack.alice.reply(card, "stop run")
            with pytest.raises(RunStopped):
                async with asyncio.timeout(10):
                    while True:
                        await human.check()

            await Checks(load_settings()).run()
            assert f"warn Events     {EVENTS_MISSING}" in capsys.readouterr().out
            assert (await metrics(server))["hilbot_events_missing"] == 1
            assert (await get(f"{server.url}/readyz"))[0] == 200  # Clicks work, so it must stay in service.

            await slack.until(lambda: not outbox_size())
            slack.faults.drop_events(False)
            await slack.alice.post("#approvals", "Is it back?")
            await until(lambda: EVENTS_BACK in caplog.messages)
            assert (await metrics(server))["hilbot_events_missing"] == 0
            assert [line for line in caplog.messages if "events" in line] == [EVENTS_MISSING, EVENTS_BACK]


@pytest.mark.parametrize("overtaker", ["click", "reply"])
async def test_a_typed_rejection_is_not_overtaken(slack, watchful, timings, overtaker):
    timings.missing_events_poll = 600
    with ServerInThread() as server:
        async with connect(url=server.url, token=server.token()) as connection:
            asking = asyncio.create_task(SlackHandler(connection=connection).approve("deploy"))
            card = await slack.card("deploy")
            await slack.faults.redeliver(card)
            slack.faults.drop_events()
            slack.calls.clear()
            await SlackHandler(connection=connection).say("In another thread.")
            await until(lambda: server.bot.intake.echoes.are_missing)
            await slack.until(lambda: any(call.arguments.get("ts") == card.ts for call in slack.calls))

            await slack.alice.reply(card, "reject: wait")
            if overtaker == "click":
                await slack.bob.click(card, "Approve")
            else:
                slack.faults.drop_events(False)
                await slack.bob.reply(card, "approve")

            assert (await asking).comment == "wait" and kinds() == ["reject"]


@pytest.mark.parametrize("lost_responses", [0, 1])
async def test_a_card_that_has_not_echoed_is_read_back_before_the_alarm(
    slack, human, timings, lost_responses
):
    timings.echo = 600
    if lost_responses:
        slack.faults.lose_response("chat.postMessage")
    slack.faults.drop_events()
    asking = asyncio.create_task(human.approve("deploy"))
    card = await slack.card("deploy")
    await slack.until(lambda: not outbox_size())

    await slack.alice.reply(card, "reject: wait")
    await slack.bob.click(card, "Approve")

    assert (await asking).comment == "wait"


async def test_an_echo_that_another_replica_heard_counts(slack, server, timings):
    timings.echo = -1
    store, identity = server.bot.intake.threads, server.bot.identity
    poster, hearer = (gaps.EchoWatch(store, identity, lambda: None) for _ in range(2))

    async def missing():
        for watch in (hearer, poster, hearer):
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(watch.check(), loop))
        return poster.are_missing, hearer.are_missing

    loop = server.bot.hub.database._loop
    poster.posted("C1", "100.1", "100.1")
    hearer.heard("100.1")
    assert await missing() == (False, False)
    poster.posted("C1", "100.1", "100.2")
    assert await missing() == (True, True)
    hearer.heard("100.3")
    assert await missing() == (False, False)


async def test_a_deadline_waits_out_a_rate_limit_to_learn_that_its_card_was_shown(slack, monkeypatch):
    clock, readings, before_deadline = Clock(), [], read_back.CatchUp.before_deadline

    async def noting(self, request):
        readings.append(await before_deadline(self, request))
        return readings[-1]

    monkeypatch.setattr(read_back.CatchUp, "before_deadline", noting)
    with ServerInThread() as server:
        server.bot.hub.clock = clock
        async with connect(url=server.url, token=server.token()) as connection:
            human = SlackHandler(connection=connection)
            await human.say("Starting.")
            await slack.until(lambda: slack.messages() and not outbox_size())
            slack.faults.drop_events()
            slack.faults.lose_response("chat.postMessage")
            slack.faults.rate_limit("conversations.replies", times=None, retry_after=0)
            asking = asyncio.create_task(human.approve("deploy", timeout=600))
            await slack.alice.reply(await slack.card("deploy"), "reject: wait")

            clock.skipped = 601
            await until(lambda: readings)
            slack.faults.clear()

            assert (await asking).comment == "wait"
