import asyncio
import os

from playwright.async_api import expect

from hilbot import Attachment
from tests.browser import visit
from tests.pictures import chart


async def test_an_image_shows_under_its_card_on_a_phone(slack, human, page):
    picture = Attachment("signups.png", chart())
    asking = asyncio.create_task(human.approve("send_report", {"to": "board"}, attachments=[picture]))
    card = await slack.card("signups.png")

    visitor = await visit(page, slack.thread(card)[-1].permalink, phone=True)

    image = visitor.thread.get_by_alt_text("signups.png")
    await expect(image).to_have_js_property("naturalWidth", 360)
    await expect(image).to_be_in_viewport(ratio=1)
    if folder := os.environ.get("HILBOT_SCREENSHOTS"):
        await page.screenshot(path=f"{folder}/image-390.png")
    await visitor.click("Approve", on="send_report")
    assert await asking
