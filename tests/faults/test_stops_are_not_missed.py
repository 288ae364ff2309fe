"""Stops through restarts, from the command line, and over plain HTTP."""

import asyncio
import socket

import aiohttp
import pytest

from hilbot import Policy, RunStopped, SetupError, SlackHandler, connect
from hilbot.hub import tallies
from hilbot.store import schema
from tests.harness import audit, hilbot, opened_store


@pytest.fixture
def database(slack, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)


async def check(run_id="job"):
    """With a bot that lives for this one call, as a hook's does."""
    async with connect() as connection:
        return await SlackHandler(run_id=run_id, connection=connection).check()


async def leave_a_thread(slack):
    async with connect() as connection:
        await SlackHandler(run_id="job", connection=connection).say("Working")
        return await slack.message("Working")


async def type_unheard(slack, thread, *texts):
    slack.faults.drop_events()
    for text in texts:
        await slack.alice.reply(thread, text)
    slack.faults.drop_events(False)


async def test_what_is_typed_while_no_bot_listens_holds_at_the_next_call(slack, database):
    thread = await leave_a_thread(slack)
    with opened_store() as store:  # Too long ago for the read-back in the background.
        store.write(lambda tx: tx.run(schema.threads.update().values(active_at=0)))
    await type_unheard(slack, thread, "tell: go slowly", "stop run: wrong database")

    for _ in range(2):
        with pytest.raises(RunStopped, match="wrong database"):
            await check()

    await type_unheard(slack, thread, "resume run")
    assert await check() == ["go slowly"]


async def test_a_missed_resume_does_not_lift_a_later_stop(slack):
    thread = await leave_a_thread(slack)
    await type_unheard(slack, thread, "stop run", "resume run")
    assert (await hilbot("stop", "job"))[0] == 0

    with pytest.raises(RunStopped):
        await check()


async def test_a_stop_from_before_a_run_joined_a_thread_is_not_for_it(slack):
    root = await slack.alice.post("#approvals", "Incident")
    await slack.alice.reply(root, "stop")
    async with connect() as connection:
        await SlackHandler(run_id="job", thread_ts=root.ts, connection=connection).say("Working")

    assert await check() == []


async def test_an_operator_stops_a_name_or_everything(slack, database, server):
    async with connect(url=server.url, token=server.token("billing")) as connection:
        human = SlackHandler(connection=connection)
        approving = asyncio.create_task(human.approve("pay"))
        card = await slack.card("pay")

        assert (await hilbot("stop", "--asker", "billing", "--reason", "leaked key"))[0] == 0
        assert ((await approving).source, (await approving).comment) == ("stop", "leaked key")
        assert await check("another agent's") == []
        await slack.alice.reply(card, "resume run")
        assert "stays stopped" in await slack.alice.private_notice()
        await hilbot("stop", "--all")
        assert "Still stopped: every run," in (await hilbot("resume", "--asker", "billing"))[2]
        with pytest.raises(RunStopped):
            await SlackHandler(connection=connection).check()
        await hilbot("resume", "--all")
        assert await human.check() == []

    assert {e.data["operator"].partition("@")[2] for e in audit("HIL_NOTE")} == {socket.gethostname()}
    await slack.message("lifted", thread=card)
    code, out, err = await hilbot("audit", "verify", "--slack")
    assert (code, "Unverifiable" in out + err) == (0, False)


async def test_an_operator_stops_a_run_that_has_only_checked(slack):
    assert await check() == []
    assert slack.messages() == []
    assert (await hilbot("stop", "job"))[0] == 0

    with pytest.raises(RunStopped):
        await check()


async def test_a_check_needs_a_channel_only_to_join_a_thread(slack, monkeypatch):
    monkeypatch.delenv("HILBOT_CHANNEL")
    assert await check() == []
    assert await SlackHandler("#missing").check() == []
    with pytest.raises(SetupError, match="missing"):
        await SlackHandler("#missing", thread_ts="1.000000").check()


async def test_a_stop_under_the_shared_tally_says_how_to_stop(slack, tmp_path, monkeypatch):
    (rules := tmp_path / "rules.toml").write_text('[[allow]]\naction = "read"\n')
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    monkeypatch.setattr(tallies, "_may_start_thread", lambda *_: False)
    assert await SlackHandler().approve("read")

    await slack.alice.reply(await slack.message("no thread of their own"), "stop run")

    assert "hilbot stop RUN" in await slack.alice.private_notice()


async def test_a_doubtful_scope_stops_nothing(slack):
    await leave_a_thread(slack)
    tries = [[], ["jbo"], ["--asker", "nobody"], ["", "--asker", "local"], ["job", "--all"]]

    assert [code for code, _, _ in await asyncio.gather(*(hilbot("stop", *each) for each in tries))] == [
        2
    ] * 5
    assert audit("HIL_NOTE") == []


async def test_a_claim_after_a_stop_does_not_carry_the_token(slack, server):
    """That is all that a released client looks at."""
    async with aiohttp.ClientSession(
        server.url, headers={"Authorization": f"Bearer {server.token()}"}
    ) as http:

        async def post(path, **body):
            async with http.post(f"/v1/requests{path}", json=body) as response:
                return await response.json()

        opened = await post("", content={"kind": "approval", "action": "pay"})
        card = await slack.card("pay")
        await slack.alice.click(card, "Approve")
        await slack.alice.reply(card, "stop")
        await slack.message("not interrupted", thread=card)

        for _ in range(2):
            state = await post(f"/{opened['id']}/claim", token="my-token")
            assert (state["use"], state["decision"]["outcome"]) == (None, "rejected")


async def test_the_tally_stops_a_run_that_asks_nobody(slack, tmp_path, monkeypatch):
    (rules := tmp_path / "rules.toml").write_text('[[allow]]\nname = "reads"\naction = "read"\n')
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    human = SlackHandler(policy=Policy([slack.alice.id]))
    assert await human.authorize("read")
    tally = await slack.message("1 call allowed")

    await slack.bob.click(tally, "Stop run")
    assert "refused" in await slack.bob.private_notice()
    await slack.alice.click(tally, "Stop run")

    assert (await human.authorize("read")).source == "stop"
    await slack.until(lambda: "This run is stopped" in tally.text)


async def test_a_tally_that_comes_after_the_stop_offers_no_stop(slack):
    human = SlackHandler()
    asking = asyncio.create_task(human.approve("deploy"))
    await slack.alice.reply(await slack.card("deploy"), "stop run")
    assert (await asking).source == (await human.approve("again")).source == "stop"

    tally = await slack.message("denied by a stop")

    assert "This run is stopped" in tally.text and "Stop run" not in tally.buttons
