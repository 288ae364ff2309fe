"""The embedded bot, among the loops, threads and processes of the program that holds it."""

import asyncio
import threading

import pytest

from hilbot import SlackHandler, Unavailable, connect
from tests.harness import kinds
from tests.processes import START_SECONDS


async def test_a_handler_works_across_threads_and_repeated_loops(slack, human):
    for number in (1, 2):
        asking = asyncio.create_task(
            asyncio.to_thread(asyncio.run, human.get_input(f"Round {number}?", ["go"]))
        )
        await slack.alice.click(await slack.card(f"Round {number}?"), "go")
        assert await asking == "go"


async def test_an_agent_that_blocks_its_loop_misses_no_click(slack, human):
    unblock = threading.Event()

    async def agent():
        asking = asyncio.create_task(human.get_input("Go?", ["go"]))
        await slack.card("Go?")
        unblock.wait()
        return await asking

    running = asyncio.create_task(asyncio.to_thread(asyncio.run, agent()))
    try:
        assert await slack.alice.click(await slack.card("Go?"), "go")
        await slack.message("HIL_DECISION")
    finally:
        unblock.set()
    assert await running == "go"


async def test_closing_a_connection_ends_its_waits_and_withdraws_what_has_no_key(slack):
    async with connect() as connection:
        human = SlackHandler(connection=connection)
        waits = [
            asyncio.create_task(human.ask("Keyless?")),
            asyncio.create_task(human.ask("Keyed?", ["a"], key="k")),
        ]
        await slack.card("Keyless?")
        keyed = await slack.card("Keyed?")

    for wait in [*waits, human.ask("Too late?")]:
        with pytest.raises(Unavailable, match="closed"):
            await wait
    assert kinds() == ["withdrawn"] and keyed.buttons == ["a"]


async def test_a_script_sends_what_it_owes_before_it_exits(slack, processes):
    # By name, as a look-up needs the executor that Python shuts down first.
    agent = await processes.agent(
        "print(asyncio.run(SlackHandler().get_input('Go?', ['go'])))",
        SLACK_API_URL=slack.api_url.replace("127.0.0.1", "localhost"),
    )
    card = await slack.card("Go?", timeout=START_SECONDS)
    slack.faults.lose_response("chat.update", times=2)
    slack.faults.rate_limit("chat.postMessage")

    await slack.alice.click(card, "go")

    assert (await agent.line(), await agent.ended(), agent.errors) == ("go", 0, "")
    assert "HIL_DECISION" in slack.thread(card)[-1].text


async def test_scripts_share_a_database_and_hand_on_the_socket(slack, processes):
    code = "print(asyncio.run(SlackHandler().get_input(os.environ['ASK'])))"
    scripts, cards = [], []
    for name in ("First?", "Second?", "Third?"):
        scripts.append(await processes.agent(code, ASK=name))
        cards.append(await slack.card(name, timeout=START_SECONDS))
    with pytest.raises(AssertionError):
        await slack.connected(2, timeout=0)

    await slack.alice.reply(cards[1], "through the first")
    assert await scripts[1].line() == "through the first"
    await scripts[0].kill()
    await slack.alice.reply(cards[2], "after the first died")

    assert await scripts[2].line() == "after the first died"


async def test_a_forked_child_leaves_its_parents_connection_alone(slack, processes):
    agent = await processes.agent("""
        import multiprocessing
        human = SlackHandler()

        async def main():
            asking = asyncio.create_task(human.get_input("Parent?"))
            await human.say("Forking.")
            work = lambda: print(asyncio.run(SlackHandler().get_input("Child?")))
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start()
            child.join()
            print(child.exitcode)
            print(await asking)

        asyncio.run(main())
    """)
    await slack.alice.reply(await slack.card("Child?", timeout=START_SECONDS), "from the child")
    assert (await agent.line(), await agent.line()) == ("from the child", "0")

    await slack.alice.reply(await slack.message("Parent?"), "from the parent")

    assert await agent.line() == "from the parent"
    assert kinds() == ["input", "input"]


async def test_the_default_database_is_in_the_state_folder_and_named_for_the_app(slack, processes, tmp_path):
    agent = await processes.agent(
        "asyncio.run(SlackHandler().say('Hello'))",
        HILBOT_DATABASE_URL="",
        XDG_STATE_HOME=str(tmp_path),
        HOME=str(tmp_path),
    )

    assert await agent.ended() == 0
    (database,) = tmp_path.rglob("T*.db")
    assert database.stat().st_mode & 0o077 == 0
