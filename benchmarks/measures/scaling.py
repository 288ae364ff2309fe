"""What the measures of a crowded server and of a long history share."""

from ..contestant import Contestant
from ..plan import Plan
from ..race import race
from ..report import Row, milliseconds


async def slowdown(plan: Plan, title: str, loaded: Contestant, light: Contestant, limit: float) -> Row:
    contestants = {"loaded": loaded, "light": light}
    timings, errors = await race(contestants, warm_up=plan.sizes.warm_up, rounds=plan.sizes.scaling_rounds)
    for error in errors.values():
        raise error
    under_load, without = timings["loaded"].median, timings["light"].median
    figure = f"{milliseconds(under_load)} against {milliseconds(without)}"
    return Row.judged(
        f"{title}: median",
        f"{figure}, {under_load / without:.2f}×",
        f"≤ {limit:g}×",
        under_load <= limit * without,
    )
