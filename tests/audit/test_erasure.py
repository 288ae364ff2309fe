"""`audit erase` and `audit prune`, on what a real bot stored and posted."""

import asyncio
import re
import time

import pytest

from hilbot import Attachment, Conflict, Policy, SlackHandler, connect
from hilbot.store import requests
from tests.audit.erasing import bots_messages_holding, files_holding, tables_holding
from tests.audit.making import all_posted, sql
from tests.harness import Clock, hilbot, opened_store

NAME = 'Zoë "Z" Müller'


async def verified_against_slack(*arguments):
    code, out, err = await hilbot("audit", "verify", "--slack", *arguments)
    assert code == 0 and "Slack confirms" in out and "Unverifiable" not in out, out + err
    return out


async def decided(slack, asking, shown, reply=None):
    asking = asyncio.ensure_future(asking)
    card = await slack.card(shown)
    await slack.until(lambda: "Approve" in card.buttons)
    await (slack.alice.reply(card, reply) if reply else slack.alice.click(card, "Approve"))
    await asyncio.wait_for(asking, 10)
    return card


async def a_customers_case(slack, connection):
    """It leaves the name in as many places as it can."""
    human = SlackHandler("#approvals", run_id="case-1", connection=connection)
    letter = Attachment("letter.txt", f"Dear {NAME}".encode())
    card = await decided(slack, human.approve("refund", {"to": NAME}, key=f"refund {NAME}"), "refund")
    await decided(slack, human.approve("mail", attachments=[letter]), "mail")
    await decided(slack, human.approve("archive"), "archive", f"reject: {NAME} objects")
    await decided(slack, human.approve("publish", {"text": "line\n" * 3000 + NAME}), "publish")
    await human.approve(f"read {NAME}")
    await human.say(f"I have written to {NAME}.")
    await human.say("word " * 3000 + NAME)
    await slack.alice.reply(card, f"tell: be kind to {NAME}")
    await slack.message("Left a note")
    await slack.alice.reply(card, f"stop run: {NAME} has called")
    await slack.message("Stopped")
    other = SlackHandler("#approvals", run_id="case-2", connection=connection)
    await decided(slack, other.approve("pay", {"to": "Yusuf"}), "Yusuf")
    await slack.until(lambda: sum("Approved pay" in message.text for message in slack.messages()) == 2)
    await all_posted(slack)
    sql(f"UPDATE hilbot_runs SET title = '{NAME}' WHERE id = 'case-1'")


@pytest.mark.parametrize("what", [("--run", "case-1"), ("--containing", NAME.upper())])
async def test_nothing_is_left_anywhere_and_all_still_verifies(anywhere, slack, cli, saved, what):
    async with connect() as connection:
        await a_customers_case(slack, connection)
        checkpoint = saved((await cli("checkpoint")).out, "checkpoints")
        earlier = saved((await cli("export")).out, "earlier")
        lines = re.search(r"with \d+ lines", await verified_against_slack())[0]
        erase = ("erase", *what, "--reason", "Ticket 88")

        preview = await cli(*erase)
        assert "Nothing was changed" in preview.out
        assert tables_holding(NAME) >= {"audit", "requests", "files", "notes", "stops", "tallies", "runs"}
        assert len(bots_messages_holding(slack, NAME)) > 8

        done = await cli(*erase, "--yes")
        assert done.code == 0, done
        assert done.out.splitlines()[0] == preview.out.splitlines()[0].replace("Would erase", "Erased")
        assert "messages by people" in done.out
        assert (tables_holding("Müller"), files_holding("Müller")) == (set(), [])
        assert bots_messages_holding(slack, "Müller") == []
        assert "Found nothing" in (await cli(*erase, "--yes")).out
        assert tables_holding("Yusuf") == {"audit", "requests"} and bots_messages_holding(slack, "Yusuf")

        human = SlackHandler("#approvals", run_id="case-1", connection=connection)
        with pytest.raises(Conflict, match="erased or pruned"):
            await human.approve("read", key=f"refund {NAME}")
        assert (await human.approve("read")).source == "stop"

    assert lines in await verified_against_slack("--checkpoint", str(checkpoint))
    assert (await cli("verify", earlier, "--database")).code == 0
    assert (await cli("verify", saved((await cli("export")).out))).code == 0
    assert "Ticket 88" in (await cli("list", "--kind", "erased")).out
    for format in ("html", "csv"):
        assert (await cli("export", "--format", format)).code == 0


async def test_an_open_request_is_left_and_its_waiter_still_hears(anywhere, slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="case-1", connection=connection)
        note = Attachment("note.txt", NAME.encode())
        asking = asyncio.create_task(human.approve("refund", {"to": NAME}, attachments=[note]))
        card = await slack.card("refund")
        await all_posted(slack)
        await decided(slack, human.approve("mail", {"to": NAME}), "mail")
        with opened_store() as store:
            cursor = store.read(requests.last_change)

            code, out, _ = await cli("erase", "--containing", NAME, "--reason", "Asked", "--yes")

            assert code == 1 and "Erased: 1 request" in out and "is open" in out
            assert any(message.files for message in slack.thread(card)) and "files" in tables_holding(NAME)
            await slack.alice.click(card, "Approve")
            decision = await asking
            assert [each.id for each in store.read(lambda tx: requests.changed_since(tx, cursor))[1]] == [
                decision.request_id
            ]


async def test_a_shared_card_waits_for_all_its_calls_and_only_the_named_one_goes(slack, cli):
    erase = ("erase", "--containing", NAME, "--reason", "Asked", "--yes")
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="payroll", batch=True, connection=connection)
        asking = asyncio.gather(*(human.approve("pay", {"to": to}) for to in ("Yusuf", NAME, "Xavier")))
        card = await slack.card("3 × pay")
        await slack.alice.reply(card, "#2 reject")
        await slack.message("Rejected", thread=card)
        assert "shares a card that is in use" in (await cli(*erase)).out

        await slack.alice.click(card, "Approve all")
        await asking
        await all_posted(slack)
        assert "Erased: 1 request" in (await cli(*erase)).out
        assert not bots_messages_holding(slack, "Müller") and "requests" in tables_holding("Xavier")
        assert (await cli("erase", "--run", "payroll", "--reason", "Asked", "--yes")).code == 0
        assert "Found nothing" in (await cli("erase", "--run", "payroll", "--reason", "Asked")).out
    await verified_against_slack()


async def test_a_grant_goes_with_its_request(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection, policy=Policy(grant_for=900))
        asking = asyncio.create_task(human.approve("mail", {"to": NAME}))
        card = await slack.card("mail")
        await slack.alice.click(card, next(label for label in card.buttons if label.startswith("Allow")))
        await (await slack.alice.modal()).submit({})
        await asking
        await all_posted(slack)
        assert "grants" in tables_holding("Müller")
        assert (await cli("erase", "--containing", NAME, "--reason", "Asked", "--yes")).code == 0
    assert not tables_holding("Müller") and not bots_messages_holding(slack, "Müller")


async def test_what_slack_refused_is_named_and_a_second_try_finishes_it(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="case-1", connection=connection)
        card = await decided(slack, human.approve("refund", {"to": NAME}), "refund", "reject: too late")
        await all_posted(slack)
    erase = ("erase", "--containing", NAME, "--reason", "Asked", "--yes")
    slack.faults.error("chat.update", "edit_window_closed", times=None)
    code, out, _ = await cli(*erase)
    assert code == 1 and "edit_window_closed" in out and card.permalink.partition("?")[0] in out

    slack.faults.clear()
    assert (await cli(*erase)).code == 0
    assert not bots_messages_holding(slack, "Müller") and not bots_messages_holding(slack, "too late")


async def test_pruning_takes_what_is_old_and_leaves_slack_alone(anywhere, slack, cli, monkeypatch):
    async with connect() as connection:
        await a_customers_case(slack, connection)
        await slack.alice.reply(await slack.message("Stopped"), "resume run")
        await slack.message("Resumed")
        asking = asyncio.create_task(SlackHandler("#approvals", connection=connection).ask("Still open?"))
        card = await slack.card("Still open?")
        assert "Found nothing" in (await cli("prune")).out
        shown = len(bots_messages_holding(slack, NAME))

        with monkeypatch.context() as later:
            later.setattr("hilbot.audit.erasing.time", type("Later", (), {"time": lambda: time.time() + 3e6}))
            assert "Would erase: 6 requests" in (await cli("prune", "--dry-run")).out
            assert "Erased: 6 requests" in (await cli("prune")).out

        assert not tables_holding("Müller") and len(bots_messages_holding(slack, NAME)) == shown
        await slack.alice.reply(card, "yes")
        assert (await asking).value == "yes"
        with pytest.raises(Conflict):
            await SlackHandler("#approvals", run_id="case-1", connection=connection).approve(
                "read", key=f"refund {NAME}"
            )
    await verified_against_slack()
    assert (await cli("erase", "--containing", NAME, "--reason", "Asked", "--yes")).code == 0
    assert not bots_messages_holding(slack, "Müller") and bots_messages_holding(slack, "Yusuf")


async def test_the_bot_prunes_by_itself(slack, cli, timings):
    timings.prune_check = 0.05
    async with connect(clock=(clock := Clock())) as connection:
        await SlackHandler("#approvals", connection=connection).approve("read", {"of": NAME})
        assert tables_holding(NAME)
        clock.skipped = 31 * 86_400
        await slack.until(lambda: not tables_holding(NAME))
    assert "Older than 30 days" in (await cli("list", "--kind", "pruned")).out
