"""What one plain approval costs in calls to Slack, once the caches are warm."""

from collections import Counter
from collections.abc import AsyncIterator

from ..hilbot_setups import drained, served
from ..plan import Plan
from ..report import Row
from . import batches

_DECISIONS = 10


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder = plan.new_folder()
    counts = []
    async with served(folder) as hilbot:
        for _ in range(1 + _DECISIONS):
            before = len(hilbot.slack.calls)
            await hilbot.time_decisions(1)
            await drained(folder)
            counts.append(Counter(call.method for call in hilbot.slack.calls[before:]))
    most: Counter[str] = Counter()
    for count in counts[1:]:
        most |= count
    posts, updates = most.pop("chat.postMessage", 0), most.pop("chat.update", 0)
    others = ", ".join(f"{method} {count}" for method, count in most.items()) or "nothing else"
    yield Row.judged(
        "Slack calls for a plain decision, warm",
        f"posts {posts}, updates {updates}, {others}",
        "≤ 2 posts and 1 update",
        posts <= 2 and updates <= 1 and not most,
    )
    async for row in batches.measure(plan):
        yield row
