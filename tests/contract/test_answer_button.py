"""A free-text question can be answered in a modal, which needs no message events."""

import asyncio

import pytest

from hilbot import Policy
from tests.harness import audit


async def modal_for(person, card):
    await person.click(card, "Answer")
    return await person.modal()


async def test_the_modal_gives_the_text_as_typed_with_no_events(slack, anyone):
    slack.faults.drop_events()
    asking = asyncio.create_task(anyone.ask("Which **host**?", policy=Policy(["@oncall"])))
    card = await slack.card("Which host?")
    await slack.carol.click(card, "Answer")
    assert "not among the approvers" in await slack.carol.private_notice()

    first, late = await modal_for(slack.alice, card), await modal_for(slack.bob, card)
    assert "Which host?" in first.text
    assert "Your answer" in await first.submit({"Your answer": "  "})
    assert await first.submit({"Your answer": "#2 stop run\n// <db1> & main.py "}) == {}
    await late.submit({"Your answer": "db2"})

    assert (await asking).value == "#2 stop run\n// <db1> & main.py"
    assert "already" in late.text
    assert [(event.via, event.person.id) for event in audit() if event.kind == "input"] == [
        ("modal", "UALICE")
    ]


@pytest.mark.parametrize(("button", "value"), [("No", False), ("Send as text", "not yet")])
async def test_words_are_confirmed_where_any_text_may_pass_for_yes(slack, human, button, value):
    asking = asyncio.create_task(human.ask("Send the mail?", yes_no=True))
    card = await slack.card("Send the mail?")
    assert card.buttons == ["Yes", "No", "Answer"]
    modal = await modal_for(slack.alice, card)

    await modal.submit({"Your answer": "not yet"})
    assert modal.buttons == ["No", "Send as text"] and not asking.done()
    await modal.click(button)

    assert (await asking).value == value
