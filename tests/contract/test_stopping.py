"""Stopping, resuming and steering a run, embedded and served."""

import asyncio
import socket

import pytest
from pydantic import BaseModel, field_validator

from hilbot import ApprovalDenied, Policy, RunStopped, SlackHandler, Supervisor, connect, require_approval
from hilbot.agent.connection import client
from hilbot.hub import stops as hub_stops
from hilbot.store import stops
from tests.harness import Clock, audit, kinds


async def started(slack, human):
    """A run whose thread has no open card."""
    await human.say("Working")
    return await slack.message("Working")


async def test_a_stop_ends_what_is_open_and_refuses_the_rest_until_a_resume(slack, anyone):
    approving = asyncio.create_task(anyone.approve("drop", key="k"))
    card = await slack.card("drop")
    asking = asyncio.create_task(anyone.ask("Region?", ["eu", "us"]))
    await slack.card("Region?")

    await slack.alice.reply(card, "stop: wrong database!")

    decision = await approving
    assert (decision.outcome, decision.source, decision.comment) == ("rejected", "stop", "wrong database!")
    with pytest.raises(RunStopped, match="wrong database!"):
        await asking
    assert "alice" in (await slack.message("not interrupted", thread=card)).text
    await slack.until(lambda: "The run was stopped" in card.text)
    with pytest.raises(ApprovalDenied, match="the run was stopped: wrong database!"):
        await require_approval(anyone)(asyncio.sleep)(0)
    for call in (anyone.check, lambda: anyone.get_input("Again?")):
        with pytest.raises(RunStopped):
            await call()
    assert (await anyone.approve("drop", key="k")).source == "stop"
    assert await SlackHandler(connection=anyone.connection).check() == []

    await slack.bob.reply(card, "resume run")
    await slack.message("lifted", thread=card)
    approving = asyncio.create_task(anyone.approve("drop", key="k"))
    await slack.bob.click(await slack.card("drop"), "Approve")

    assert await approving
    assert [(e.kind, e.person.id) for e in audit("HIL_NOTE")] == [
        ("stopped", slack.alice.id),
        ("resumed", slack.bob.id),
    ]


async def test_the_requester_may_stop_but_only_a_decider_resumes(slack, connection):
    policy, outsider = Policy([slack.alice.id]), slack.add_person("Dana")
    human = SlackHandler(connection=connection, requester=slack.bob.id, policy=policy)
    approving = asyncio.create_task(human.approve("pay"))
    card = await slack.card("pay")

    for text in ("stop run", "tell: pay me"):
        await outsider.reply(card, text)
        assert "refused" in await outsider.private_notice()
    await slack.bob.reply(card, "stop run")
    assert (await approving).by == (slack.bob.id,)
    await slack.alice.reply(card, "stop run")
    assert "already stopped by bob" in await slack.alice.private_notice()
    await slack.bob.reply(card, "resume run")
    assert "requester" in await slack.bob.private_notice()

    with pytest.raises(RunStopped):
        await human.check()
    assert kinds("HIL_NOTE") == ["control_refused", "control_refused", "stopped", "control_refused"]


async def test_an_unclaimed_approval_is_void_even_after_a_resume(slack, anyone):
    approving = asyncio.create_task(anyone.approve("pay", key="k"))
    card = await slack.card("pay")
    await slack.alice.click(card, "Approve")
    assert await approving
    await slack.alice.reply(card, "stop run")
    await slack.alice.reply(card, "resume run")
    await slack.message("lifted", thread=card)

    authorizing = asyncio.create_task(anyone.authorize("pay", key="k"))
    await slack.message("voided", thread=card)
    await slack.until(lambda: not card.buttons)
    await slack.alice.click(await slack.card("pay"), "Reject")

    assert (await authorizing).source == "person"
    assert kinds("HIL_EXECUTION") == ["voided"]


async def test_a_note_is_given_once_and_only_to_a_caller_who_can_read_it(slack, anyone):
    thread = await started(slack, anyone)
    await slack.alice.reply(thread, "tell: use staging")
    await slack.message("Left a note", thread=thread)
    guarded = asyncio.create_task(require_approval(anyone)(asyncio.sleep)(0))
    await slack.alice.click(await slack.card("sleep"), "Approve")
    await guarded
    assert [await anyone.check(), await anyone.check()] == [["use staging"], []]

    asking = asyncio.create_task(anyone.ask("Name?"))
    card = await slack.card("Name?")
    for text in ("tell：keep it short", "tell: and plain", "Ada"):
        await slack.bob.reply(card, text)

    decision = await asking
    assert (decision.value, decision.notes) == ("Ada", ("keep it short", "and plain"))
    assert await anyone.check() == []


async def test_a_note_outlives_a_submission_that_the_model_refuses(slack, anyone):
    class Host(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def known(cls, name):
            if name != "db1":
                raise ValueError("no such host")
            return name

    asking = asyncio.create_task(anyone.form("Which host?", Host))
    await slack.alice.reply(await slack.card("Which host?"), "tell: be gentle")
    await slack.message("Left a note")
    for shown, name in (("Which host?", "db0"), ("no such host", "db1")):
        card = await slack.card(shown)
        await slack.alice.click(card, card.buttons[0])
        await (await slack.alice.modal()).submit({"Name": name})

    assert ((await asking).notes, await anyone.check()) == (("be gentle",), [])


async def test_words_that_stop_nothing_are_not_met_with_silence(slack, human):
    thread = await started(slack, human)

    await slack.alice.reply(thread, "wait, stop!")
    assert "stopped nothing" in await slack.alice.private_notice()
    await slack.alice.edit(await slack.alice.reply(thread, "stpo run"), "stop run")
    assert "new reply" in await slack.alice.private_notice()

    assert await human.check() == []


async def test_a_stop_among_other_words_is_never_an_answer(slack, human):
    approving = asyncio.create_task(human.approve("pay"))
    await slack.alice.reply(card := await slack.card("pay"), "reject: we may have to stop the run")
    assert (await approving).source == "person"
    assert "stopped nothing" in await slack.alice.private_notice()
    await slack.alice.reply(card, "tell: it is prod\nstop run")
    assert "stopped nothing" in await slack.alice.private_notice()

    asking = asyncio.create_task(human.ask("Which table?"))
    await slack.alice.reply(await slack.card("Which table?"), "can you stop run")
    asked = [await slack.alice.private_message() for _ in range(2)]
    assert sorted(each.buttons for each in asked) == [["Send all of it"], ["Stop run"]]
    await slack.alice.reply(card, f"<@{slack.bob.id}> stop run", raw=True)
    assert "stopped nothing" in await slack.alice.private_notice()
    await slack.alice.reply(card, "<!here> Wrong database!\nstop run", raw=True)
    offer = await slack.alice.private_message()
    assert not asking.done()
    await slack.alice.click(offer, "Stop run")

    with pytest.raises(RunStopped, match="Wrong database!"):
        await asking
    await slack.until(lambda: "You stopped the run" in offer.text)


async def test_the_private_stop_button_is_only_for_those_who_may_stop(slack, connection):
    human = SlackHandler(connection=connection, policy=Policy([slack.alice.id]))
    approving = asyncio.create_task(human.approve("pay"))
    card = await slack.card("pay")

    for person in (slack.carol, slack.alice):
        await person.reply(card, "wait, stop run")
        await person.click(await person.private_message(), "Stop run")

    assert "refused" in await slack.carol.private_notice()
    decision = await approving
    assert (decision.source, decision.by, decision.comment) == ("stop", ("UALICE",), "wait, stop run")


async def test_a_run_that_has_only_checked_can_be_stopped(slack, connection):
    root = await slack.carol.post("#approvals", "Please do the refunds")
    human = SlackHandler(thread_ts=root.ts, connection=connection)
    assert await human.check() == []

    await slack.alice.reply(root, "stop run")

    await slack.message("not interrupted", thread=root)
    with pytest.raises(RunStopped):
        await human.check()


async def test_until_a_call_shows_the_approvers_nobody_lifts_anothers_stop(slack, connection):
    human = SlackHandler(connection=connection, policy=Policy([slack.alice.id]))
    thread = await started(slack, human)

    await slack.bob.reply(thread, "stop run")
    await slack.carol.reply(thread, "resume run")
    assert "hilbot resume" in await slack.carol.private_notice()
    await slack.bob.reply(thread, "resume run")
    await slack.message("lifted", thread=thread)

    await slack.carol.reply(thread, "stop run")
    await slack.alice.reply(thread, "stop run")
    await slack.carol.reply(thread, "resume run")
    assert "you alone" in await slack.carol.private_notice()
    assert (await human.approve("pay")).source == "stop"
    await slack.alice.reply(thread, "resume run")
    await slack.until(lambda: kinds("HIL_NOTE").count("resumed") == 2)


async def test_a_stop_skips_a_supervisors_queue(slack, anyone):
    running, free, calls = asyncio.Event(), asyncio.Event(), []

    async def work():
        calls.append(1)
        running.set()
        await free.wait()

    supervising = asyncio.create_task(Supervisor(handler=anyone, tools=[work]).supervise("Draft"))
    card = await slack.card("Draft")
    await slack.alice.reply(card, "work()")
    await running.wait()
    await slack.alice.reply(card, "work()")
    await slack.alice.reply(card, "stop run: enough")
    await slack.message("not interrupted", thread=card)
    free.set()

    with pytest.raises(RunStopped, match="enough"):
        await supervising
    assert calls == [1]


@pytest.mark.parametrize("is_async", [True, False], ids=["async", "sync"])
async def test_a_stop_holds_for_calls_that_need_no_approval(slack, anyone, is_async):
    ran = []

    async def append(number):
        ran.append(number)

    guarded = require_approval(anyone, when=False)(append if is_async else lambda number: ran.append(number))
    refund = guarded if is_async else lambda number: asyncio.to_thread(guarded, number)
    root = await started(slack, anyone)
    await slack.alice.reply(root, "tell: go slowly")
    await slack.message("Left a note")
    await refund(1)
    await anyone.raise_if_stopped()
    assert await anyone.check() == ["go slowly"]
    await slack.alice.reply(root, "stop run: wrong database")
    await slack.message("not interrupted")

    with pytest.raises(ApprovalDenied, match="the run was stopped: wrong database") as denied:
        await refund(2)
    with pytest.raises(RunStopped, match="wrong database"):
        await anyone.raise_if_stopped()

    assert (ran, denied.value.decision.source) == ([1], "stop")


@pytest.mark.parametrize("hangs", [False, True], ids=["refuses", "hangs"])
async def test_a_bot_out_of_reach_blocks_no_call_that_needs_no_approval(monkeypatch, caplog, hangs):
    monkeypatch.setattr(client, "FIRST_CONTACT_SECONDS", 0.1)
    monkeypatch.setattr(client, "_GLANCE_SECONDS", 0.05)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if hangs:
            silent.listen()
        async with connect(url=f"http://127.0.0.1:{silent.getsockname()[1]}", token="hil_x") as connection:
            double = require_approval(SlackHandler("#a", connection=connection), when=False)(lambda n: n * 2)

            assert [double(1), double(2)] == [2, 4]

    assert caplog.text.count("without a check for a stop") == 1


async def three_questions(slack, human, **options):
    asking = [asyncio.create_task(human.ask(f"Region {n}?", ["eu", "us"], **options)) for n in range(3)]
    return asyncio.gather(*asking, return_exceptions=True), [
        await slack.card(f"Region {n}?") for n in range(3)
    ]


async def all_were_stopped(asking):
    return [type(each) for each in await asking] == [RunStopped] * 3


async def test_a_stop_ends_many_requests_in_parts(slack, human, monkeypatch):
    monkeypatch.setattr(hub_stops, "_PART", 1)
    asking, cards = await three_questions(slack, human)

    await slack.alice.reply(cards[0], "stop run")

    assert await all_were_stopped(asking)


@pytest.mark.parametrize("then", ["click", "reply", "deadline", "resume"])
async def test_a_stop_holds_for_the_requests_that_it_has_yet_to_reach(slack, monkeypatch, then):
    monkeypatch.setattr(hub_stops, "_PART", 1)
    monkeypatch.setattr(stops, "first_unfinished", lambda tx: None)
    with connect(clock=(clock := Clock())) as connection:
        asking, cards = await three_questions(
            slack, SlackHandler(connection=connection), timeout=100, default="eu"
        )
        await slack.alice.reply(cards[0], "stop run")
        await slack.until(lambda: sum("The run was stopped" in card.text for card in cards) == 1)
        unreached = [card for card in cards if "The run was stopped" not in card.text]

        if then == "click":
            for card in unreached:
                await slack.bob.click(card, "eu")
        elif then == "reply":
            for number in (1, 2, 3):
                await slack.bob.reply(cards[0], f"#{number} eu")
        elif then == "deadline":
            clock.skipped = 200
        else:
            await slack.alice.reply(cards[0], "resume run")

        assert await all_were_stopped(asking)
