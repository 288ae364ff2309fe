"""A person who does what each card of the live check asks."""

import re

from hilbot.cli.live.tour import IN_CHANNEL


async def card_of(slack, step):
    return await slack.card(f"Step {step} of", timeout=60)


async def open_dialog(slack, card, label):
    await slack.alice.click(card, label)
    return await slack.alice.modal()


async def look_at_dialogs(slack, card):
    """Those that the card's own words name, so that a wrong instruction fails."""
    for named in re.findall(r"Open and (?:cancel|close) (.*?)[.,]", card.text):
        for label in named.split(" and "):
            await (await open_dialog(slack, card, label)).close()


async def click(slack, card):
    await slack.alice.click(card, "Start")


async def broadcast(slack, card):
    assert card.broadcast
    await slack.alice.click(card, IN_CHANNEL)


async def reply(slack, card):
    await slack.until(lambda: any(message.files for message in slack.thread(card)), timeout=60)
    await slack.alice.reply(card, "// hello")
    await slack.alice.reply(card, "done, my-private-words")


async def approval(slack, card):
    assert await (await open_dialog(slack, card, "Edit")).submit({"path": "my-private-words"}) == {}


async def form(slack, card):
    assert await (await open_dialog(slack, card, "Fill in")).submit() == {}


async def review(slack, card):
    await slack.alice.click(card, "Continue")


async def batch(slack, card):
    modal = await open_dialog(slack, card, "Choose…")
    chosen = {"Calls": modal.buttons[0], "Decision": "Approve ticked, reject the rest"}
    assert await modal.submit(chosen) == {}


async def home(slack, card):
    await slack.alice.home()
    await slack.alice.click_in_home("Open")
    await (await slack.alice.modal()).click("Finish")


async def pdf(slack, card):
    await slack.alice.reply(card, "", file=("a.pdf", b"%PDF-1.7"))


async def table(slack, card):
    await slack.alice.reply(card, "", table=[["my-private-words", 1]])


async def skip(slack, card):
    await slack.alice.reply(card, "skip")


STEPS = (click, broadcast, reply, approval, form, review, batch, home, pdf, table)


async def follow_the_steps(slack, steps=STEPS, *, opens_dialogs=True):
    for number, step in enumerate(steps, 1):
        card = await card_of(slack, number)
        if opens_dialogs:
            await look_at_dialogs(slack, card)
        await step(slack, card)
