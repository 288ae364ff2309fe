"""What `slack.card()` takes for a card."""

import asyncio


async def test_a_tally_and_a_remark_have_buttons_and_are_no_cards(slack, human, tmp_path, monkeypatch):
    (rules := tmp_path / "rules.toml").write_text('[[allow]]\nname = "reads"\naction = "read"\n')
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    asking = asyncio.create_task(human.approve("write"))
    card = await slack.card("write")

    await human.authorize("read")
    await human.say("It is **done**.")

    assert (await slack.message("1 call allowed")).buttons == ["Stop run"]
    assert (await slack.message("It is done")).buttons == ["Show all"]
    assert await slack.card() == card
    await slack.alice.click(card, "Approve")
    assert await asking
