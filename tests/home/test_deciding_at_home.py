"""The card that a row of App Home opens."""

import asyncio

import pytest
from playwright.async_api import expect

from hilbot import Attachment, Policy, SlackHandler
from hilbot.slack.render.home import READ_IN_THREAD
from tests.browser import visit
from tests.harness import audit


async def opened(slack, person, text):
    await person.home()
    await slack.until(lambda: text in person.current_home.text)
    await person.click_in_home("Open", on=text)
    return await person.modal()


async def test_a_row_opens_the_card_and_a_click_there_decides(slack, anyone):
    asking = asyncio.create_task(anyone.approve("refund", {"amount": 250, "order": "A-17"}))
    card = await slack.card("refund")
    modal, late = await opened(slack, slack.alice, "refund"), await opened(slack, slack.bob, "refund")
    assert card.text in modal.text and modal.buttons == card.buttons

    assert await modal.click("Approve")
    await late.click("Reject")

    assert (await asking).approved
    assert "Approved by alice" in modal.text and "Approve" not in modal.buttons
    assert "already approved by alice" in late.text
    assert [(event.kind, event.person.id) for event in audit()] == [("approve", slack.alice.id)]
    await slack.until(lambda: "Nothing is waiting" in slack.alice.current_home.text)


async def test_an_edit_from_home_closes_both_modals_and_outdates_anothers(slack):
    human = SlackHandler("#approvals", policy=Policy(quorum=2))
    asking = asyncio.create_task(human.approve("refund", {"amount": 250}, editable=True))
    await slack.card("refund")
    hers, his = await opened(slack, slack.alice, "refund"), await opened(slack, slack.bob, "refund")

    await hers.click("Edit")
    assert await (await slack.alice.modal()).submit({"amount": 20}) == {}
    await his.click("Approve")

    assert hers.closed and "has changed since you saw it" in his.text and not asking.done()
    await his.click("Approve")
    assert (await asking).arguments == {"amount": 20}


@pytest.mark.parametrize("change", ["leaves the group", "the channel is archived"])
async def test_who_may_decide_is_checked_at_the_click(slack, timings, change):
    timings.directory = 0
    group = slack.add_group("finance", [slack.alice, slack.bob])
    human = SlackHandler("#approvals", policy=Policy(approvers=["@finance"]))
    asking = asyncio.create_task(human.approve("refund", {"amount": 250}))
    await slack.card("refund")
    modal = await opened(slack, slack.alice, "refund")

    if change == "leaves the group":
        slack._workspace.groups[group].members.remove(slack.alice.id)
    else:
        slack.bob.archive("#approvals")
    await modal.click("Approve")

    assert ("not among the approvers" if change == "leaves the group" else "cannot read") in modal.text
    assert "approve" not in [event.kind for event in audit()]
    asking.cancel()


async def test_what_the_card_cuts_is_written_out_or_else_cannot_be_approved(slack):
    human = SlackHandler("#approvals")
    lines = [f"line {number} of the script" for number in range(4000)]
    long = asyncio.create_task(human.approve("write", {"text": "\n".join(lines[:500])}))
    huge = asyncio.create_task(human.approve("upload", {"text": "\n".join(lines)}))
    cards = [await slack.card("write"), await slack.card("upload")]
    await slack.until(lambda: all("Approve" in card.buttons for card in cards))

    modal = await opened(slack, slack.alice, "write")
    assert all(line in modal.text.replace("\n↪ ", "") for line in lines[:500])
    await modal.click("Approve")
    assert (await long).approved

    modal = await opened(slack, slack.alice, "upload")
    assert READ_IN_THREAD in modal.text and modal.buttons == ["Reject", "Reject with note", "Show all"]
    await modal.click("Reject with note")
    await (await slack.alice.modal()).submit({"Note": "too much"})
    assert (await huge).comment == "too much"


async def test_an_approve_button_counts_only_if_the_bot_still_finds_the_request_shown_whole(
    slack, monkeypatch
):
    asking = asyncio.create_task(SlackHandler("#approvals").approve("write", {"text": "word " * 3000}))
    card = await slack.card("write")
    await slack.until(lambda: "Approve" in card.buttons)
    modal = await opened(slack, slack.alice, "write")
    monkeypatch.setattr("hilbot.slack.render.home._LONGEST_WRITTEN_OUT", 0)

    await modal.click("Approve")

    assert READ_IN_THREAD in modal.text and audit() == []
    asking.cancel()


async def test_a_phone_goes_from_a_row_through_a_dialog_to_an_empty_list(slack, page):
    asking = asyncio.create_task(SlackHandler("#approvals").approve("refund", {"amount": 250}))
    await slack.card("refund")
    visitor = await visit(page, f"{slack.url}home", phone=True)

    await visitor.home.get_by_role("button", name="Open").click()
    await visitor.press("Reject with note")
    await visitor.press("Cancel")
    await visitor.press("Reject with note")
    await visitor.fill({"Note": "fraud"})
    await visitor.press("Reject")

    assert (await asking).comment == "fraud"
    await visitor.sees("Nothing is waiting", within=visitor.home)
    await expect(visitor.dialog).to_be_hidden()


async def test_the_thread_link_in_the_modal_lands_on_the_card(slack, page):
    asking = asyncio.create_task(SlackHandler("#approvals").approve("refund", {"amount": 250}))
    await slack.card("refund")
    visitor = await visit(page, f"{slack.url}home", phone=True)

    await visitor.home.get_by_role("button", name="Open").click()
    await visitor.dialog.get_by_role("link", name="Open the thread").click()

    await visitor.click("Approve", on="refund")
    assert (await asking).approved


async def test_a_request_with_an_agents_file_is_approved_only_in_its_thread(slack):
    plan = Attachment("plan.txt", b"drop everything")
    asking = asyncio.create_task(SlackHandler("#approvals").approve("migrate", {}, attachments=[plan]))
    card = await slack.card("migrate")
    await slack.until(lambda: "Approve" in card.buttons)

    modal = await opened(slack, slack.alice, "migrate")

    assert READ_IN_THREAD in modal.text and modal.buttons == ["Reject", "Reject with note"]
    asking.cancel()
