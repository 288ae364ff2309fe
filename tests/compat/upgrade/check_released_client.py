"""The released client works against today's server."""

import json

import pytest

from tests.compat.upgrade.people import RESULTS, People
from tests.processes import START_SECONDS

OTHER_CALLS = """
import asyncio
from hilbot import Conflict, NotFound, SlackHandler

async def main():
    human = SlackHandler("#approvals", run_id="job")
    await human.say("Starting.")
    await human.record("continue", command="continue", result="Went on.", agent_name="writer")
    print((await human.ask("Size?", ["s", "m"], key="size", timeout=3, default="m")).value)
    for call in (human.ask("Another question?", key="size"), human.withdraw("no such key")):
        try:
            await call
        except (Conflict, NotFound) as error:
            print(error.code)
    print(await human.withdraw("colour"))

asyncio.run(main())
"""


@pytest.fixture(autouse=True)
async def server(today, monkeypatch):
    monkeypatch.setenv("HILBOT_TOKEN", (await today.output_of("token", "create", "agent")).strip())
    await today.serve()


async def test_it_asks_in_every_kind(slack, released, today):
    agent, people = await released.agent(), People(slack)

    await people.begin()
    await people.reply()
    await people.finish()

    assert json.loads(await agent.line()) == RESULTS
    assert await agent.ended() == 0
    assert "succeeded" in await today.output_of("audit", "list", "--run", "guarded")


async def test_its_commands_and_its_other_calls_work(slack, released):
    asking = await released.hilbot("ask", "Region?", "-c", "eu", "-c", "us")
    editing = await released.hilbot("approve", "scale", "replicas:=3", "--editable")
    rejected = await released.hilbot("approve", "purge")
    withdrawn = await released.hilbot("ask", "Colour?", "--run-id", "job", "--key", "colour")

    await slack.alice.click(await slack.card("Region?", timeout=START_SECONDS), "eu")
    await slack.alice.click(await slack.card("purge", timeout=START_SECONDS), "Reject")
    await slack.alice.click(await slack.card("scale", timeout=START_SECONDS), "Edit")
    await (await slack.alice.modal()).submit({"replicas": "5"})
    await slack.card("Colour?", timeout=START_SECONDS)
    script = await released.python("-c", OTHER_CALLS)

    assert (await asking.line(), json.loads(await editing.line())) == ("eu", {"replicas": 5})
    assert [await script.line() for _ in range(4)] == ["m", "conflict", "not_found", "True"]
    assert [await p.ended() for p in (asking, editing, rejected, withdrawn, script)] == [0, 0, 1, 4, 0]
    await slack.message("Starting.")
    await slack.message("Went on.")
