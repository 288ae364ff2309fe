"""`make picture`: takes docs/sandbox.png, of real requests in the sandbox, in Chromium."""

import asyncio
from pathlib import Path

from hilbot import SlackHandler, connect
from tests.browser import visit

PICTURE = Path(__file__).parent.parent / "docs/sandbox.png"
RULES = '[[allow]]\nname = "reading is safe"\naction = ["read_*", "search"]'
EDIT = {
    "path": "checkout/cache.py",
    "old_string": "def get(key):\n    return cache.get(key)",
    "new_string": "def get(key):\n    return cache.get(key) or load(key)",
}
CREDITS = {"A-1041": 12, "A-1057": 8, "A-1078": 900}


async def test_take_the_picture(slack, page, tmp_path):
    (rules := tmp_path / "hilbot.toml").write_text(RULES)
    async with connect(config=rules) as connection:
        coder = SlackHandler(run_id="fix-cache", title="Fix the cold cache", connection=connection)
        for action in ("search", "read_file", "read_file", "read_file"):
            await coder.approve(action, {"path": "checkout/cache.py"})
        await slack.message("4 calls allowed")
        asking = [asyncio.create_task(coder.approve("edit_file", EDIT))]
        await slack.card("edit_file")

        crawler = SlackHandler(run_id="read-logs", title="Read every log", connection=connection)
        for number in range(1, 38):
            await crawler.approve("read_log", {"page": number})
        await slack.bob.click(await slack.message("37 calls allowed"), "Stop run")
        await slack.message("This run is stopped")

        support = SlackHandler(run_id="credits", title="Double charges", connection=connection, batch=True)
        for order, amount in CREDITS.items():
            asking.append(asyncio.create_task(support.approve("credit", {"order": order, "amount": amount})))
        await slack.card("3 × credit")

        visitor = await visit(page, slack.url)
        await visitor.open_thread("4 calls allowed")
        await page.set_viewport_size({"width": 1480, "height": 786})
        await visitor.sees("edit_file", within=visitor.thread)
        await visitor.message("3 × credit").evaluate("message => message.scrollIntoView()")
        await page.mouse.move(0, 0)
        await page.screenshot(path=PICTURE, animations="disabled")
        for task in asking:
            task.cancel()
        await asyncio.gather(*asking, return_exceptions=True)
