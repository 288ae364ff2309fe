"""A server with many open requests, which App Home lists and the metrics count."""

import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from hilbot.store import requests

from ..backfill import copy_open_request
from ..contestant import Contestant
from ..hilbot_setups import drained, opened_store, served
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row, tell
from .scaling import slowdown

FEW = 10
_BATCH = 100
_ONE_IN = 50  # So many requests for each that has a card in the sandbox and a call that waits for it.


async def measure(plan: Plan) -> AsyncIterator[Row]:
    many = plan.sizes.open_requests
    title = f"{many:,} open requests"
    crowded_folder, light_folder = plan.new_folder(), plan.new_folder()
    async with served(crowded_folder, HILBOT_MAX_OPEN=str(many)) as crowded, served(light_folder) as light:
        # The request that is being timed makes up the number.
        await _open(light, light_folder, FEW - 1)
        oldest = await _open(crowded, crowded_folder, many // _ONE_IN)
        await copy_open_request(crowded_folder, many - 1 - many // _ONE_IN)
        await _look(light, FEW - 1)
        seconds = await _look(crowded, many - 1)
        yield Row(f"{title}: first App Home and scrape", f"{seconds:.1f} s")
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


async def _look(contestant: Contestant, count: int) -> float:
    """The server then keeps what it has read, and follows each change for the person at Home."""
    began, alice = time.monotonic(), contestant.slack.alice
    if f"{count:,} requests" not in (await alice.home(timeout=120)).text:
        raise NotMeasured("App Home does not count the open requests.")
    async with aiohttp.ClientSession() as session, session.get(f"{contestant.url}/metrics") as response:
        if f"hilbot_open_requests {float(count)}" not in await response.text():
            raise NotMeasured("The metrics do not count the open requests.")
    return time.monotonic() - began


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
