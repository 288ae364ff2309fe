"""The page's links, address bar, Back and reload, in real Chromium."""

from playwright.async_api import expect

from tests.browser import visit
from tests.sandbox.blocks import APPROVALS, actions, button, option, plain, post, section

SURE = {"title": plain("Sure?"), "text": plain("It is final."), "confirm": plain("Yes"), "deny": plain("No")}


async def test_a_link_to_a_threads_first_card_lands_on_that_card(slack, api, page):
    root = await post(api, section("First card" + "\nline" * 60), actions(button("Approve")))
    for number in range(8):
        blocks = [section(f"Later card {number}"), actions(button("Approve"))]
        await api.chat_postMessage(channel=APPROVALS, thread_ts=root["ts"], text="Later", blocks=blocks)
    with_query = slack.messages()[0].permalink

    for link in (with_query.partition("?")[0], with_query):
        visitor = await visit(page, link, phone=True)
        first = visitor.message("First card", within=visitor.thread)
        await expect(first).to_have_attribute("aria-current", "true")
        assert 0 < (await first.bounding_box())["y"] < 200
        await expect(visitor.message("Later card 7")).not_to_be_in_viewport()

    await page.keyboard.press("Escape")
    await visitor.open_thread("First card")
    await expect(visitor.message("Later card 7")).to_be_in_viewport()


async def test_reload_and_back_keep_the_first_visits_thread_and_a_half_typed_reply(slack, api, page):
    await post(api, section("Deploy?"), actions(button("Go")))
    visitor = await visit(page, slack.url)
    box = visitor.thread.get_by_role("textbox")
    await box.fill("reject: not bef")
    await visitor.thread.get_by_label("Also send to").check()
    await api.chat_postMessage(channel="#general", text="Newer", blocks=[actions(button("Go"))])

    await page.reload()
    await visitor.sees("Deploy?", within=visitor.thread)
    await expect(box).to_have_value("reject: not bef")
    await expect(visitor.thread.get_by_label("Also send to")).to_be_checked()
    await visitor.go_to("#general")
    await page.go_back()
    await visitor.sees("Deploy?", within=visitor.thread)

    await visitor.reply("sent")
    await visitor.sees("1 reply")
    await page.reload()
    await visitor.sees("Deploy?", within=visitor.thread)
    await expect(box).to_have_value("")


async def test_back_closes_a_menu_a_confirmation_and_the_drawer(slack, api, page):
    region = {"type": "static_select", "action_id": "region", "options": [option("EU"), option("US")]}
    await post(api, section("Deploy?"), actions(button("Go", confirm=SURE), region))
    visitor = await visit(page, slack.url, phone=True)

    for opener, opened in {
        "Select an item": page.get_by_role("menu"),
        "Go": page.get_by_role("alertdialog"),
    }.items():
        await visitor.open_thread("Deploy?")
        await page.get_by_role("button", name=opener, exact=True).last.click()
        await expect(opened).to_be_visible()
        await page.go_back()
        await expect(opened).to_be_hidden()
        await expect(visitor.thread).to_be_hidden()

    await visitor.go_to("#general")
    await page.get_by_role("button", name="Channels and people").click()
    await expect(page.get_by_role("navigation")).to_be_in_viewport()
    await page.go_back()
    await expect(page.get_by_role("navigation")).not_to_be_in_viewport()
