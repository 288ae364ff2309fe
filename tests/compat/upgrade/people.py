"""The people who answer `agent.py`. They work in three steps, so that an upgrade can come between."""

from tests.compat.upgrade.agent import SECRET
from tests.processes import START_SECONDS

RESULTS = {
    "question": "Juniper",
    "choices": "us",
    "rejection": ["rejected", "Not today"],
    "quorum": ["UALICE", "UBOB"],
    "guarded": [3, SECRET, SECRET],
    "form": {"city": "Porto", "nights": 2},
    "supervision": "Second draft",
}


class People:
    def __init__(self, slack):
        self._slack = slack

    async def begin(self):
        """Cast one vote of two and open a modal. From here on, their screens keep the cards as they are."""
        slack = self._slack
        words = ["Release name?", "Region?", "purge", "deploy", "resize", "Trip details", "First draft"]
        cards = {text: await slack.card(text, timeout=START_SECONDS) for text in words}
        await slack.alice.click(cards["deploy"], "Approve")
        await slack.card("1 of 2")
        await slack.alice.click(cards["Trip details"], "Fill in")
        self._form = await slack.alice.modal()
        self._cards = {text: card.snapshot() for text, card in cards.items()}

    async def reply(self):
        """This much can be done while no server runs."""
        await self._slack.alice.reply(self._cards["Release name?"], "Juniper")

    async def finish(self):
        slack, cards = self._slack, self._cards
        assert await self._form.submit({"City": "Porto"}) == {}
        assert await slack.bob.click(cards["Region?"], "us")
        assert await slack.bob.click(cards["deploy"], "Approve")
        await slack.bob.reply(cards["purge"], "reject: Not today")
        await slack.bob.click(cards["resize"], "Edit")
        assert await (await slack.bob.modal()).submit({"size": "3"}) == {}
        await slack.bob.reply(cards["First draft"], "retry writer: again")
        await slack.bob.click(await slack.card("Second draft", timeout=START_SECONDS), "Continue")
        assert not any(SECRET in message.text for message in slack.messages())
