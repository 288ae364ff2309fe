"""Dialogs and App Home at a phone's width, in real Chromium."""

import asyncio

import pytest
from playwright.async_api import expect

from hilbot import Pending, SlackHandler
from tests.browser import picture, visit


async def ask(human, action, **arguments):
    with pytest.raises(Pending):
        await human.approve(action, arguments, key=str(arguments))


async def test_choose_tells_calls_apart_and_keeps_what_was_entered(slack, connection, page):
    human = SlackHandler("#approvals", connection=connection, batch=True)
    refunds = [
        {
            "id": f"refunds/2030/europe/west/parcels/000{n}",
            "address": f"{n} Long Meadow Lane, Little Snoring",
            "reason": f"The parcel was {n} days late, and wet",
            "amount": 900 + n,
        }
        for n in (1, 2, 3)
    ]
    asking = asyncio.gather(*(human.approve("refund", each) for each in refunds))
    visitor = await visit(page, (await slack.card("3 × refund")).permalink, phone=True)
    await visitor.click("Choose…")
    tick = visitor.dialog.get_by_role("checkbox", name="amount: 902")
    await expect(visitor.dialog.get_by_role("checkbox", name="0002")).to_have_count(1)
    await tick.check()
    await picture(page, "choose")
    await visitor.fill({"Decision": ["Reject ticked, approve the rest"], "Note": "Paid already"})

    menu = visitor.dialog.get_by_role("button", name="Open one call")
    await menu.click()
    await page.get_by_role("menuitem", name="amount: 901").click()
    await visitor.press("Close")

    await expect(tick).to_be_checked()
    await expect(menu).to_be_focused()
    await visitor.press("Decide")
    assert [each.comment for each in await asking] == [None, "Paid already", None]


async def test_homes_next_page_starts_at_its_top_and_a_dialog_gives_focus_back(slack, connection, page):
    human = SlackHandler("#approvals", connection=connection, run_id="job", wait=False)
    for number in range(30):
        await ask(human, "transfer", to="checking", amount=number, **{"from": "savings"})
    await slack.card("amount: 29")
    visitor = await visit(page, slack.url + "home", phone=True)
    await visitor.sees("30 requests", within=visitor.home)

    await visitor.home.get_by_role("button", name="Next").click()

    await expect(visitor.home.get_by_text("Showing 21 to 30")).to_be_in_viewport()
    await picture(page, "home")
    opener = visitor.home.get_by_role("button", name="Open").first
    await opener.click()
    await visitor.sees("amount: 20", within=visitor.dialog)
    await ask(human, "later")
    await visitor.sees("31 requests", within=visitor.home)
    await visitor.press("Close")
    await expect(opener).to_be_focused()


async def test_a_link_leads_to_its_thread_in_a_channel_not_yet_joined(slack, connection, page):
    slack.add_channel("payments", members=[slack.bob])
    asking = asyncio.create_task(SlackHandler("#payments", connection=connection).approve("pay"))

    visitor = await visit(page, (await slack.card("pay")).permalink, phone=True)

    await visitor.sees("#1 Approval", within=visitor.thread)
    await picture(page, "preview")
    await visitor.thread.get_by_role("button", name="Join channel").click()
    await visitor.reply("approve")
    assert (await asking).approved
