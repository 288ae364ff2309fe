"""Faults that the chaos run looks for by chance, each made to happen."""

import asyncio
from concurrent.futures import Future
from unittest.mock import AsyncMock, Mock

import aiohttp
import pytest
from sqlalchemy import select, update

from hilbot import Policy, SlackHandler, Supervisor
from hilbot.bot.bot import Bot
from hilbot.settings import load_settings
from hilbot.slack.client.api import SlackApi
from hilbot.slack.client.socket_mode import SocketLink
from hilbot.slack.outbound import sender
from hilbot.store import outbox, schema, threads
from tests.chaos.sabotage import GUARDS
from tests.harness import opened_store


class Stall:
    """Keeps the bot's next call to one method from leaving, until `end`."""

    def __init__(self, monkeypatch, method):
        self.began = self.returned = False
        self._ended = Future()
        verb = "get" if method.startswith("conversations.") else "post"
        call = getattr(SlackApi, verb)

        async def stalling(api, name, **arguments):
            if name != method or self.began:
                return await call(api, name, **arguments)
            self.began = True
            await asyncio.wrap_future(self._ended)
            try:
                return await call(api, name, **arguments)
            finally:
                self.returned = True

        monkeypatch.setattr(SlackApi, verb, stalling)

    def end(self):
        self._ended.set_result(None)


def expire_claims():
    with opened_store() as store:
        store.write(lambda tx: tx.run(update(schema.threads).values(busy_until=0)))


def read(work):
    with opened_store() as store:
        return store.read(work)


def posts(slack):
    return [call for call in slack.calls if call.method == "chat.postMessage" and call.result["ok"]]


async def test_a_sender_that_lost_its_claim_while_it_looked_does_not_post(slack, human, monkeypatch):
    monkeypatch.setattr(sender, "CALL_SECONDS", 3600)  # No claim has that long left.
    slack.faults.http_error("chat.postMessage")
    look = Stall(monkeypatch, "conversations.history")
    asking = asyncio.create_task(human.ask("Deploy?", ["go"]))
    await slack.until(lambda: look.began)
    resend = Stall(monkeypatch, "chat.postMessage")
    expire_claims()
    await slack.until(lambda: resend.began)

    look.end()
    await slack.until(lambda: look.returned)
    resend.end()
    await slack.alice.click(await slack.card("Deploy?"), "go")
    await asking
    await slack.message("HIL_DECISION")

    assert len(posts(slack)) == 2  # The card and the line.


async def test_a_late_refusal_does_not_disown_the_post_of_the_next_sender(slack, human, monkeypatch):
    slack.faults.drop_events()
    first = Stall(monkeypatch, "chat.postMessage")
    asking = asyncio.create_task(human.ask("Deploy?", ["go"]))
    await slack.until(lambda: first.began)
    response = slack.faults.hold("chat.postMessage")
    expire_claims()
    card = await slack.card("Deploy?")

    # Only the second sender's call is held from here on, so the first one's 429 is settled before it.
    slack.faults._plan.holds = []
    slack.faults.rate_limit("chat.postMessage")
    first.end()
    await slack.until(lambda: read(lambda tx: tx.run(select(schema.paces)).all()))
    response.release()
    await slack.until(lambda: read(outbox.is_empty))

    assert slack.messages() == [card]
    asking.cancel()


@pytest.mark.parametrize("response", ["heard", "lost"])
async def test_a_late_drawing_is_drawn_over(slack, human, monkeypatch, response):
    asking = asyncio.create_task(human.approve("deploy", policy=Policy(quorum=2)))
    card = await slack.card("deploy")
    drawing = Stall(monkeypatch, "chat.update")
    await slack.alice.click(card, "Approve")
    await slack.until(lambda: drawing.began)
    expire_claims()
    await slack.bob.click(card, "Approve")
    await asking
    await slack.until(lambda: read(outbox.is_empty))

    if response == "lost":
        slack.faults.lose_response("chat.update")
    drawing.end()
    await slack.until(lambda: drawing.returned)

    await slack.until(lambda: "Approved by" in card.text and not card.buttons)


async def test_a_late_drawing_does_not_revive_a_replaced_output(slack, human, monkeypatch):
    may_finish = asyncio.Event()

    async def writer(task):
        await may_finish.wait()
        return "Second draft"

    supervising = asyncio.create_task(Supervisor(agents=[writer], handler=human).supervise("First draft"))
    card = await slack.card("First draft")
    drawing = Stall(monkeypatch, "chat.update")
    await slack.alice.reply(card, "retry writer: shorter")
    await slack.until(lambda: drawing.began)
    may_finish.set()
    expire_claims()
    await slack.until(lambda: "was replaced" in card.text and read(outbox.is_empty))

    drawing.end()
    await slack.until(lambda: drawing.returned)

    await slack.until(lambda: "was replaced" in card.text and not card.buttons)
    supervising.cancel()


async def test_a_quiet_thread_is_read_back_however_often_gaps_open(slack, monkeypatch):
    quiet = asyncio.create_task(SlackHandler("#approvals").ask("Quiet?"))
    card = await slack.card("Quiet?")
    busy = asyncio.create_task(SlackHandler("#approvals").ask("Busy?"))
    await slack.card("Busy?")
    slack.faults.drop_events()
    await slack.alice.reply(card, "yes")

    monkeypatch.setattr(threads, "close_gap", lambda tx, thread, cursor: threads.mark_gaps(tx))
    await slack.faults.disconnect(None)

    await slack.until(quiet.done)
    assert quiet.result().value == "yes"
    busy.cancel()


async def test_a_socket_that_dies_under_a_pong_is_replaced_with_no_traceback(slack, human, monkeypatch):
    endings, read_socket = [], SocketLink.read
    deaths = [AsyncMock(side_effect=aiohttp.ClientConnectionResetError)]

    async def die_once(link):
        if deaths:
            link._frames.receive = deaths.pop()
        endings.extend(await asyncio.gather(read_socket(link), return_exceptions=True))

    monkeypatch.setattr(SocketLink, "read", die_once)
    await human.say("Started.")
    await slack.until(lambda: sum(call.method == "apps.connections.open" for call in slack.calls) > 1)

    assert await slack.until(lambda: endings) == [None]


async def test_calls_that_meet_one_gap_together_mark_the_threads_once(slack, monkeypatch):
    async with Bot.running(load_settings()) as bot:
        monkeypatch.setattr(threads, "mark_gaps", marking := Mock(wraps=threads.mark_gaps))
        bot.intake.suspect_gap()

        await asyncio.gather(*(bot.intake.mark_gaps() for _ in range(20)))

        assert marking.call_count == 1


@pytest.mark.parametrize("guard", GUARDS)
def test_each_guard_that_can_be_left_out_exists(guard):
    """`patch.object` refuses a name that is gone, where an assignment would leave the guard in."""
    patches = GUARDS[guard]()
    assert patches
    for each in patches:
        with each as stand_in:
            assert getattr(each.target, each.attribute) is stand_in
