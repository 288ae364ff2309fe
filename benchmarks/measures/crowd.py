"""A server with many open requests, each with a card in the sandbox and a call that waits for it."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path

from hilbot.store import requests

from ..contestant import Contestant
from ..hilbot_setups import drained, opened_store, served
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row, tell
from .scaling import slowdown

FEW = 10
_BATCH = 100


async def measure(plan: Plan) -> AsyncIterator[Row]:
    many = plan.sizes.open_requests
    title = f"{many:,} open requests"
    crowded_folder, light_folder = plan.new_folder(), plan.new_folder()
    async with served(crowded_folder) as crowded, served(light_folder) as light:
        # The request that is being timed makes up the number.
        await _open(light, light_folder, FEW - 1)
        oldest = await _open(crowded, crowded_folder, many - 1)
        yield await slowdown(plan, f"{title} against {FEW}", crowded, light, 1.5)
        share = await _share_of_a_core(crowded, plan.sizes.idle_seconds)
        memory = crowded.memory_mib()
        await _check_that_all_still_wait(crowded, crowded_folder, many - 1, oldest)
    yield Row.judged(f"{title}: server's memory", f"{memory:.0f} MiB", "< 250 MiB", memory < 250)
    yield Row.judged(f"{title}: idle server", f"{share:.2%} of a core", "< 2%", share < 0.02)


async def _open(contestant: Contestant, folder: Path, count: int) -> str:
    """Through the agent's real calls. Returns the first one's action."""
    actions: list[str] = []
    with opened_store(folder) as store:
        while len(actions) < count:
            actions += [contestant.agent.ask() for _ in range(min(_BATCH, count - len(actions)))]
            give_up = time.monotonic() + 60
            while store.read(requests.count_open) < len(actions):
                if time.monotonic() > give_up:
                    raise contestant.agent.child.failure(f"could not open {len(actions):,} requests")
                await asyncio.sleep(0.05)
            await drained(folder)
            if len(actions) % 2000 == 0:
                tell(f"{len(actions):,} requests are open")
    await contestant.slack.settled()
    if (cards := len(contestant.slack.messages())) != count:
        raise NotMeasured(f"{count:,} requests made {cards:,} cards.")
    return actions[0]


async def _share_of_a_core(contestant: Contestant, seconds: float) -> float:
    def used() -> float:
        times = contestant.bot.cpu_times()
        return times.user + times.system

    began, before = time.monotonic(), used()
    await asyncio.sleep(seconds)
    return (used() - before) / (time.monotonic() - began)


async def _check_that_all_still_wait(contestant: Contestant, folder: Path, count: int, oldest: str) -> None:
    """The figures would flatter a server that had shed its load."""
    with opened_store(folder) as store:
        if (still_open := store.read(requests.count_open)) != count:
            raise NotMeasured(f"Only {still_open:,} of {count:,} requests stayed open.")
    await contestant.slack.alice.click(await contestant.slack.card(oldest), "Approve")
    await contestant.agent.returned(oldest)
