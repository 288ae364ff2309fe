"""What an erasure leaves: every guard, and other people's calls on the messages that they share."""

import asyncio

import pytest

from hilbot import Conflict, Policy, SlackHandler, connect
from hilbot.hub import batches
from hilbot.store import outbox, requests
from tests.audit.erasing import bots_messages_holding, configure, tables_holding
from tests.audit.making import all_posted, sql
from tests.harness import hilbot, opened_store
from tests.operating.tools import command

EMAIL = "zoe@example.com"
RUN = f"case:{EMAIL}"


async def erase(slack, cli, text=EMAIL):
    await all_posted(slack)
    done = await cli("erase", "--containing", text, "--reason", "Asked", "--yes")
    assert done.code == 0, done
    return done.out


def is_gone(slack, text=EMAIL):
    return (tables_holding(text), bots_messages_holding(slack, text)) == (set(), [])


async def asked(slack, human, action, arguments=None, **options):
    asking = asyncio.create_task(human.approve(action, arguments, **options))
    cards = await slack.until(lambda: [m for m in slack.messages() if "Approve" in m.buttons])
    return asking, cards[-1]


async def rejected(slack, human, action, arguments=None, **options):
    asking, card = await asked(slack, human, action, arguments, **options)
    await slack.bob.click(card, "Reject")
    await asking
    await all_posted(slack)
    return card


async def test_a_grant_does_not_cover_a_call_whose_rejection_was_erased(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection, policy=Policy(grant_for=900))
        await rejected(slack, human, "mail", {"to": EMAIL})
        asking, card = await asked(slack, human, "mail", {"to": "Yusuf"})
        await slack.alice.click(card, "Allow for a while")
        await (await slack.alice.modal()).submit({"Must stay the same": []})
        await asking
        await erase(slack, cli)
        assert is_gone(slack)

        assert (await human.approve("mail", {"to": "Xavier"})).source == "grant"
        card = await rejected(slack, human, "mail", {"to": EMAIL})
        assert "This same call was rejected" in card.text


@pytest.mark.parametrize("text", [EMAIL, "UALICE"])
async def test_a_requester_stays_barred_and_a_key_used(anywhere, slack, cli, text):
    async with connect() as connection:
        first = SlackHandler("#approvals", run_id=RUN, requester="UALICE", connection=connection)
        await rejected(slack, first, "refund", key="once")
        out = await erase(slack, cli, text)
        assert is_gone(slack) if text == EMAIL else "as a run's requester" in out

        later = SlackHandler("#approvals", run_id=RUN, connection=connection)
        with pytest.raises(Conflict, match="erased"):
            await later.approve("refund", key="once")
        asking, card = await asked(slack, later, "pay")
        await slack.alice.click(card, "Approve")
        assert "You are this run's requester" in await slack.alice.private_notice()
        await slack.bob.click(card, "Reject")
        assert not (await asking).approved


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("how", ["reply", "command"])
async def test_a_run_whose_id_was_erased_is_stopped_and_resumed(slack, cli, how, when):
    async def steer(verb, shown):
        if how == "reply":
            await slack.bob.reply(card, f"{verb} run")
        else:
            assert (await command(verb, RUN))[0] == 0
        await slack.message(shown)

    async with connect() as connection:
        human = SlackHandler("#approvals", run_id=RUN, connection=connection)
        card = await rejected(slack, human, "refund")
        if when == "before":
            await steer("stop", "Stopped")
        await erase(slack, cli)
        assert is_gone(slack)
        if when == "after":
            await steer("stop", "Stopped")

        assert (await human.approve("read")).source == "stop"
        await erase(slack, cli)
        assert is_gone(slack)
        await steer("resume", "Resumed")
        assert (await human.approve("read")).approved


async def test_only_the_approvers_of_erased_calls_may_resume_their_run(anywhere, slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="case", connection=connection, policy=Policy(["UBOB"]))
        card = await rejected(slack, human, "refund", {"to": EMAIL})
        anyone = SlackHandler("#approvals", run_id="case", connection=connection)
        await anyone.approve("read")
        await slack.bob.reply(card, "stop run")
        await slack.message("Stopped")
        await erase(slack, cli)

        await slack.carol.reply(card, "resume run")
        assert "not among those who could decide" in await slack.carol.private_notice()
        assert (await anyone.approve("read")).source == "stop"
        await slack.bob.reply(card, "resume run")
        await slack.message("Resumed")


LAYOUTS = {
    "table": {},
    "lines": {"a": 1, "b": 2, "c": 3},
    "under another table": {"items": [{"sku": n, "size": "M"} for n in range(4)]},
}


@pytest.mark.parametrize(
    ("layout", "position", "is_pruned"),
    [("table", 0, False), ("lines", 0, False), ("under another table", 2, False), ("lines", 1, True)],
)
async def test_the_other_calls_stay_on_a_shared_card(slack, cli, layout, position, is_pruned):
    def arguments(number, to):
        more = LAYOUTS[layout]
        return {"to": to} | ({name: n * number for name, n in more.items()} if layout == "lines" else more)

    names = ["Yusuf", "Xavier"]
    names.insert(position, EMAIL)
    async with connect() as connection:
        human = SlackHandler("#approvals", batch=True, connection=connection)
        asking = asyncio.gather(*(human.approve("pay", arguments(*each)) for each in enumerate(names)))
        card = await slack.card("3 × pay")
        await slack.alice.reply(card, "#1 reject all: as agreed")
        await asking
        await all_posted(slack)
        if is_pruned:
            sql("DELETE FROM hilbot_requests")

        await erase(slack, cli)

        assert is_gone(slack) and f"#{position + 1} · Erased on request" in card.text
        assert all(words in card.text for words in ("Yusuf", "Xavier", "Rejected by", "as agreed"))
        lines = await slack.message("Rejected 3 calls", thread=card)
        assert "as agreed" in lines.text and lines.text.count("Erased on request") == 1
        assert "Found nothing" in await erase(slack, cli)
        await erase(slack, cli, "Xavier")
        assert is_gone(slack, "Xavier") and "Yusuf" in card.text
        await erase(slack, cli, "Yusuf")
        assert is_gone(slack, "Yusuf") and is_gone(slack, "as agreed")
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


async def test_a_call_leaves_a_shared_card_for_what_the_card_does_not_show(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="payroll", batch=True, connection=connection)
        calls = (human.approve("pay", {"to": "Zoe"}, key=EMAIL), human.approve("pay", {"to": "Yusuf"}))
        asking = asyncio.gather(*calls)
        card = await slack.card("2 × pay")
        await slack.alice.reply(card, "#1 reject: in hospital")
        await slack.alice.reply(card, "#2 reject: too late")
        await asking
        await all_posted(slack)
    with opened_store() as store:  # A redraw is still due when the card's first call goes.
        first = store.read(lambda tx: requests.by_key(tx, "local", "payroll", EMAIL))
        store.write(lambda tx: outbox.add(tx, first.thread_id, first.channel, batches.update_of(first)))
    assert (await cli("erase", "--containing", EMAIL, "--reason", "Asked", "--yes")).code == 0

    assert is_gone(slack, "Zoe") and is_gone(slack, "hospital")
    assert "Yusuf" in card.text and "too late" in card.text
    async with connect() as connection:
        await SlackHandler("#approvals", connection=connection).say("Back")
        await slack.until(lambda: "1 × pay" in card.text and "Yusuf" in card.text)


async def test_a_shared_card_is_edited_in_the_thread_that_its_run_left(anywhere, slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", batch=True, connection=connection)
        calls = (human.approve("pay", {"to": "Yusuf"}), human.approve("pay", {"to": "Zoe"}, key=EMAIL))
        asking = asyncio.gather(*calls)
        card = await slack.card("2 × pay")
        await slack.alice.click(card, "Approve all")
        await asking
        await all_posted(slack)
        slack.faults.error("chat.postMessage", "restricted_action_thread_locked")
        await human.say("Still here.")

        await erase(slack, cli)

    assert is_gone(slack, "Zoe") and "Yusuf" in card.text


@pytest.mark.parametrize("is_shared", [False, True])
async def test_a_tally_keeps_its_counts(slack, cli, monkeypatch, timings, is_shared):
    configure('[[allow]]\nname = "reads"\naction = "read*"\n')
    monkeypatch.setattr("hilbot.hub.tallies._may_start_thread", lambda *_: not is_shared)
    timings.tally_pace = (0.01, 3)
    async with connect() as connection:
        human = SlackHandler("#approvals", run_id="day", connection=connection)
        await human.approve("read_order", {"of": "Yusuf"})
        await human.approve(f"read {EMAIL}", {"about": "glaucoma"})
        tally = await slack.message("2 calls allowed")

        await erase(slack, cli)

        assert is_gone(slack) and is_gone(slack, "glaucoma")
        assert "2 calls allowed" in tally.text and "read_order" in tally.text and not tally.buttons
        assert "Found nothing" in await erase(slack, cli)
        await human.approve("read_order", {"of": "Xavier"})
        await slack.until(lambda: "3 calls allowed" in tally.text)


async def test_a_table_is_searched_wherever_slack_keeps_it(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", batch=True, connection=connection)
        asking = asyncio.gather(*(human.approve("pay", {"to": to, "sum": 5}) for to in ("Yusuf", EMAIL)))
        card = await slack.card("2 × pay")
        await slack.alice.click(card, "Approve all")
        await asking
        pasted = await slack.bob.reply(card, "aside: these", table=[[EMAIL]])
    post = card._post
    (table,) = (block for block in post.wire["blocks"] if block["type"] == "table")
    rest = [block for block in post.wire["blocks"] if block is not table]
    post.wire = post.wire | {"blocks": rest, "attachments": [{"blocks": [table]}]}

    out = await erase(slack, cli)

    assert EMAIL not in str(post.wire) and "Yusuf" in card.text
    assert "1 message by people" in out and pasted.ts.replace(".", "") in out
