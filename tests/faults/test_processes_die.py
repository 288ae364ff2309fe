"""Bots, agents and the database are killed."""

import asyncio
import sqlite3

import aiohttp
import pytest

from hilbot import SlackHandler, connect
from hilbot.store import schema
from tests.harness import audit, kinds, make_token, opened_store, require
from tests.postgres import Postgres, find_programs
from tests.processes import START_SECONDS


async def outbox_is_empty(slack):
    """A bot that is killed in the middle of a post holds that thread until its claim expires."""

    def is_idle():
        with opened_store() as store:
            held = schema.threads.select().where(schema.threads.c.claim.is_not(None))
            return store.read(lambda tx: not tx.run(held).all() and not tx.run(schema.outbox.select()).all())

    await slack.until(is_idle)


async def test_a_killed_bot_loses_nothing(slack, processes, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    bot = await processes.serve()
    async with connect(url=bot.url, token=make_token()) as connection:
        prompts = ["By button?", "By reply?", "Edited?"]
        waits = [
            asyncio.create_task(SlackHandler(connection=connection).get_input(p, ["a", "b"])) for p in prompts
        ]
        approval = asyncio.create_task(SlackHandler(connection=connection).approve("deploy"))
        button, reply, edited, deploy = [await slack.card(text) for text in [*prompts, "deploy"]]
        await outbox_is_empty(slack)

        await bot.kill()
        slack.faults.drop_events()
        first = await slack.alice.reply(reply, "a")
        await slack.bob.reply(reply, "b")
        await slack.alice.edit(await slack.alice.reply(edited, "hmm"), "a")
        await slack.alice.reply(deploy, "reject: not today")
        slack.faults.drop_events(False)
        await processes.serve(bot.port, HILBOT_PACING="true")
        await slack.bob.click(deploy, "Approve")
        await slack.bob.click(button, "b")
        await slack.bob.click(edited, "b")
        await slack.faults.redeliver(first)

        assert await asyncio.gather(*waits) == ["b", "a", "b"]
        assert ((await approval).outcome, (await approval).comment) == ("rejected", "not today")
        assert sorted(kinds()) == ["input", "input", "input", "reject"]


@pytest.fixture
async def served(slack, processes):
    """The environment of a remote agent."""
    bot = await processes.serve(HILBOT_LEASE_SECONDS="3")
    return {"HILBOT_URL": bot.url, "HILBOT_TOKEN": make_token(), "SLACK_BOT_TOKEN": "", "SLACK_APP_TOKEN": ""}


async def test_a_killed_agent_rejoins_by_its_key_and_loses_what_has_none(slack, processes, served):
    code = """
        async def main():
            keyless = asyncio.create_task(SlackHandler().ask("Keyless?", ["a"]))
            decision = await SlackHandler(run_id="job").ask("Keyed?", ["a", "b"], key="k")
            print(decision.value, decision.replayed, *{"slack_bolt", "sqlalchemy"} & set(sys.modules))
        asyncio.run(main())
    """
    agent = await processes.agent(code, **served)
    keyed, keyless = await slack.card("Keyed?", timeout=START_SECONDS), await slack.card("Keyless?")

    await agent.kill()
    await slack.until(lambda: "agent that asked is gone" in keyless.text, timeout=30)
    await slack.alice.click(keyed, "b")

    assert await (await processes.agent(code, **served)).line() == "b True"
    assert [event.shown["prompt"] for event in audit("HIL_REQUEST")].count("Keyed?") == 1


async def test_a_killed_supervisor_resumes_and_repeats_nothing(slack, processes, served):
    code = """
        def charge():
            print("charging")
            time.sleep(600)
        human = SlackHandler(run_id="job")
        supervisor = Supervisor(agents={"writer": lambda task: "Second draft"}, tools=[charge], handler=human)
        print(asyncio.run(supervisor.supervise("First draft", key="review")))
    """
    agent = await processes.agent(code, **served)
    await slack.alice.reply(await slack.card("First draft", timeout=START_SECONDS), "retry writer: again")
    card = await slack.card("Second draft")
    await slack.alice.reply(card, "charge()")
    assert await agent.line() == "charging"

    await agent.kill()
    agent = await processes.agent(code, **served)
    await slack.message("It was not run again", timeout=START_SECONDS)
    await slack.alice.click(card, "Continue")

    assert await agent.line() == "Second draft"
    assert kinds() == ["retry", "tool", "continue"]


async def test_a_guarded_call_that_was_cut_short_is_asked_again(slack, processes, served):
    code = """
        @require_approval(SlackHandler(run_id="job"), key="charge")
        def charge():
            print("charging")
            time.sleep(600)
        try:
            charge()
        except ApprovalDenied:
            print("denied")
    """
    agent = await processes.agent(code, **served)
    await slack.alice.click(await slack.card("charge", timeout=START_SECONDS), "Approve")
    assert await agent.line() == "charging"

    await agent.kill()
    agent = await processes.agent(code, **served)
    await slack.alice.click(await slack.card("may have run", timeout=START_SECONDS), "Reject")

    assert await agent.line() == "denied"


async def test_a_failed_commit_leaves_the_buttons_live_and_tells_the_person(slack, processes, served):
    async with connect(url=served["HILBOT_URL"], token=served["HILBOT_TOKEN"]) as connection:
        clicked = asyncio.create_task(SlackHandler(connection=connection).approve("by_click"))
        typed = asyncio.create_task(SlackHandler(connection=connection).get_input("By reply?"))
        card, question = await slack.card("by_click"), await slack.card("By reply?")
        with opened_store() as store:
            database = sqlite3.connect(store.dialect.path, isolation_level=None, timeout=30)
        # By this write, the transaction has already added to the chain.
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON hilbot_outbox BEGIN SELECT RAISE(FAIL, 'disk full'); END"
        )

        await slack.alice.click(card, "Approve")
        await slack.bob.reply(question, "kept")

        assert "could not record" in await slack.alice.private_notice()
        assert "could not record" in await slack.bob.private_notice()
        assert kinds() == [] and "Approve" in card.buttons
        for method in ("response_url", "chat.postEphemeral"):
            slack.faults.http_error(method, times=None)
        assert not await slack.alice.click(card, "Approve")
        slack.faults.clear()
        database.execute("DROP TRIGGER full")
        database.close()
        await slack.alice.click(card, "Approve")
        assert await clicked and await typed == "kept"


async def status(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status


async def test_replicas_share_the_work_and_ride_through_a_database_crash(slack, processes, monkeypatch):
    with Postgres(require(find_programs(), "PostgreSQL (on Debian: apt-get install postgresql)")) as postgres:
        monkeypatch.setenv("HILBOT_DATABASE_URL", postgres.new_database())
        monkeypatch.setenv("SLACK_APP_TOKEN", "")
        monkeypatch.setenv("SLACK_SIGNING_SECRET", slack.signing_secret)
        waiter, clicked = await asyncio.gather(processes.serve(), processes.serve())
        slack.deliver_to(f"{clicked.url}/slack/events")
        async with connect(url=waiter.url, token=make_token()) as connection:
            waits = [
                asyncio.create_task(SlackHandler(connection=connection).get_input(f"{n}?", ["go"]))
                for n in "ABC"
            ]
            before, during, after = [await slack.card(f"{name}?") for name in "ABC"]
            await slack.alice.click(before, "go")
            assert await waits[0] == "go"
            await outbox_is_empty(slack)

            postgres.stop("immediate")
            await slack.alice.click(after, "go")
            assert "could not record" in await slack.alice.private_notice()
            assert (await status(f"{waiter.url}/readyz"), await status(f"{waiter.url}/healthz")) == (503, 200)
            await slack.bob.reply(during, "go")
            postgres.start()
            await slack.alice.click(after, "go")

            assert await asyncio.gather(*waits) == ["go"] * 3
            assert kinds() == ["input"] * 3
            assert await status(f"{waiter.url}/readyz") == 200


async def test_replicas_share_one_pace(slack, processes, postgres, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", postgres.new_database())
    replicas = await asyncio.gather(*(processes.serve(HILBOT_PACING="true") for _ in range(2)))
    slack.faults.pace(1, burst=4)

    for number, replica in enumerate(replicas):
        async with connect(url=replica.url, token=make_token()) as connection:
            for line in range(4):
                await SlackHandler(connection=connection).say(f"Line {number}.{line}")

    await slack.until(lambda: len(slack.messages()) == 8, timeout=30)
    assert len([call for call in slack.calls if call.method == "chat.postMessage"]) == 8
    assert not any("shares the Slack app" in replica.errors for replica in replicas)


async def test_a_rejection_under_a_card_that_the_killed_bot_never_heard_of_comes_first(slack, processes):
    bot = await processes.serve()
    async with connect(url=bot.url, token=make_token()) as connection:
        slack.faults.drop_events()
        slack.faults.hold("chat.postMessage")
        asking = asyncio.create_task(SlackHandler(connection=connection).approve("deploy"))
        card = await slack.card("deploy")

        await bot.kill()
        await slack.alice.reply(card, "reject: not today")
        slack.faults.clear()
        await processes.serve(bot.port)
        await slack.bob.click(card, "Approve")

        assert (await asking).comment == "not today"


async def test_the_next_script_withdraws_what_a_killed_script_left(slack, processes, human):
    agent = await processes.agent("asyncio.run(SlackHandler().approve('deploy'))")
    card = await slack.card("deploy", timeout=START_SECONDS)
    await outbox_is_empty(slack)
    await agent.kill()
    with opened_store() as store:
        store.write(lambda tx: tx.run(schema.leases.update().values(expires_at=0)))

    await human.say("Another script.")

    await slack.until(lambda: "agent that asked is gone" in card.text)
