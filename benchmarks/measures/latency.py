"""Click to resume, for hilbot's three set-ups beside the peers and the floor."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from .. import hilbot_setups, peer_setups
from ..plan import Plan
from ..race import race
from ..report import Row, milliseconds

SETUPS = {
    "bare Bolt": peer_setups.bare_bolt,
    "call-a-human-mcp": peer_setups.call_a_human,
    "awaithumans": peer_setups.awaithumans,
    "served": hilbot_setups.served,
    "embedded": hilbot_setups.embedded,
    "replicas": hilbot_setups.replicas,
}
# At most so many times whose median, and whose p99.
TARGETS = {
    "served": (1, 1.5, "call-a-human-mcp"),
    "embedded": (1, 1, "served"),
    "replicas": (5, 5, "call-a-human-mcp"),
}


async def measure(plan: Plan) -> AsyncIterator[Row]:
    judged = plan.wanted & TARGETS.keys()
    entered = {*judged, *(TARGETS[name][-1] for name in judged)}
    if "peers" in plan.wanted:
        entered |= SETUPS.keys() - TARGETS.keys()
    contestants, errors = {}, {}
    async with AsyncExitStack() as stack:
        for name in filter(entered.__contains__, SETUPS):
            try:
                contestants[name] = await stack.enter_async_context(SETUPS[name](plan.new_folder()))
            except Exception as error:
                errors[name] = error
        timings, dropped = await race(contestants, warm_up=plan.sizes.warm_up, rounds=plan.sizes.rounds)
    errors |= dropped
    for name in filter(entered.__contains__, SETUPS):
        title = f"Click to resume: {'hilbot ' * (name in TARGETS)}{name}"
        if name in errors:
            yield Row.failed(title, errors[name])
        elif name in judged:
            *limits, base = TARGETS[name]
            for statistic, limit in zip(("median", "p99"), limits, strict=True):
                own = getattr(timings[name], statistic)
                ratio = own / getattr(timings[base], statistic) if base in timings else None
                yield Row.compared(f"{title}, {statistic}", milliseconds(own), ratio, limit, base)
        else:
            yield Row(title, timings[name].summary)
