"""The seeded schedule of faults. Each is counted only once it has really happened."""

import asyncio
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hilbot.hub.delivery.jobs import LEASE_SECONDS
from hilbot.sandbox import Sandbox
from tests.chaos.commands import Operator
from tests.chaos.processes import Balancer, Process
from tests.chaos.receiver import REFUSED, UNANSWERED, Receiver
from tests.chaos.tap import Tap
from tests.postgres import Postgres

_REQUESTS_A_ROUND = 200
_MOST_ROUNDS = 10  # Each costs several starts of a process, and an outage.
_EVERYWHERE = (
    "bot killed",
    "agent killed",
    "sockets dropped",
    "sockets wedged",
    "429",
    "5xx",
    "response from Slack lost",
    "response to an agent lost",
    "echo of a post lost",
    "redelivery",
    "racing clicks",
    "erasure",
    REFUSED,
    UNANSWERED,
)


def expected_faults(database: str, requests: int) -> list[str]:
    if database == "sqlite":
        return [*_EVERYWHERE, "database locked"]
    return [*_EVERYWHERE, "database restarted", *(["bot frozen"] if _rounds(requests) > 1 else [])]


def _rounds(requests: int) -> int:
    return min(max(1, requests // _REQUESTS_A_ROUND), _MOST_ROUNDS)


async def until(condition: Callable[[], object]) -> None:
    while not condition():
        await asyncio.sleep(0.05)


@dataclass
class Faults:
    slack: Sandbox
    tap: Tap
    bots: list[Process]
    agents: list[Process]
    balancer: Balancer
    receiver: Receiver
    operator: Operator
    database: Postgres | Path
    injected: Counter
    log: list[tuple[float, str]]

    def __post_init__(self) -> None:
        self._database_in_hand = asyncio.Lock()
        self._has_searched = False

    async def inject(self, seed: int, requests: int, progress: Callable[[], float]) -> None:
        """Faults fall due by the number of jobs finished, so a slow machine gets as many as a fast one."""
        self.slack.faults.randomly(seed, rate_limit=0.005, http_error=0.02, lose_response=0.02, redeliver=0.2)
        dice = random.Random(seed)
        rounds = _rounds(requests)
        each_round = [self._kill_bot, self._kill_agent, self._drop_sockets, self._lose_responses_to_agents]
        each_round = each_round * min(rounds, 2) + [self._wedge, self._upset_database, self._fail_posts]
        each_round += [self._erase, *[self._erase_after_kill, self._fail_webhooks] * (rounds > 1)]
        each_round += [self._freeze_bot] if "bot frozen" in self.injected else []
        last = requests * (0.5 if rounds == 1 else 0.95)  # A short run must still be busy at its last fault.

        async def when_due(due: float, fault, own_dice: random.Random) -> None:
            await until(lambda: progress() >= due)
            name = fault.__name__.strip("_").replace("_", " ")
            self.log.append((time.time(), f"{name}: due"))
            await fault(own_dice)
            self.log.append((time.time(), f"{name}: done"))

        async with asyncio.TaskGroup() as group:
            for number in range(rounds):
                for fault in each_round:
                    due = last * (number + dice.random()) / rounds
                    group.create_task(when_due(due, fault, random.Random(dice.random())))

    async def _kill_bot(self, dice: random.Random) -> None:
        bot, pause = dice.choice(self.bots), dice.uniform(0.1, 1.5)
        await until(lambda: bot.greeting)
        # Calls pile up that Slack has carried out, and whose end the bot will never hear.
        hold = self.slack.faults.hold(dice.choice(["chat.postMessage", "chat.update", "users.info"]))
        await asyncio.sleep(0.2)
        killed = bot.kill(pause)
        hold.release()
        if not killed:
            await until(lambda: bot.kill(pause))
        self.injected["bot killed"] += 1

    async def _freeze_bot(self, dice: random.Random) -> None:
        """Until its claims have passed to the other replica. Then it goes on with what it was doing."""
        await until(lambda: all(bot.greeting for bot in self.bots))
        await dice.choice(self.bots).freeze(LEASE_SECONDS + dice.uniform(1, 3))
        self.injected["bot frozen"] += 1

    async def _kill_agent(self, dice: random.Random) -> None:
        agents, pause = dice.sample(self.agents, len(self.agents)), dice.uniform(0.1, 1.5)
        while not all(agent.finished for agent in agents):
            if any(agent.kill(pause) for agent in agents):
                self.injected["agent killed"] += 1
                return
            await asyncio.sleep(0.05)

    async def _drop_sockets(self, dice: random.Random) -> None:
        await until(lambda: self.tap.sockets)
        await self.slack.faults.disconnect(dice.choice([None, "refresh_requested"]))
        self.injected["sockets dropped"] += 1

    async def _wedge(self, _: random.Random) -> None:
        await until(lambda: self.tap.sockets)
        await self.slack.faults.wedge()
        self.injected["sockets wedged"] += 1

    async def _lose_responses_to_agents(self, dice: random.Random) -> None:
        self.balancer.responses_to_lose += dice.randint(5, 15)

    async def _fail_posts(self, _: random.Random) -> None:
        """Chance alone could spare a short run."""
        self.slack.faults.lose_response("chat.postMessage", times=6)
        self.slack.faults.http_error("chat.postMessage", 503, times=2)
        self.slack.faults.rate_limit("chat.postMessage")

    async def _fail_webhooks(self, dice: random.Random) -> None:
        self.receiver.go_down(dice.randint(2, 4))

    async def _erase(self, dice: random.Random) -> None:
        await self.operator.erase(dice)

    async def _erase_after_kill(self, dice: random.Random) -> None:
        """The first is by text, which reads every thread, and so is quick only while there are few."""
        by_text, self._has_searched = not self._has_searched, True
        await self.operator.erase(dice, by_text=by_text, kill=True)

    async def _upset_database(self, dice: random.Random) -> None:
        async with self._database_in_hand:
            if isinstance(self.database, Postgres):
                await asyncio.to_thread(self.database.stop, dice.choice(["immediate", "fast"]))
                await asyncio.sleep(dice.uniform(0.2, 2))
                await asyncio.to_thread(self.database.start)
                self.injected["database restarted"] += 1
                return
            # SQLite has no server. Its outage is another writer, which outstays Slack's 3 seconds.
            with closing(sqlite3.connect(self.database, timeout=60, check_same_thread=False)) as connection:
                await asyncio.to_thread(connection.execute, "BEGIN IMMEDIATE")
                await asyncio.sleep(dice.uniform(3, 5))
            self.injected["database locked"] += 1
