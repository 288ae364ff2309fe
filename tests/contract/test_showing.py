import asyncio

import pytest

from hilbot import Policy, SlackHandler, SupervisionStopped, Supervisor


async def exact_text(person, message):
    await person.click(message, "Show all")
    modal = await person.modal()
    await modal.close()
    return modal.text


async def test_anyone_can_open_the_exact_text_even_after_the_end(slack, connection):
    human = SlackHandler("#approvals", connection=connection, policy=Policy([slack.alice.id]))
    asking = asyncio.create_task(human.ask("Delete **all** of logs/*.tmp and cache/*.bak?", choices=["go"]))
    card = await slack.card("Delete all of logs/*.tmp and cache/*.bak?")

    assert "Delete **all** of" in await exact_text(slack.bob, card)
    await slack.alice.click(card, "go")
    await asking
    await slack.until(lambda: card.buttons == ["Show all"])
    assert "Delete **all** of" in await exact_text(slack.bob, card)


async def test_a_remark_has_its_table_and_its_exact_text(slack, anyone):
    await anyone.say("| Item | Cost |\n|---|---|\n| Tea | 5 |")

    assert "|---|---|" in await exact_text(slack.bob, await slack.message("Tea | 5"))


async def test_each_card_of_a_review_keeps_its_text_and_a_stop_takes_a_reason(slack, anyone):
    supervisor = Supervisor(agents={"writer": lambda _: "We ship on **Friday** at noon"}, handler=anyone)
    reviewing = asyncio.create_task(supervisor.supervise("We ship on **Monday** at noon"))
    first = await slack.card("Monday")

    await slack.alice.reply(first, "retry writer: later")
    second = await slack.card("What changed: +1 −1 word")
    assert "**Monday**" in (text := await exact_text(slack.bob, first)) and "Friday" not in text

    await slack.alice.click(second, "Stop with reason")
    await (await slack.alice.modal()).submit({"Reason": "Wrong week"})
    with pytest.raises(SupervisionStopped, match="Wrong week"):
        await reviewing
