"""Calls that a rule allows: one at a time beside a click, under many rules, and from many agents at once."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass

from hilbot import SlackHandler, connect

from ..contestant import Contestant
from ..hilbot_setups import served_with_rules
from ..plan import Plan
from ..processes import NotMeasured, running
from ..race import DECISIONS_PER_ROUND, Timings, race
from ..report import Row, milliseconds

_AGENTS = 50
_LOAD = (sys.executable, "-m", "benchmarks.agents.allowed_calls")
_RATE_SECONDS = 1


def _rules(count: int) -> str:
    """One for each action, with a condition."""
    actions = ["read", *(f"tool_{number}" for number in range(count - 1))]
    return "".join(f'[[allow]]\nname = "{a}"\naction = "{a}"\nwhen = "size(args) < 5"\n' for a in actions)


@dataclass
class _Caller:
    human: SlackHandler

    async def time_decisions(self, count: int) -> list[float]:
        timings = []
        for _ in range(count):
            began = time.monotonic()
            if (await self.human.approve("read", {"path": "notes.txt"})).source != "rule":
                raise NotMeasured("No rule allowed the call.")
            timings.append(time.monotonic() - began)
        return timings


async def measure(plan: Plan) -> AsyncIterator[Row]:
    async with AsyncExitStack() as stack:
        entrants = {}
        for count in (1000, 10):
            clicks, remote = await stack.enter_async_context(
                served_with_rules(plan.new_folder(), _rules(count))
            )
            connection = connect(url=remote["HILBOT_URL"], token=remote["HILBOT_TOKEN"])
            entrants[count] = _Caller(SlackHandler(connection=await stack.enter_async_context(connection)))
        timings, errors = await race(
            entrants | {"click": clicks}, warm_up=plan.sizes.warm_up, rounds=plan.sizes.rounds
        )
        for error in errors.values():
            raise error
        few, many, click = (timings[name].median for name in (10, 1000, "click"))
        yield Row.compared(
            "An allowed call, served: median", milliseconds(few), few / click, 1, "click to resume"
        )
        yield Row.compared(
            "An allowed call, with 1,000 rules", milliseconds(many), many / few, 1.2, "10 rules"
        )
        async for row in _under_load(plan, clicks, remote):
            yield row


async def _under_load(plan: Plan, clicks: Contestant, remote: dict[str, str]) -> AsyncIterator[Row]:
    async with running("The agents", _LOAD, plan.new_folder(), remote) as load:

        async def run_agents(count: int) -> tuple[int, float]:
            load.process.stdin.write(f"{count}\n".encode())
            if not (line := await load.process.stdout.readline()):
                raise load.failure("exited")
            return int(line), time.monotonic()

        async def rate(count: int) -> float:
            before, began = await run_agents(count)
            await asyncio.sleep(_RATE_SECONDS)
            after, ended = await run_agents(count)
            return (after - before) / (ended - began)

        await rate(_AGENTS)
        rates, quiet, busy = {1: [], _AGENTS: []}, [], []
        for _ in range(plan.sizes.scaling_rounds):
            await run_agents(0)
            quiet += await clicks.time_decisions(DECISIONS_PER_ROUND)
            for count, seen in rates.items():
                seen.append(await rate(count))
            busy += await clicks.time_decisions(DECISIONS_PER_ROUND)
    one, all_of_them = (Timings(seen).median for seen in rates.values())
    figure = f"{all_of_them:,.0f} a second against {one:,.0f}, {all_of_them / one:.2f}×"
    yield Row.judged(f"Allowed calls from {_AGENTS} agents", figure, "≥ 2× one agent", all_of_them >= 2 * one)
    loaded = Timings(busy).median
    yield Row.compared(
        "Click to resume, meanwhile", milliseconds(loaded), loaded / Timings(quiet).median, 3, "quiet"
    )
