"""Many asks at once into a channel that Slack limits, with hilbot's default pacing."""

from collections.abc import AsyncIterator
from contextlib import suppress

from ..hilbot_setups import served
from ..plan import Plan
from ..processes import NotMeasured, until
from ..report import Row

POSTS_PER_SECOND = 1
BURST = 3


async def measure(plan: Plan) -> AsyncIterator[Row]:
    count = plan.sizes.paced_asks
    async with served(plan.new_folder(), paced=True) as hilbot:
        slack = hilbot.slack
        slack.faults.pace(POSTS_PER_SECOND, burst=BURST)
        actions = [hilbot.agent.ask() for _ in range(count)]
        with suppress(NotMeasured):  # A card that is still missing by then counts as lost.
            await until(lambda: len(slack.messages()) >= count, "the cards", 2 * count / POSTS_PER_SECOND)
        cards = slack.messages()
        refused = sum(call.status == 429 for call in slack.calls)
        resumed = 0
        for action in actions:
            own = [card for card in cards if action in card.text]
            if len(own) == 1 and await slack.alice.click(own[0], "Approve"):
                await hilbot.agent.returned(action)
                resumed += 1
    title = f"{count} asks at once, {POSTS_PER_SECOND} post a second"
    if len(cards) <= BURST:
        raise NotMeasured(f"Only {len(cards)} of {count} cards appeared.")
    # The first few pass at once, and counting them would flatter the rate.
    share = (len(cards) - BURST) / (float(cards[-1].ts) - float(cards[0].ts)) / POSTS_PER_SECOND
    figure = f"{share:.1%} of the limit, {refused} posts refused"
    yield Row.judged(f"{title}: rate", figure, "≥ 90%", share >= 0.9)
    yield Row.judged(f"{title}: lost or doubled", str(count - resumed), "0", resumed == count)
