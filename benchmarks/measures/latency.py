"""Click to resume, beside call-a-human-mcp, which stores nothing. hilbot commits the decision first.

The other set-ups and peers are there for scale. Bare Bolt only acknowledges the click, so it is the floor.
"""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from .. import hilbot_setups, peer_setups
from ..plan import Plan
from ..race import race
from ..report import Row, milliseconds

_OWN, _PEER = "hilbot served", "call-a-human-mcp"
SETUPS = {
    _OWN: hilbot_setups.served,
    "hilbot embedded": hilbot_setups.embedded,
    "hilbot replicas": hilbot_setups.replicas,
    _PEER: peer_setups.call_a_human,
    "awaithumans": peer_setups.awaithumans,
    "bare Bolt": peer_setups.bare_bolt,
}


async def measure(plan: Plan) -> AsyncIterator[Row]:
    contestants, errors = {}, {}
    async with AsyncExitStack() as stack:
        for name, setup in SETUPS.items():
            try:
                contestants[name] = await stack.enter_async_context(setup(plan.new_folder()))
            except Exception as error:
                errors[name] = error
        timings, dropped = await race(contestants, warm_up=plan.sizes.warm_up, rounds=plan.sizes.rounds)
    errors |= dropped
    for name in SETUPS:
        title = f"Click to resume: {name}"
        if name in errors:
            yield Row.failed(title, errors[name])
        elif name == _OWN:
            own = timings[name].median
            ratio = own / timings[_PEER].median if _PEER in timings else None
            yield Row.compared(title, milliseconds(own), ratio, 1.2, _PEER)
        else:
            yield Row(title, timings[name].summary)
