from tests.harness import audit


async def tell_and_approve(slack, card, note):
    await slack.alice.reply(card, f"tell: {note}")
    await slack.until(lambda: audit("HIL_NOTE"))
    await slack.alice.click(card, "Approve")
