"""Click to resume, beside call-a-human-mcp, which stores nothing. hilbot commits the decision first."""

from collections.abc import AsyncIterator

from ..hilbot_setups import served
from ..peer_setups import call_a_human
from ..peers import CALL_A_HUMAN
from ..plan import Plan
from ..race import race
from ..report import Row, milliseconds


async def measure(plan: Plan) -> AsyncIterator[Row]:
    async with served(plan.new_folder()) as hilbot, call_a_human(plan.new_folder()) as other:
        entrants = {"hilbot": hilbot, "peer": other}
        timings, errors = await race(entrants, warm_up=plan.sizes.warm_up, rounds=plan.sizes.rounds)
    for error in errors.values():
        raise error
    own, peer = (timings[name].median for name in entrants)
    figure = f"{milliseconds(own)} against {milliseconds(peer)}"
    yield Row.compared("Click to resume, committed first", figure, own / peer, 1.2, CALL_A_HUMAN.name)
