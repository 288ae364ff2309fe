"""Adapters whose runs can be resumed, with `wait=False`."""

import base64
import os

import pytest
from agents import RunState
from pydantic_ai import ModelMessagesTypeAdapter

from hilbot import Pending, SlackHandler
from hilbot.adapters import openai_agents
from tests.adapters import test_openai_agents as openai
from tests.adapters import test_pydantic_ai as pydantic
from tests.adapters.examples import example
from tests.harness import ServerInThread, audit, free_port


async def resume_until_done(slack, start, resume):
    """Two parallel calls are decided one by one, and the run is saved and resumed in between."""
    with pytest.raises(Pending) as first:
        await start()
    assert len(audit("HIL_REQUEST")) == 2
    await slack.alice.click(await slack.card("#1"), "Approve")
    with pytest.raises(Pending) as second:
        await resume(first.value.state)
    await slack.alice.click(await slack.card("#2"), "Approve")
    await resume(second.value.state)
    assert len(audit("HIL_REQUEST")) == 2


async def test_pydantic_ai(slack, monkeypatch):
    monkeypatch.setattr("pydantic_ai.BANNER_ENABLED", False)
    shop, turn = pydantic.Shop(), [pydantic.call(order="A"), pydantic.call(call_id="call-2", order="B")]

    def run(*prompt, **options):
        return shop.agent(SlackHandler(wait=False), turn).run(*prompt, **options)

    def resume(state):
        saved = ModelMessagesTypeAdapter.dump_json(state)
        return run(message_history=ModelMessagesTypeAdapter.validate_json(saved))

    await resume_until_done(slack, lambda: run("Go"), resume)

    assert sorted(shop.refunds) == [("A", 10), ("B", 10)]


async def test_openai_agents(slack):
    shop, human = openai.Shop(), SlackHandler(run_id="ticket-1", wait=False)
    agent = shop.agent(human, [openai.call(order="A"), openai.call(call_id="call-2", order="B")])

    async def resume(state):
        await openai_agents.run(agent, await RunState.from_string(agent, state.to_string()), handler=human)

    await resume_until_done(slack, lambda: openai_agents.run(agent, "Go", handler=human), resume)

    assert sorted(shop.refunds) == [("A", 10), ("B", 10)]


async def test_the_langgraph_worker_exits_and_is_woken(slack, tmp_path, monkeypatch):
    port, config = free_port(), tmp_path / "hilbot.toml"
    config.write_text(
        f'[[webhook]]\nurl = "http://127.0.0.1:{port}/hilbot"\nsecret_env = "WORKER_WEBHOOK_SECRET"'
    )
    monkeypatch.setenv("WORKER_WEBHOOK_SECRET", "whsec_" + base64.b64encode(os.urandom(32)).decode())
    with ServerInThread(hilbot_config=config) as server:
        remote = {"HILBOT_URL": server.url, "HILBOT_TOKEN": server.token(), "cwd": tmp_path}
        async with example("langgraph_worker.py", "listen", port, **remote) as receiver:
            async with example("langgraph_worker.py", "work", "release-1.4", **remote) as worker:
                assert await worker.output() == "release-1.4 waits for a person.\n"

            await slack.alice.click(await slack.card("Where does release-1.4 go?"), "eu")

            assert await receiver.first_line() == "Released release-1.4 in eu.\n"
