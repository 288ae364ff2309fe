"""A coding agent's first calls, from `policy init` to a press in Slack and the record."""

import asyncio

from hilbot import SlackHandler, connect, effects_of
from hilbot.cli.policy import Starter, init


async def test_one_press_allows_edits_and_other_cards_say_why(slack, monkeypatch, tmp_path):
    init(Starter.CODING_AGENT, tmp_path / "rules.toml")
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    with connect() as connection:
        agent = SlackHandler("#approvals", connection=connection)

        def run(command):
            effects = effects_of("Bash", {"command": command}, str(tmp_path), str(tmp_path))
            return asyncio.create_task(agent.authorize("Bash", {"command": command}, effects=effects))

        assert (await run("ls")).rule == "everyday work"
        first = run("touch a")
        await slack.alice.click(await slack.card("touch a"), "Allow edits for 1h")
        assert (await first).source == "person"
        assert (await run("mkdir b && ls")).source == "grant"
        last = run("python3")
        card = await slack.card("python3")
        assert "Why you are asked" in card.text and "is not checked" in card.text
        await slack.alice.click(card, "Reject")
        assert not await last
