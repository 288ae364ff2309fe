"""What a call costs when a rule allows it: its time, its bytes, and what many of them do to a click.

The floor is `agents/floor.py`, posted to with aiohttp. A guarded call is an empty function under
`require_approval`, so it is opened, claimed and reported. Calls are made one at a time, with no pause.
Bytes are those of a vacuumed copy, indexes included, over runs of 20 calls.
"""

import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import aiohttp

from hilbot import Connection, SlackHandler, connect, require_approval
from hilbot.core.admin_events import Actor
from hilbot.hub.erasure import pruning
from hilbot.hub.tallies import FOLLOWER
from hilbot.store import followers, tallies
from hilbot.store.erasure import count_requests
from tests.harness import free_port

from ..contestant import Contestant
from ..hilbot_setups import opened_store, served_with_rules
from ..plan import Plan
from ..processes import NotMeasured, running, serving, until
from ..race import DECISIONS_PER_ROUND, Timings, race
from ..report import Row, milliseconds

_AGENTS = 50
_RUNS, _CALLS_A_RUN = 25, 20
_DAY = 86_400
_LOAD = (sys.executable, "-m", "benchmarks.agents.allowed_calls")
_FLOOR = (sys.executable, "-m", "benchmarks.agents.floor")
_ARGUMENTS = {"path": "notes.txt"}
_RULES = "".join(
    f'[[allow]]\nname = "{action}"\naction = "{action}"\nwhen = "size(args) < 5"\n'
    for action in ["read", *(f"tool_{number}" for number in range(9))]
)
_served = partial(served_with_rules, rules=_RULES)


@dataclass
class _Caller:
    call: Callable[[], Awaitable[object]]  # Gives something true if it was allowed.

    async def time_decisions(self, count: int) -> list[float]:
        timings = []
        for _ in range(count):
            began = time.monotonic()
            if not await self.call():
                raise NotMeasured("A call was not allowed.")
            timings.append(time.monotonic() - began)
        return timings


async def measure(plan: Plan) -> AsyncIterator[Row]:
    async with _served(plan.new_folder()) as (clicks, remote):
        async with _connected(remote) as connection, _floor(plan.new_folder()) as floor:
            human = SlackHandler(connection=connection, timeout=30)
            plain = _Caller(partial(human.approve, "read", _ARGUMENTS))
            entrants = {"floor": floor, "guarded": _guarded(human), "plain": plain}
            timings, errors = await race(entrants, warm_up=plan.sizes.warm_up, rounds=plan.sizes.rounds)
        for error in errors.values():
            raise error
        least = timings["floor"].median
        yield Row("The floor: one hash-chained row, synced, over HTTP", milliseconds(least))
        for name, title, limit in [("guarded", "A guarded call", 4.5), ("plain", "A plain `approve`", 2.5)]:
            own = timings[name].median
            yield Row.compared(
                f"{title} that a rule allows", milliseconds(own), own / least, limit, "the floor"
            )
        yield await _under_load(plan, clicks, remote)
    async for row in _sizes(plan):
        yield row


def _connected(remote: dict[str, str]) -> Connection:
    return connect(url=remote["HILBOT_URL"], token=remote["HILBOT_TOKEN"])


def _guarded(human: SlackHandler) -> _Caller:
    @require_approval(human)
    async def read(path: str) -> bool:
        return True

    return _Caller(partial(read, **_ARGUMENTS))


@asynccontextmanager
async def _floor(folder: Path) -> AsyncIterator[_Caller]:
    url = f"http://127.0.0.1:{(port := free_port())}/"
    async with (
        serving("The floor", [*_FLOOR, str(port)], folder, {}, url),
        aiohttp.ClientSession() as session,
    ):

        async def post() -> object:
            async with session.post(url, json={"action": "read", "arguments": _ARGUMENTS}) as response:
                return await response.json()

        yield _Caller(post)


async def _under_load(plan: Plan, clicks: Contestant, remote: dict[str, str]) -> Row:
    async with running("The agents", _LOAD, plan.new_folder(), remote) as load:

        async def run_agents(count: int) -> tuple[int, float]:
            load.process.stdin.write(f"{count}\n".encode())
            if not (line := await load.process.stdout.readline()):
                raise load.failure("exited")
            return int(line), time.monotonic()

        quiet, busy, calls, seconds = [], [], 0, 0.0
        for _ in range(plan.sizes.scaling_rounds):
            await run_agents(0)
            quiet += await clicks.time_decisions(DECISIONS_PER_ROUND)
            before, began = await run_agents(_AGENTS)
            busy += await clicks.time_decisions(DECISIONS_PER_ROUND)
            after, ended = await run_agents(0)
            calls, seconds = calls + after - before, seconds + ended - began
    loaded = Timings(busy).median
    title = f"Click to resume among {_AGENTS} busy agents ({calls / seconds:,.0f} calls a second)"
    return Row.compared(title, milliseconds(loaded), loaded / Timings(quiet).median, 2, "quiet")


async def _sizes(plan: Plan) -> AsyncIterator[Row]:
    folder = plan.new_folder()
    async with _served(folder) as (_, remote), _connected(remote) as connection:
        empty = _bytes_in(folder)
        for run in range(_RUNS):
            await _guarded(SlackHandler(run_id=f"run-{run}", connection=connection)).time_decisions(
                _CALLS_A_RUN
            )
        with opened_store(folder) as store:
            await until(lambda: not store.read(partial(followers.behind, name=FOLLOWER)), "the tallies")
            for tally_id, *_ in store.read(tallies.backlogs):  # The bot would take them after 40 seconds.
                store.write(partial(tallies.take_unlisted, tally_id=tally_id, most=_RUNS * _CALLS_A_RUN))
    whole = _bytes_in(folder)
    with opened_store(folder) as store:
        pruning(store, _DAY, Actor(), lambda: time.time() + 2 * _DAY, _untracked).erase(_untracked)
        if left := store.read(count_requests):
            raise NotMeasured(f"Pruning left {left:,} requests.")
    for title, size, limit in [
        ("a guarded call", whole, 3.5),
        ("one that is pruned", _bytes_in(folder), 1.5),
    ]:
        each = (size - empty) / (_RUNS * _CALLS_A_RUN) / 1000
        yield Row.judged(f"Database bytes for {title}", f"{each:.1f} kB", f"≤ {limit} kB", each <= limit)


def _bytes_in(folder: Path) -> int:
    with opened_store(folder) as store, tempfile.NamedTemporaryFile(dir=folder) as copy:
        store.read(lambda tx: tx.connection.exec_driver_sql("VACUUM INTO ?", (copy.name,)))
        return Path(copy.name).stat().st_size


def _untracked(items: Iterable[object], *_: object) -> Iterable[object]:
    return items
