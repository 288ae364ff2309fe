"""The page, in real Chromium. A browser is slow to start, so each test follows one whole errand."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from hilbot.sandbox import Sandbox
from tests.browser import find_chromium, visit
from tests.sandbox.blocks import APPROVALS, actions, button, field, modal, option, plain, post, rich, section

HTML = "<img src=x onerror=alert(1)>"
SURE = {"title": plain("Sure?"), "text": plain("It is final."), "confirm": plain("Yes"), "deny": plain("No")}


@pytest.fixture
def clicks(bot):
    """Who used which control."""
    clicks = asyncio.Queue()

    @bot.action(re.compile("go|region"))
    async def note(ack, body, action):
        clicks.put_nowait((body["user"]["name"], action.get("selected_option", action).get("value")))
        await ack()

    return clicks


async def test_a_newcomer_is_taken_to_the_card_and_decides_it(slack, api, clicks, page):
    visitor = await visit(page, slack.url)
    await visitor.sees("Not Slack")
    await visitor.sees("Bot connected")
    region = {"type": "static_select", "action_id": "region", "options": [option("EU"), option("US")]}
    blocks = [section("Deploy?"), actions(button("Go", value="1", confirm=SURE), region)]
    await api.chat_postMessage(channel="#general", text="Deploy?", blocks=blocks)
    await visitor.sees("Deploy?", within=visitor.thread)

    await visitor.click("Go")
    await visitor.press("No")
    await visitor.act_as(slack.outsider)
    await visitor.click("Go")
    await visitor.press("Yes")
    assert await clicks.get() == ("outsider", "1")

    await visitor.thread.get_by_role("button", name="Select an item").focus()
    for key in ("Enter", "ArrowDown", "Enter"):
        await page.keyboard.press(key)
    assert await clicks.get() == ("outsider", "us")
    await page.keyboard.press("Escape")
    await expect(visitor.thread).to_be_hidden()
    await expect(visitor.channel.get_by_role("link", name="Reply in thread")).to_be_focused()


async def test_blocks_are_drawn_and_text_stays_text(slack, api, page):
    item = {"type": "rich_text_section", "elements": [{"type": "text", "text": "third"}]}
    numbered = {"type": "rich_text_list", "style": "ordered", "offset": 2, "border": 1, "elements": [item]}
    await post(
        api,
        {"type": "header", "text": plain(HTML)},
        section(
            "*bold* <@UBOB> :tada: <!date^1893542400^{date_num} at {time}|UTC> <javascript:alert(1)|trap>"
        ),
        rich({"type": "text", "text": HTML}, kind="preformatted"),
        {"type": "rich_text", "elements": [numbered]},
        actions(button(HTML)),
    )
    await api.files_upload_v2(channel=APPROVALS, filename="a.html", content=f"{HTML}\n" * 9 + "The end")
    visitor = await visit(page, slack.url)

    message = visitor.message("bold", within=visitor.thread)
    await expect(message).to_contain_text(re.compile(r"bold @bob 🎉 2030-01-02 at 9:00\sAM trap"))
    await expect(message.locator("h3, pre, .actions button")).to_have_text([HTML] * 3)
    await expect(message.locator("blockquote ol")).to_have_attribute("start", "3")
    await expect(message.locator(".blocks a")).to_have_count(0)
    await visitor.click("View a.html")
    await visitor.sees("The end", within=visitor.dialog)
    await expect(page.locator("img:not([src$='logo.svg'])")).to_have_count(0)


async def test_a_person_replies_edits_and_deletes(slack, api, bot, events, page):
    await post(api, section("Deploy?"), actions(button("Go")))
    visitor = await visit(page, slack.url)

    await visitor.reply("// ask @bob & example.com", broadcast=True)
    typed = await events.get()
    assert typed["text"] == "// ask <@UBOB> &amp; <http://example.com|example.com>"
    await visitor.sees("replied to a thread", within=visitor.channel)

    await visitor.click("Edit message")
    await expect(page.get_by_label("Edited message")).to_have_value("// ask @bob & example.com")
    await page.keyboard.type(" now")
    await page.keyboard.press("Enter")
    assert (await events.get())["message"]["text"] == typed["text"] + " now"
    await visitor.sees("(edited)")

    await visitor.click("Delete message")
    await visitor.press("Delete")
    assert (await events.get())["deleted_ts"] == typed["ts"]

    upload = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"hi"}
    await visitor.thread.locator("[type=file]").set_input_files(upload)
    await visitor.sees("notes.txt")
    await visitor.reply("")
    assert (await events.get())["subtype"] == "file_share"
    assert slack.messages()[-1].files == {"notes.txt": b"hi"}
    await visitor.act_as(slack.bob)
    await expect(page.get_by_label("Edit message")).to_have_count(0)


async def test_a_modal_on_a_phone_shows_errors_and_keeps_what_was_entered(slack, api, bot, page):
    submitted = asyncio.Queue()
    form = modal(
        field("Reason", "plain_text_input"),
        field("Region", "static_select", options=[option("EU"), option("US")]),
        field("Tags", "multi_static_select", optional=True, options=[option("A"), option("B")]),
        field("Due", "datepicker", initial_date="2030-01-02"),
    )

    @bot.action("edit")
    async def open_form(ack, body, client):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=form)

    @bot.view("form")
    async def save(ack, view):
        values = {key: state["value"] for key, state in view["state"]["values"].items()}
        if values["reason"]["value"] == "no":
            return await ack(response_action="errors", errors={"reason": "Say more"})
        submitted.put_nowait(values)
        await ack()

    await post(api, rich({"type": "text", "text": "x" * 400}), actions(button("Edit")))
    visitor = await visit(page, slack.url, phone=True)
    await expect(visitor.thread).to_be_hidden()
    assert await visitor.message("xxx").evaluate("message => message.scrollWidth") <= 390
    await visitor.act_as(slack.guest)
    await visitor.click("Edit")
    await visitor.press("Cancel")
    await visitor.click("Edit")

    await visitor.press("Save")
    await expect(visitor.dialog.get_by_label("Reason")).to_have_accessible_description(re.compile("required"))
    await visitor.fill({"Reason": "no", "Region": "US", "Tags": ["B"]})
    await visitor.press("Save")
    await visitor.sees("Say more")
    await visitor.fill({"Reason": "because"})
    await visitor.press("Save")

    values = await submitted.get()
    assert values["region"]["selected_option"] == option("US")
    assert values["tags"]["selected_options"] == [option("B")]
    assert values["due"]["selected_date"] == "2030-01-02"
    await expect(visitor.dialog).to_be_hidden()


async def test_commands_dms_and_home_are_each_persons_own(slack, api, bot, page):
    root = await slack.carol.post("#general", "Old thread")
    reply = await slack.carol.reply(root, "The point")

    @bot.command("/hilbot")
    async def answer(ack):
        await ack("Nothing waits")

    @bot.event("app_home_opened")
    async def publish(event, client):
        blocks = [section(f"<{reply.permalink}|Waiting> for <@{event['user']}>")]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    await api.chat_postMessage(channel=slack.bob.id, text="Psst")
    visitor = await visit(page, slack.url)
    await visitor.post("/hilbot")
    await expect(visitor.message("Nothing waits")).to_contain_text("Only visible to you")

    await visitor.act_as(slack.outsider)
    await expect(visitor.message("Nothing waits")).to_be_hidden()
    await visitor.post("/hilbot")
    await visitor.sees("not a command that outsider can run")
    await expect(visitor.channel.get_by_role("textbox")).to_have_value("/hilbot")

    await visitor.go_to("Direct messages")
    await expect(visitor.message("Psst")).to_be_hidden()
    await visitor.act_as(slack.bob)
    await visitor.sees("Psst")

    await visitor.go_to("Home")
    await visitor.sees("Waiting for @bob")
    await visitor.home.get_by_role("link", name="Waiting").click()
    await visitor.sees("The point", within=visitor.thread)
    assert page.url == reply.permalink
    await page.reload()
    await expect(visitor.message("The point")).to_have_attribute("aria-current", "true")
    await expect(page.get_by_role("radio", name="Bob Brown")).to_be_checked()


async def test_updates_keep_the_draft_the_focus_and_the_scroll_place(slack, api, page):
    posted = [await post(api, text=f"Line {number}.") for number in range(105)]
    visitor = await visit(page, slack.url)
    await expect(visitor.message("Line 104.")).to_be_in_viewport()
    await visitor.channel.get_by_role("button", name="Show earlier").click()
    await visitor.sees("Line 0.")
    box, reading = visitor.channel.get_by_role("textbox"), visitor.message("Line 50.")
    await box.fill("half a tho")
    await reading.scroll_into_view_if_needed()
    before = await reading.bounding_box()

    await api.chat_update(channel=APPROVALS, ts=posted[10]["ts"], text="Now\nfar\ntaller")
    await post(api, section("Newest"), actions(button("Go")))
    await visitor.sees("Newest")
    await page.keyboard.type("ught")

    assert await reading.bounding_box() == pytest.approx(before, abs=1)
    await expect(box).to_have_value("half a thought")
    await visitor.go_to("#general")
    await expect(box).to_have_value("")
    await visitor.go_to("#approvals")
    await expect(box).to_have_value("half a thought")


async def test_the_page_says_when_nobody_listens(page):
    with Sandbox() as slack:
        visitor = await visit(page, slack.url)
        await visitor.sees("No bot connected")

    await visitor.post("Hello?")
    await visitor.sees("Sandbox stopped")
    await expect(visitor.channel.get_by_role("textbox")).to_have_value("Hello?")


@pytest.mark.parametrize(("no_skips", "outcome"), [("", pytest.skip), ("1", pytest.fail)])
def test_a_missing_browser_is_named(monkeypatch, no_skips, outcome):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("HILBOT_NO_SKIPS", no_skips)

    with pytest.raises(outcome.Exception, match="install chromium"):
        find_chromium()
