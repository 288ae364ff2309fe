"""Approvals that open together and share a card."""

import asyncio
import re
from contextlib import asynccontextmanager

import pytest

from hilbot import Attachment, InvalidRequest, Pending, Policy, SlackHandler, connect, require_approval
from hilbot.hub import batches
from tests.harness import Clock, ServerInThread, audit, hilbot, kinds, outbox_size

BUTTONS = ["Approve all", "Reject all", "Choose…"]


@pytest.fixture
def batcher(slack):
    with connect() as connection:
        yield SlackHandler("#approvals", connection=connection, batch=True, run_id="refunds")
        slack.faults.clear()


def refund(number):
    return {"order": f"A-{number}", "amount": 10 + number, "currency": "EUR"}


def label(number):
    return f'#{number} order: "A-{number}" · amount: {10 + number}'


@asynccontextmanager
async def refunds(slack, human, count=3, **options):
    """Gives the card and the tasks. They open one after another, so that call N is row N."""
    tasks = []
    await human.check()
    for number in range(1, count + 1):
        tasks.append(asyncio.create_task(human.approve("refund", refund(number), **options)))
        while len(audit("HIL_REQUEST")) < number:
            await asyncio.sleep(0.002)
    try:
        yield await slack.card(f"{count} × refund"), tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def outcomes(tasks):
    return [decision.outcome for decision in await asyncio.gather(*tasks)]


async def settled(slack):
    await slack.until(lambda: outbox_size() == 0)


async def test_25_like_refunds_take_one_decision_and_three_messages(slack, connection):
    human, paid = SlackHandler("#approvals", connection=connection, batch=True), []

    @require_approval(human, reason="The storm delayed these parcels.")
    async def pay(order, amount, currency):
        paid.append(order)

    paying = asyncio.gather(*(pay(**refund(number)) for number in range(25)))
    card = await slack.card("25 × pay")
    assert card.buttons == BUTTONS
    assert card.text.count("EUR") == card.text.count("The storm") == 1
    assert all(f'"A-{number}"' in card.text for number in range(25))

    await slack.alice.click(card, "Approve all")
    await paying
    await settled(slack)

    assert sorted(paid) == sorted(f"A-{number}" for number in range(25))
    _, decided, ran = slack.thread(card)
    assert "Approved 25 calls." in decided.text and "25 calls succeeded." in ran.text
    assert "Succeeded: #1–#25" in card.text and card.buttons == []
    assert len({event.request_id for event in audit() if event.person.id == slack.alice.id}) == 25
    assert {event.data["batch"] for event in audit()} == {25}
    assert sorted(kinds("HIL_EXECUTION")) == ["claimed"] * 25 + ["succeeded"] * 25
    code, out, err = await hilbot("audit", "verify", "--slack")
    assert code == 0 and "with 50 lines" in out + err and "Unverifiable" not in out + err


async def test_choose_decides_some_and_a_card_that_lags_cannot_undo_that(slack, batcher):
    async with refunds(slack, batcher) as (card, tasks):
        lagging = card.snapshot()
        await slack.alice.click(card, "Choose…")
        modal = await slack.alice.modal()
        for verdict in ("Reject ticked, approve the rest", "Approve ticked, reject the rest"):
            assert await modal.submit({"Decision": verdict}) == {"Decision": "Tick at least one call."}
        await modal.submit(
            {"Calls": [label(2)], "Decision": "Reject ticked, leave the rest open", "Note": "Paid already"}
        )
        assert (await tasks[1]).comment == "Paid already"

        await slack.bob.click(lagging, "Approve all")

        assert await outcomes(tasks) == ["approved", "rejected", "approved"]
        notice = await slack.bob.private_notice()
        assert "#2 was already rejected" in notice and "It did count for #1, #3." in notice


@pytest.mark.parametrize("is_stale", [False, True])
async def test_choose_stays_open_under_a_dialog_that_is_submitted(slack, batcher, is_stale):
    async with refunds(slack, batcher, editable=True) as (card, tasks):
        await slack.alice.click(card, "Choose…")
        choose = await slack.alice.modal()
        await choose.click(label(2))
        await (call := await slack.alice.modal()).click("Edit")
        dialog = await slack.alice.modal()
        if is_stale:
            await slack.bob.reply(card, "#2 reject")
            await tasks[1]

        assert await dialog.submit({"amount": "5"}) == {}

        assert dialog.closed and "Edit" not in call.buttons
        assert ("already rejected" in call.text) == is_stale
        await call.close()
        assert not choose.closed
        await choose.submit({"Calls": [label(1)], "Decision": "Approve ticked, reject the rest"})
        assert [bool(await task) for task in tasks] == [True, not is_stale, False]


async def test_a_rejection_of_all_counts_though_its_file_is_not_passed_on(slack, batcher):
    async with refunds(slack, batcher) as (card, tasks):
        await slack.bob.reply(card, "#1 reject all: see this", files={"why.txt": b"Wrong customer"})

        notice = await slack.bob.private_notice()
        assert "why.txt did not reach the agent" in notice and "The rest of your reply stands" in notice
        assert [(await task).comment for task in tasks] == ["see this"] * 3
        assert await outcomes(tasks) == ["rejected"] * 3


async def test_one_choice_is_one_message_and_is_refused_whole(slack, batcher):
    human = SlackHandler(connection=batcher.connection, batch=True, run_id="refunds", requester=slack.bob.id)
    choice = {"Calls": [label(1), label(3)], "Decision": "Approve ticked, reject the rest"}
    async with refunds(slack, human) as (card, tasks):
        await slack.bob.click(card, "Choose…")
        assert "requester" in (await (await slack.bob.modal()).submit(choice))["Decision"]
        assert kinds() == ["refused", "refused"]

        await slack.alice.click(card, "Choose…")
        assert await (await slack.alice.modal()).submit(choice) == {}

        assert await outcomes(tasks) == ["approved", "rejected", "approved"]
        assert "Rejected 1 call." in (await slack.message("Approved 2 calls.")).text


async def test_a_shown_card_gains_no_row(slack, batcher):
    async with refunds(slack, batcher) as (card, tasks):
        late = asyncio.create_task(batcher.approve("refund", refund(4)))
        own = await slack.card("A-4")
        await slack.alice.click(card, "Approve all")

        assert await outcomes(tasks) == ["approved"] * 3
        assert own != card and "Approve" in own.buttons
        await slack.alice.click(own, "Reject")
        assert (await late).outcome == "rejected"


async def test_other_policies_and_what_a_row_cannot_show_get_their_own_cards(slack, batcher):
    asking = asyncio.gather(
        *(batcher.approve("refund", refund(number)) for number in (1, 2)),
        *(batcher.approve("refund", refund(n), policy=Policy(approvers=[slack.bob.id])) for n in (3, 4)),
        batcher.approve("refund", refund(5) | {"note": "long " * 100}),
        batcher.approve("refund", refund(6), attachments=[Attachment("proof.txt", b"proof")]),
    )
    cards = [await slack.card(f"A-{number}") for number in range(1, 7)]
    assert cards[0] == cards[1] and cards[2] == cards[3] and len(set(cards)) == 4

    await slack.alice.click(cards[0], "Approve all")
    await slack.alice.click(cards[2], "Approve all")
    assert "not among the approvers" in await slack.alice.private_notice()
    await slack.alice.click(cards[2], "Choose…")
    assert "not among the approvers" in await slack.alice.private_notice()
    await slack.bob.click(cards[2], "Reject all")
    for card in cards[4:]:
        await slack.alice.click(card, "Reject")
    assert [decision.approved for decision in await asking] == [True] * 2 + [False] * 4


async def test_a_quorum_counts_people_for_each_call_whether_they_click_or_type(slack, batcher):
    async with refunds(slack, batcher, policy=Policy(quorum=2)) as (card, tasks):
        await slack.alice.click(card, "Approve all")
        await slack.alice.click(card, "Approve all")
        assert "already counted" in await slack.alice.private_notice()
        await slack.message("1 of 2 approvals (alice")
        await slack.bob.reply(card, "yes")
        assert "decided nothing. For the whole card" in await slack.bob.private_notice()
        await slack.bob.reply(card, "#1 approve all", files={"why.txt": b"Wrong customer"})
        assert "without files" in await slack.bob.private_notice()

        await slack.bob.reply(card, "#2 approve")
        assert await tasks[1] and not tasks[0].done()
        await slack.bob.reply(card, "#3 reject: too much")
        await slack.bob.reply(card, "#1 approve all")

        assert await outcomes(tasks) == ["approved", "approved", "rejected"]


async def test_a_call_that_is_edited_leaves_for_a_card_of_its_own(slack, batcher):
    async with refunds(slack, batcher, policy=Policy(quorum=2), editable=True) as (card, tasks):
        lagging = card.snapshot()
        await slack.alice.click(card, "Choose…")
        await (await slack.alice.modal()).click(label(1))
        await (await slack.alice.modal()).click("Edit")
        await (await slack.alice.modal()).submit({"amount": 9000})
        own = await slack.card("9000")

        await slack.bob.click(lagging, "Approve all")
        assert "did not count for #1" in await slack.bob.private_notice()
        await slack.alice.click(card, "Reject all")
        assert await outcomes(tasks[1:]) == ["rejected"] * 2 and not tasks[0].done()
        await slack.bob.click(own, "Approve")

        assert (await tasks[0]).arguments["amount"] == 9000
        await settled(slack)
        assert "own card" in card.text and "9000" not in card.text and card.buttons == own.buttons == []


async def test_home_decides_one_call_and_a_withdrawal_or_a_stop_ends_others(slack, batcher):
    async with refunds(slack, batcher, 4) as (card, tasks):
        await slack.alice.home()
        await slack.alice.click_in_home("Open", on="A-2")
        await (await slack.alice.modal()).click("Approve")
        tasks[0].cancel()
        await slack.message("#1 withdrawn")
        assert "#2 approved" in card.text and card.buttons == BUTTONS

        await slack.alice.reply(card, "stop run: wrong list")

        assert await outcomes(tasks[1:]) == ["approved", "rejected", "rejected"]
        assert "wrong list" in (await slack.message("Rejected 2 calls.")).text


async def test_a_card_is_reminded_of_once_and_times_out_in_one_line(slack):
    clock = Clock()
    with connect(clock=clock) as connection:
        human = SlackHandler("#approvals", connection=connection, batch=True, run_id="refunds", timeout=600)
        async with refunds(slack, human, policy=Policy(remind_every=400)) as (card, tasks):
            await settled(slack)
            clock.skipped = 450
            await slack.until(lambda: len(audit("HIL_NOTE")) == 3)
            await slack.message("approvals #1–#3 is still waiting")
            clock.skipped = 700

            assert await outcomes(tasks) == ["timed_out"] * 3
            await slack.message("Nobody decided 3 calls in time.")
            await settled(slack)
            assert len(slack.thread(card)) == 3 and card.buttons == []


async def test_a_deleted_card_is_posted_anew_once(slack, batcher):
    async with refunds(slack, batcher) as (card, tasks):
        await slack.alice.reply(card, "#1 reject")
        await slack.message("HIL_DECISION reject")
        await settled(slack)
        await slack.alice.delete(card)
        again = await slack.card("3 × refund")
        await slack.alice.click(again, "Approve all")

        assert await outcomes(tasks) == ["rejected", "approved", "approved"]
        await settled(slack)
        assert [message for message in slack.thread(again) if "3 × refund" in message.text] == [again]


async def test_calls_that_slack_will_not_show_together_get_a_card_each(slack, batcher):
    slack.faults.error("chat.postMessage", "msg_blocks_too_long", times=2)
    asking = asyncio.gather(*(batcher.approve("refund", refund(number)) for number in (1, 2)))

    await slack.alice.click(await slack.card("A-1"), "Approve")
    await slack.alice.click(await slack.card("A-2"), "Reject")

    assert [decision.approved for decision in await asking] == [True, False]


async def test_a_card_outlives_its_server_and_a_reply_typed_meanwhile_comes_first(slack):
    async def look(server):
        with connect(url=server.url, token=server.token()) as connection:
            human = SlackHandler("#approvals", connection=connection, batch=True, wait=False, run_id="r")
            return await asyncio.gather(
                *(human.approve("refund", refund(n), key=str(n)) for n in range(3)), return_exceptions=True
            )

    with ServerInThread() as server:
        assert all(isinstance(each, Pending) for each in await look(server))
        card = await slack.card("3 × refund")
    await slack.bob.reply(card, "#2 reject")
    with ServerInThread() as server:
        await slack.connected()
        await slack.alice.click(card, "Approve all")

        assert sorted(each.outcome for each in await look(server)) == ["approved", "approved", "rejected"]
        assert len(audit("HIL_REQUEST")) == 3


def test_batch_is_a_switch():
    with pytest.raises(InvalidRequest, match="True or False"):
        SlackHandler(batch=25)


async def test_decisions_keep_their_order_in_a_thread_that_has_fallen_behind(slack, batcher):
    async with refunds(slack, batcher, 4) as (card, tasks):
        slack.faults.rate_limit("chat.postMessage", times=None)
        for number, (person, task) in enumerate(zip([slack.alice, slack.bob] * 2, tasks, strict=True), 1):
            await person.reply(card, f"#{number} approve")
            await task
        slack.faults.clear()
        await settled(slack)

    lines = "\n".join(message.text for message in slack.thread(card) if "HIL_DECISION" in message.text)
    assert list(dict.fromkeys(re.findall(r"#(\d)", lines))) == ["1", "2", "3", "4"]


async def test_a_decision_does_not_pass_a_withdrawal_that_waits_for_others_like_it(
    slack, batcher, monkeypatch
):
    monkeypatch.setitem(batches._TRICKLING, "withdrawn", (3600, lambda call: call.is_open))
    async with refunds(slack, batcher) as (card, tasks):
        tasks[0].cancel()
        await slack.until(lambda: kinds() == ["withdrawn"])
        await slack.alice.reply(card, "#2 approve")
        await slack.message("HIL_DECISION approve")

        lines = "\n".join(message.text for message in slack.thread(card))
        assert re.findall(r"HIL_DECISION (\w+)", lines) == ["withdrawn", "approve"]
