"""Real Chromium on the sandbox's page.

Import the `page` fixture in a conftest.py, and `visit` in the test:

    visitor = await visit(page, slack.url)
    await visitor.act_as(slack.bob)
    await visitor.click("go", on="Deploy?")
    await visitor.sees("Answered by")
"""

import os
import re
import shutil
from collections.abc import AsyncIterator, Mapping

import pytest
from playwright.async_api import Locator, Page, async_playwright, expect

from hilbot.sandbox import Person
from tests.harness import require

DESKTOP = {"width": 1360, "height": 860}
PHONE = {"width": 390, "height": 844}
TIME_ZONE = "Asia/Tokyo"  # Not UTC, and no daylight saving: a time that is drawn in the wrong zone shows.
TIMEOUT_MS = 15_000

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_chromium() -> str:
    found = next(filter(None, map(shutil.which, _NAMES)), None)
    return require(found, "Chromium for the browser tests (Debian: apt-get install chromium)")


@pytest.fixture
async def page() -> AsyncIterator[Page]:
    """A tab at desktop size. An uncaught error in its scripts, or a breach of its CSP, fails the test."""
    executable = find_chromium()
    expect.set_options(timeout=TIMEOUT_MS)
    errors: list[str] = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable, args=_FLAGS)
        tab = await browser.new_page(viewport=DESKTOP, locale="en-US", timezone_id=TIME_ZONE)
        tab.set_default_timeout(TIMEOUT_MS)
        tab.on("pageerror", lambda error: errors.append(error.stack or error.message))
        tab.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield tab
        await browser.close()
    assert errors == []


async def visit(page: Page, url: str, *, phone: bool = False) -> "Visitor":
    """Open `slack.url` or a permalink. The visitor starts as Alice."""
    await page.set_viewport_size(PHONE if phone else DESKTOP)
    await page.goto(url)
    visitor = Visitor(page)
    await visitor.settled()
    return visitor


class Visitor:
    """Someone at the page. Each method waits for what it needs."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.channel = page.get_by_role("region", name="Channel", exact=True)
        self.thread = page.get_by_role("region", name="Thread", exact=True)
        self.home = page.get_by_role("region", name="App Home", exact=True)
        self.dialog = page.locator("dialog[open]").last

    def message(self, text: str, *, within: Locator | None = None) -> Locator:
        """The last message on screen that shows `text`. The thread's come after the channel's."""
        return self._messages(text, within).last

    async def sees(self, text: str, *, within: Locator | None = None) -> None:
        """Wait for `text` anywhere on screen, or in `channel`, `thread`, `home` or `dialog`."""
        await expect(within or self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    async def click(self, label: str, *, on: str = "") -> None:
        """Press the last button with this label, on a message that shows `on`."""
        await self._messages(on).get_by_role("button", name=label, exact=True).last.click()

    async def pick(self, option: str, *, on: str = "") -> None:
        await self._messages(on).locator("[aria-haspopup=menu]").last.click()
        await self.page.get_by_role("menuitem", name=option, exact=True).click()

    async def reply(self, text: str, *, broadcast: bool = False) -> None:
        """Type in the open thread."""
        if broadcast:
            await self.thread.get_by_label("Also send to").check()
        await self._type(self.thread, text)

    async def post(self, text: str) -> None:
        """Type a message or a slash command in the channel."""
        await self._type(self.channel, text)

    async def open_thread(self, text: str) -> None:
        """Open the thread of the channel's last message that shows `text`."""
        links = self.message(text, within=self.channel).locator("a.replies, a.tool")
        await links.first.click()
        await self.settled()

    async def go_to(self, name: str) -> None:
        """A channel's name, "Home" or "Direct messages"."""
        await self._open_drawer()
        wanted = re.compile(rf"^{re.escape(name.removeprefix('#'))}( ?\d+ waiting)?$")
        await self.page.get_by_role("navigation").get_by_role("link").filter(has_text=wanted).click()
        await self.settled()

    async def act_as(self, person: Person) -> None:
        opened = await self._open_drawer()
        await self.page.locator(f"input[name=person][value='{person.name}']").check()
        await self.settled()
        if opened:
            await self.page.keyboard.press("Escape")

    async def fill(self, values: Mapping[str, str | list[str]]) -> None:
        """Fill in the open modal, by label. Give a list for radio buttons, checkboxes and multi-selects."""
        for label, value in values.items():
            named = re.compile(rf"^{re.escape(label)}( \(optional\))?$")
            if isinstance(value, list):
                for option in value:
                    await (
                        self.dialog.get_by_role("group", name=named).get_by_label(option, exact=True).check()
                    )
            elif await (box := self.dialog.get_by_label(named)).evaluate("box => box.matches('select')"):
                await box.select_option(label=value)
            else:
                await box.fill(value)

    async def press(self, label: str) -> None:
        """Press a button of the open modal or confirmation."""
        await self.dialog.get_by_role("button", name=label, exact=True).click()

    async def settled(self) -> None:
        """Wait until the page shows the place and the person that were last asked for."""
        await expect(self.page.locator("body")).not_to_have_attribute("aria-busy", "true")

    def _messages(self, text: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role("article").filter(has_text=text)

    async def _type(self, pane: Locator, text: str) -> None:
        box = pane.locator(".composer textarea")
        await box.fill(text)
        await box.press("Enter")

    async def _open_drawer(self) -> bool:
        drawer = self.page.get_by_role("button", name="Channels and people")
        if is_narrow := await drawer.is_visible():
            await drawer.click()
        return is_narrow


async def picture(page, name):
    """Saves screenshots if HILBOT_SCREENSHOTS names a folder."""
    if folder := os.environ.get("HILBOT_SCREENSHOTS"):
        before = page.viewport_size
        for suffix, size in (("-phone", PHONE), ("", DESKTOP)):
            await page.set_viewport_size(size)
            await page.screenshot(path=f"{folder}/{name}{suffix}.png", animations="disabled")
        await page.set_viewport_size(before)
