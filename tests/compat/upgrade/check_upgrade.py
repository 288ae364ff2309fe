"""What waits on a released server lives through an upgrade to today's."""

import json

import pytest

from tests.compat.upgrade.people import RESULTS, People


@pytest.fixture
async def old_server(released, monkeypatch):
    monkeypatch.setenv("HILBOT_TOKEN", (await released.output_of("token", "create", "agent")).strip())
    return await released.serve()


async def test_waiting_agents_their_cards_and_the_audit_go_on(slack, released, today, old_server, tmp_path):
    agent, people = await released.agent(), People(slack)
    await people.begin()
    checkpoint, export = tmp_path / "checkpoint.jsonl", tmp_path / "export.jsonl"
    checkpoint.write_text(await released.output_of("audit", "checkpoint"))
    export.write_text(await released.output_of("audit", "export"))

    assert await old_server.stop() == 0
    await people.reply()
    new_server = await today.serve()
    await slack.connected()
    await people.finish()

    assert json.loads(await agent.line()) == RESULTS
    assert (await agent.ended(), await new_server.stop()) == (0, 0)
    await today.output_of("audit", "verify", "--slack", "--checkpoint", checkpoint)
    await today.output_of("audit", "verify", export, "--database")


@pytest.mark.parametrize("restarted_as", ["released", "today"])
async def test_keys_still_name_their_requests(slack, released, today, old_server, restarted_as):
    first, then = (released, today) if restarted_as == "released" else (today, released)
    agent, people = await released.agent("--keys"), People(slack)
    await people.begin()
    await agent.kill()

    assert await old_server.stop() == 0
    await today.serve()
    await slack.connected()
    agent = await first.agent("--keys")
    await people.reply()
    await people.finish()

    assert json.loads(await agent.line()) == RESULTS
    replay = await then.agent("--keys")
    assert json.loads(await replay.line()) == RESULTS | {"guarded": "used"}
    opened = await today.output_of("audit", "list", "--kind", "opened")
    assert len(opened.splitlines()[1:]) == len(RESULTS)
